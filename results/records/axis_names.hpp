// The probes, axes and values that verdicts and comparisons know by name. Benchmarks declare them
// with these constants.
#pragma once

namespace numagauge::probe_name {

inline constexpr const char* kBandwidth = "bandwidth";
inline constexpr const char* kCacheToCache = "cache-to-cache";
inline constexpr const char* kChains = "chains";
inline constexpr const char* kCoreToCore = "core-to-core";
inline constexpr const char* kLatency = "latency";
inline constexpr const char* kLoadedLatency = "loaded-latency";
inline constexpr const char* kMixes = "mixes";

}  // namespace numagauge::probe_name

namespace numagauge::axis_name {

inline constexpr const char* kBank = "bank";
inline constexpr const char* kChains = "chains";
inline constexpr const char* kCluster = "cluster";
inline constexpr const char* kFrom = "from";
inline constexpr const char* kHome = "home";
inline constexpr const char* kLine = "line";
inline constexpr const char* kLoad = "load";
inline constexpr const char* kMix = "mix";
inline constexpr const char* kOperation = "operation";
inline constexpr const char* kOrder = "order";
inline constexpr const char* kPages = "pages";
inline constexpr const char* kPath = "path";
inline constexpr const char* kPlacement = "placement";
inline constexpr const char* kReader = "reader";
inline constexpr const char* kScope = "scope";
inline constexpr const char* kSize = "size";
inline constexpr const char* kStores = "stores";
inline constexpr const char* kThreads = "threads";
inline constexpr const char* kTo = "to";
inline constexpr const char* kWriter = "writer";

// The value of `scope` under which all clusters stream at once: the machine's whole bandwidth.
inline constexpr const char* kScopeAll = "all";

}  // namespace numagauge::axis_name

namespace numagauge::axis_value {

// Of `scope`: each cluster to each bank.
inline constexpr const char* kMatrix = "matrix";
// Of `path`.
inline constexpr const char* kLocal = "local";
inline constexpr const char* kRemote = "remote";
// Of `operation` and of `mix`.
inline constexpr const char* kRead = "read";
inline constexpr const char* kWrite = "write";
inline constexpr const char* kTriad = "triad";
// Of `mix`: the lines that the memory controller reads for each one that it writes.
inline constexpr const char* kThreeToOne = "3:1";
inline constexpr const char* kTwoToOne = "2:1";
inline constexpr const char* kOneToOne = "1:1";
// Of `stores`. The mix `read` has none.
inline constexpr const char* kNoStores = "none";
inline constexpr const char* kOrdinary = "ordinary";
inline constexpr const char* kNonTemporal = "non-temporal";
// Of `order`.
inline constexpr const char* kSequential = "sequential";
inline constexpr const char* kRandom = "random";
// Of `line`: its state in the writer's cache.
inline constexpr const char* kClean = "clean";
inline constexpr const char* kModified = "modified";
// Of `home`: whose node holds the line's memory.
inline constexpr const char* kHomeAtWriter = "writer";
inline constexpr const char* kHomeAtReader = "reader";

}  // namespace numagauge::axis_value
