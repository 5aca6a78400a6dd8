// Hands a page's content to the Python that draws it.
#pragma once

#include <string>

#include "results/analysis/summary.hpp"

namespace numagauge::cli {

// Throws Error with the cause and the remedy, and Stopped after a signal; either way an older page
// stays as it was. `figures` may be empty.
void draw_page(const std::string& content, const std::string& path, const std::string& figures);
// These are for the end of a run or a profile, which must succeed without Python. They give the
// path of the folder's page, or "" and a warning.
std::string try_to_draw_page(const std::string& content, const std::string& folder);
std::string draw_run_page(const Summary& summary);

}  // namespace numagauge::cli
