// The page of many hosts, as draw.py reads it.
#pragma once

#include <optional>
#include <string>

#include "results/compare/acceptance.hpp"

namespace numagauge {

// Hosts pass or fail by the limits, or without any, beside their peers.
std::string fleet_page(const Fleet& fleet, const std::optional<Expectations>& expected);

}  // namespace numagauge
