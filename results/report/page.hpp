// The content of a report, as the JSON that report/ draws. All figures are computed here.
//
// A page is a title and a list of blocks, each with a "type": heading, verdict, text, list, table,
// mapping or chart.
#pragma once

#include <string>

#include "results/compare/changes.hpp"
#include "results/compare/fleet.hpp"

namespace numagauge {

std::string run_page(const Summary& summary);
std::string changes_page(const Summary& before, const Summary& after);
std::string fleet_page(const Fleet& fleet);

}  // namespace numagauge
