// For a build without libdw, whose profiles give each site as a module and an offset.
#include "launch/profile/debug_info.hpp"

namespace numagauge::profiling {

struct DebugInfo::Session {};

bool DebugInfo::is_built_in() { return false; }
DebugInfo::DebugInfo(const std::vector<Module>& /*modules*/) {}
DebugInfo::~DebugInfo() = default;
std::string DebugInfo::symbol_at(Address /*address*/) const { return ""; }
std::vector<SourceLine> DebugInfo::lines_at(Address /*address*/) const { return {}; }
std::vector<Address> DebugInfo::callers_in(const ledger::Trace& /*trace*/) { return {}; }

}  // namespace numagauge::profiling
