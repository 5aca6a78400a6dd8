// What the probes share while they plan.
#pragma once

#include <string>
#include <vector>

#include "harness/plan/benchmark.hpp"
#include "harness/run/probe_buffer.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {

Axis<int> cluster_axis();
Axis<int> bank_axis(const std::string& name, const std::string& help, AxisRole role);
inline const Axis<int> kCluster = cluster_axis();
inline const Axis<int> kBank =
    bank_axis("bank", "the banks that hold the memory (all)", AxisRole::column);
inline const Axis<Bytes> kSize =
    bytes_axis("size", "the whole working set (memory-sized)", kKiB, Bytes{1} << 50);
inline const Axis<Bytes> kTransfer = bytes_axis(
    "transfer", "the size of one transfer into the scratchpad, in multiples of 64 (16KiB)", 64,
    16 * kMiB, 64);
inline const Axis<Operation> kOperation = choice_axis("operation", "the traffic", kOperationNames);

// The thesis's "10 MB at 16 kB per iteration".
inline constexpr Bytes kThesisTransfer = 16 * kKiB;
inline constexpr std::string_view kNeedsSecondNode =
    "it needs a second NUMA node; run on a machine, or in a cpuset, that has one";

std::vector<int> ids_below(int count);
// Half-octaves are 1, 1.5, 2, 3 KiB and so on.
enum class SizeSteps { half_octaves, doubling, quadrupling };
// A setting of presets, and no flag.
inline const Axis<SizeSteps> kSizeSteps = choice_axis(
    "size-steps", "", Names<SizeSteps>{"steps", {"half-octaves", "doubling", "quadrupling"}});
// From 1 KiB.
std::vector<Bytes> sizes_up_to(Bytes largest, SizeSteps steps);
// A guess at what Chase::warm takes.
double warming_seconds(Bytes size, const Machine& machine, const Seating& core);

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

  bool quick() const { return request.preset.brief; }
  Seating one_core(int cluster) const { return {{mapping.cluster(cluster).cpus.front(), cluster}}; }
  int cluster_beside(int bank) const;

  // Huge pages where the kernel allows them; `both` adds base pages.
  std::vector<PageKind> pages(bool both = false);

  // A default size, shrunk so that `copies` of it fit on every cluster's node at once.
  Bytes fitted(Bytes wanted, Bytes copies = 1);
  // Memory-sized for each node's threads, added up.
  Bytes memory_sized_by_node(const Seating& seats) const;
  // --size, or else the default, with a preset's `paper-size` beside it.
  std::vector<Bytes> sizes(Bytes usual);

  // Cluster by bank. Where `quick` could not keep its time, only some clusters get a whole row.
  Sweep matrix(const Sweep& sweep);
  // Cluster 0 and its own bank, unless others are named.
  Sweep own_paths(const Sweep& sweep);
  // The point's size and pages on its bank.
  BufferSpec buffer_at(const Point& point) const;
  // The length of one sample, so that so many of them take about `budget` seconds under `quick`.
  double window(std::size_t samples, double budget) const;

  // A case that samples for `seconds`. One whose demand does not fit is skipped.
  Case& add(const Point& point, const Seating& seats, const Demand& demand, double seconds);
  // What `compare` needs to match cells between machines: the class of their distance.
  void tag_path(Case& one, int cluster, int bank) const;
  // Throws InputError if the user's size fitted in none of the cases that were added.
  void finish() const;

 private:
  std::map<std::string, std::string> refusals_;  // by size; empty once it has fitted somewhere
  std::set<std::pair<std::string, Demand>> prepared_;
};

}  // namespace numagauge::microbench
