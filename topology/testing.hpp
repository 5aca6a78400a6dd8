// Mappings for the unit tests.
#pragma once

#include "base/testing.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

inline Mapping mapped(const std::string& layout, const Machine& machine) {
  return {Layout::named(layout, machine), machine};
}
inline Mapping on_host(const std::string& layout) { return mapped(layout, Machine::host()); }
inline Mapping on_synthetic(
    const std::string& layout,
    const std::string& machine = "pack:4 [numa(memory=64GB)] l3:1(size=32MB) core:4 pu:1") {
  return mapped(layout, Machine::synthetic(machine));
}

}  // namespace numagauge
