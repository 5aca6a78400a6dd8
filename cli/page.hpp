// Hands a page's content to the Python that draws it.
#pragma once

#include <string>

#include "results/analysis/summary.hpp"

namespace numagauge::cli {

// Throws Error with the cause and the remedy. `figures` may be empty.
void draw_page(const std::string& content, const std::string& path, const std::string& figures);
// For the end of a run, which must succeed without Python: the page's path, or "" and a warning.
std::string draw_run_page(const Summary& summary);

}  // namespace numagauge::cli
