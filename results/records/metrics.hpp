// The metrics that several parts of numagauge share. A benchmark may define more in its own file.
#pragma once

#include "results/records/metric.hpp"

namespace numagauge::metric {

// Applications.
inline constexpr Metric kTime{"time", "s", Better::lower,
                              "one pass over the data, or one run of a program"};
inline constexpr Metric kSetup{"setup", "s", Better::lower,
                               "mapping, placing and filling the data"};
inline constexpr Metric kFirstPass{"first_pass", "s", Better::lower,
                                   "the first pass, which pays for pages that move"};
inline constexpr Metric kSettlingCost{"settling_cost", "s", Better::lower,
                                      "time lost while the kernel's balancer moved the pages"};
inline constexpr Metric kBreakEven{
    "break_even", "passes", Better::lower,
    "passes after which a placement has made up for its slower start"};
inline constexpr Metric kSpeedup{"speedup", "ratio", Better::higher,
                                 "speed against the reference case"};
inline constexpr Metric kEfficiency{"efficiency", "ratio", Better::higher,
                                    "speed-up divided by the number of threads"};
inline constexpr Metric kLocalFraction{
    "local_fraction", "fraction", Better::higher,
    "the share of the data that lay on the node that worked on it"};
inline constexpr Metric kImbalance{
    "imbalance", "fraction", Better::lower,
    "the largest deviation of a cluster's items from its fair share"};
inline constexpr Metric kSteals{"steals", "count", Better::neither,
                                "raids on other queues in one pass"};
inline constexpr MetricFamily kItemsCluster{"items_cluster", "count", Better::neither,
                                            "items that a cluster ran in one pass"};
inline constexpr MetricFamily kStolenFromCluster{"stolen_from_cluster", "count", Better::neither,
                                                 "items taken from a cluster's queues in one pass"};
inline constexpr Metric kVoxels{"voxels", "count", Better::neither, "the size of the grown region"};
inline constexpr Metric kLibraryShare{
    "library_share", "fraction", Better::lower,
    "the share of an actor's time spent in reading and writing FIFOs"};
inline constexpr MetricFamily kLibraryShareActor{"library_share_actor", "fraction", Better::lower,
                                                 "the same for one actor"};

// Probes.
inline constexpr Metric kLatency{"latency", "ns", Better::lower,
                                 "the mean time of one load, transfer or wake-up"};
inline constexpr Metric kLatencyP99{
    "latency_p99", "ns", Better::lower,
    "the 99th percentile of the latency, over short batches of loads"};
inline constexpr Metric kBandwidth{
    "bandwidth", "GB/s", Better::higher,
    "payload bytes read and written a second, as STREAM counts them"};
inline constexpr MetricFamily kBandwidthSocket{"bandwidth_socket", "GB/s", Better::higher,
                                               "the bandwidth of one socket's threads"};
inline constexpr Metric kTraffic{
    "traffic", "GB/s", Better::higher,
    "bytes a second at the memory controllers, with the read that precedes an ordinary store"};
inline constexpr Metric kMissesInFlight{"misses_in_flight", "ratio", Better::higher,
                                        "the loads a second of several chains over those of one"};
inline constexpr Metric kUncongestedBandwidth{"uncongested_bandwidth", "GB/s", Better::higher,
                                              "the sum of what each cluster reaches alone"};
inline constexpr Metric kSlowdown{"slowdown", "ratio", Better::lower,
                                  "time under contention over time alone"};
inline constexpr Metric kNumaFactor{"numa_factor", "ratio", Better::lower,
                                    "cost against the cluster's own bank"};
inline constexpr Metric kSymmetry{"symmetry", "ratio", Better::neither,
                                  "latency over that of the way back"};
inline constexpr Metric kRelativeCost{"relative_cost", "ratio", Better::lower,
                                      "the time of a load over that of one from the scratchpad"};
inline constexpr Metric kTimePerPage{"time_per_page", "ns", Better::lower,
                                     "the time to move one page"};
inline constexpr Metric kWakerCost{"waker_cost", "ns", Better::lower,
                                   "the time that the waking thread spends on waking all others"};
inline constexpr Metric kIdleLatency{"idle_latency", "ns", Better::lower,
                                     "the victim's latency without aggressors"};
inline constexpr Metric kLatencyIfAdditive{
    "latency_if_additive", "ns", Better::lower,
    "the idle latency plus the delays that each source causes alone"};
inline constexpr Metric kAdditivity{"additivity", "ratio", Better::neither,
                                    "the measured latency over latency_if_additive"};
inline constexpr Metric kAggressorBandwidth{"aggressor_bandwidth", "GB/s", Better::higher,
                                            "the traffic of all aggressors"};
inline constexpr Metric kDeviceBandwidth{"device_bandwidth", "GB/s", Better::higher,
                                         "the traffic of the OpenCL device"};
inline constexpr Metric kBudgetUsed{"budget_used", "fraction", Better::neither,
                                    "the aggressors' traffic as a share of their budget"};

// Where pages and threads were, by the kernel's word.
inline constexpr Metric kPageNode{"page_node", "id", Better::neither,
                                  "the node that held most of the buffer"};
inline constexpr MetricFamily kPageNodeCluster{"page_node_cluster", "id", Better::neither,
                                               "the node that held a cluster's buffer"};
inline constexpr Metric kStartNode{"start_node", "id", Better::neither,
                                   "the node that held the pages before they moved"};
inline constexpr Metric kHostPageNode{"host_page_node", "id", Better::neither,
                                      "the node that held the device's host buffers"};
inline constexpr Metric kAggressorPageNode{"aggressor_page_node", "id", Better::neither,
                                           "the node that held the last aggressor's buffer"};
inline constexpr Metric kCpuNode{"cpu_node", "id", Better::neither,
                                 "the node of the first thread's CPU"};
inline constexpr Metric kAggressorCpu{"aggressor_cpu", "id", Better::neither,
                                      "the CPU of the last aggressor"};
inline constexpr Metric kAggressorCpuNode{"aggressor_cpu_node", "id", Better::neither,
                                          "the node of that CPU"};
inline constexpr Metric kNodesUsed{"nodes_used", "count", Better::neither,
                                   "how many nodes held the buffers"};
inline constexpr Metric kHugeFraction{"huge_fraction", "fraction", Better::neither,
                                      "the share of the buffer in huge pages"};

// What the kernel counts during a repetition.
inline constexpr Metric kPageFaults{"page_faults", "count", Better::neither,
                                    "page faults of this process and its children"};
inline constexpr Metric kMigrations{"migrations", "count", Better::neither,
                                    "pages that moved between nodes, on the whole machine"};
inline constexpr Metric kBalancingFaults{
    "balancing_faults", "count", Better::neither,
    "hinting faults of the kernel's balancer, on the whole machine"};
inline constexpr MetricFamily kAllocationsNode{"allocations_node", "count", Better::neither,
                                               "pages allocated on a node, by any process"};

// Other people's programs. The figure that --metric finds in a program's output is a score or a
// cost.
inline constexpr Metric kProgramScore{"metric", "score", Better::higher,
                                      "the program's own figure, of which more is better"};
inline constexpr Metric kProgramCost{"metric", "cost", Better::lower,
                                     "the program's own figure, of which less is better"};
inline constexpr MetricFamily kMemoryNode{
    "memory_node", "B", Better::neither,
    "the program's pages on a node, in the steady part of its run"};
inline constexpr MetricFamily kThreadsNode{"threads_node", "count", Better::neither,
                                           "the program's busy threads on a node in that part"};
inline constexpr Metric kCpusUsed{"cpus_used", "count", Better::neither,
                                  "the CPUs on which its threads were seen"};
inline constexpr Metric kArmed{"armed", "B", Better::neither,
                               "memory that auto-next-touch watched"};
inline constexpr Metric kMoved{"moved", "B", Better::neither, "memory that auto-next-touch moved"};

// Hardware counters.
inline constexpr Metric kMemoryBandwidth{"memory_bandwidth", "GB/s", Better::neither,
                                         "traffic at the memory controllers"};
inline constexpr MetricFamily kMemoryBandwidthSocket{"memory_bandwidth_socket", "GB/s",
                                                     Better::neither, "the same for one socket"};
inline constexpr Metric kMemoryVolume{"memory_volume", "GB", Better::lower,
                                      "bytes through the memory controllers in one pass"};
inline constexpr MetricFamily kMemoryVolumeSocket{"memory_volume_socket", "GB", Better::lower,
                                                  "the same for one socket"};
inline constexpr Metric kLocalAccesses{"local_accesses", "count", Better::neither,
                                       "cache lines from the core's own node in one pass"};
inline constexpr Metric kRemoteAccesses{"remote_accesses", "count", Better::lower,
                                        "cache lines from other nodes in one pass"};
inline constexpr Metric kRemoteShare{"remote_share", "fraction", Better::lower,
                                     "remote accesses as a share of all"};
inline constexpr Metric kInterSocketTraffic{"inter_socket_traffic", "GB/s", Better::lower,
                                            "traffic on the links between sockets"};

}  // namespace numagauge::metric
