// The axes that verdicts and comparisons know by name. Benchmarks declare them with these
// constants.
#pragma once

namespace numagauge::axis_name {

inline constexpr const char* kBank = "bank";
inline constexpr const char* kOperation = "operation";
inline constexpr const char* kPages = "pages";
inline constexpr const char* kPlacement = "placement";
inline constexpr const char* kScope = "scope";
inline constexpr const char* kSize = "size";
inline constexpr const char* kThreads = "threads";

// The value of `scope` under which all clusters stream at once: the machine's whole bandwidth.
inline constexpr const char* kScopeAll = "all";

}  // namespace numagauge::axis_name
