// What the probes share while they plan: their common axes, their default sizes and windows, and
// the estimate of a case's time.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/plan/benchmark.hpp"
#include "harness/run/trial.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {

Axis<int> cluster_axis(const std::string& name, const std::string& help, AxisRole role);
Axis<int> bank_axis(const std::string& name, const std::string& help, AxisRole role);
inline const Axis<int> kCluster =
    cluster_axis(axis_name::kCluster, "the clusters whose cores measure (all)", AxisRole::row);
inline const Axis<int> kBank =
    bank_axis(axis_name::kBank, "the banks that hold the memory (all)", AxisRole::column);
inline const Axis<Bytes> kSize =
    bytes_axis(axis_name::kSize, "the whole working set (memory-sized)", kKiB, Bytes{1} << 50);
inline const Axis<Bytes> kTransfer = bytes_axis(
    "transfer", "the size of one transfer into the scratchpad, in multiples of 64 (16KiB)", 64,
    16 * kMiB, 64);
inline const Axis<Operation> kOperation =
    choice_axis(axis_name::kOperation, "the traffic", kOperationNames);
// Unlike the applications, a probe can also use reserved huge pages.
inline const Axis<PageKind> kProbePages = choice_axis(
    axis_name::kPages, "page size (huge where the kernel allows it)", kProbePageKindNames);
enum class Path { local, remote };
inline const Axis<Path> kPath =
    choice_axis(axis_name::kPath, "every cluster uses its own bank, or the opposite one",
                Names<Path>{"path", {axis_value::kLocal, axis_value::kRemote}});

// On the model machine, which counts its misses, this shows that a probe counts its bytes rightly.
inline constexpr Metric kBytesMoved{"bytes_moved", "B", Better::neither,
                                    "all that the probe read and wrote, also around its window"};

// A quarter of the 16-SRP's scratchpad, and the transfer that the thesis measures with.
inline constexpr Bytes kUsualTransfer = 16 * kKiB;
inline constexpr std::string_view kNeedsSecondNode =
    "it needs a second NUMA node; run on a machine, or in a cpuset, that has one";

std::vector<int> ids_below(int count);
// The class of distance between two CPUs.
Distance distance_between(const Machine& machine, int first_cpu, int second_cpu);

// Half-octaves are 1, 1.5, 2, 3 KiB and so on.
enum class SizeSteps { half_octaves, doubling, quadrupling };
// The sizes of a curve, from 1 KiB.
std::vector<Bytes> sizes_up_to(Bytes largest, SizeSteps steps);

class Probe {
 public:
  Probe(Request& user_request, Plan& its_plan)
      : request(user_request),
        plan(its_plan),
        mapping(user_request.mapping),
        machine(mapping.machine()) {}

  Request& request;
  Plan& plan;
  const Mapping& mapping;
  const Machine& machine;

  // Whether the preset promises a time, so that large sweeps are thinned out.
  bool brief() const { return request.preset.brief; }
  Seating one_core(int cluster) const { return {{mapping.cluster(cluster).cpus.front(), cluster}}; }
  int cluster_beside(int bank) const;
  NodeWeights on_bank(int bank) const { return on_node(mapping.node_of_bank(bank)); }
  // The bank of each cluster. There is no remote path without a second node.
  std::optional<std::vector<int>> banks_on(Path path) const;

  // --path, or else these. A preset that is run whole leaves out a remote path that there is not.
  std::vector<Path> paths(const std::vector<Path>& usual);
  // --pages, or else huge pages where the kernel allows them.
  std::vector<PageKind> pages();
  // --size, or else the default, with a preset's `paper-size` beside it.
  std::vector<Bytes> sizes(Bytes usual);
  // The same with the default for one core.
  std::vector<Bytes> sizes_for_one_core() { return sizes(memory_sized(machine, one_core(0))); }
  // --size, or else the default for all cores, each on a bank of its own.
  std::vector<Bytes> sizes_for_all_cores();
  // A default size, shrunk so that `copies` of it fit on every cluster's node at once.
  Bytes fitted(Bytes wanted, Bytes copies = 1);
  // Memory-sized for each node's threads, added up.
  Bytes memory_sized_by_node(const Seating& seats) const;

  // Cluster by bank. Where a brief preset could not keep its time, only some clusters get a whole
  // row.
  Sweep matrix(const Sweep& sweep);
  // Cluster 0 and its own bank, unless others are named.
  Sweep own_paths(const Sweep& sweep);
  // The point's size and pages on its bank.
  BufferSpec buffer_at(const Point& point) const;
  // The length of one sample, such that all repetitions of so many take about `budget_seconds`
  // under a brief preset, and ten times that under the others.
  double window(std::size_t samples, double budget_seconds) const;

  // A case that samples for `seconds`. One whose demand does not fit is skipped. It joins its
  // section's batch, unless one is named for cases that share buffers across sections.
  Case& add(const Point& point, const Seating& seats, const Demand& demand, double seconds,
            const std::string& batch = "");
  // The class of distance, by which `compare` matches cells between machines.
  Distance distance(int cluster, int bank) const;
  // Call it last. Throws InputError if the user's size fitted in none of the cases.
  void finish() const;

 private:
  double first_fill_seconds(const Case& added, const Point& point);

  std::map<Bytes, std::string> refusals_;  // by size; empty once it has fitted somewhere
  std::set<std::pair<std::string, Demand>> filled_buffers_;
};

}  // namespace numagauge::microbench
