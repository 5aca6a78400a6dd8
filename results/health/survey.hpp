// What a run says about its machine, by NUMA node. A layout may put several clusters or banks on
// one node, and the verdict is about the hardware, so those are taken together here.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/health/level.hpp"

namespace numagauge::diagnosis {

// Only imported runs have these axes: MLC's pause between loads, and how it looked for the peak.
inline constexpr const char* kDelayAxis = "delay";
inline constexpr const char* kInjectionAxis = "injection";

struct SurveyedNode {
  int id = 0;
  int socket = 0;
  std::string kind;
  Bytes bytes = 0;
  std::vector<int> banks;
  std::vector<int> clusters;  // those whose CPUs lie in it
  std::size_t cores = 0;      // of the first of those clusters

  // False for HBM, CXL and other memory without CPUs. True where its CPUs were only not used.
  bool is_ordinary = false;

  bool has_cpus() const { return !clusters.empty(); }
  // "bank 2 (node 2)", or "node 0 (banks 0-1)"
  std::string name() const;
};

// From the CPUs of one node to the memory of the same or another.
struct Route {
  const SurveyedNode* from = nullptr;
  const SurveyedNode* to = nullptr;
  int firmware_distance = 0;
  Level level;

  bool is_local() const { return from == to; }
  // Memory without CPUs is expected to differ, so these two leave it out.
  bool is_within_socket() const { return !is_local() && to->is_ordinary && !changes_socket(); }
  bool is_between_sockets() const { return to->is_ordinary && changes_socket(); }
  bool changes_socket() const { return from->socket != to->socket; }
};

struct Matrix {
  std::string quantity;  // "latency", "read bandwidth"
  std::string unit;
  bool is_of_reads = true;
  std::map<std::pair<int, int>, Route> routes;  // by the ids of the two nodes

  // Null if that route was not measured.
  const Route* find(const SurveyedNode& from, const SurveyedNode& to) const;
  std::vector<Level> levels(bool (Route::*is_wanted)() const) const;
  // "62.0 GB/s against 100 GB/s"
  std::string against(const Level& level, const Level& reference) const;
};

// All clusters at once, each on its own bank.
struct Peak {
  std::string quantity;  // "read bandwidth"
  bool is_of_plain_reads = true;
  Level machine;
  std::vector<Level> sockets = {};
  bool is_top_of_curve = false;  // it comes from a loaded-latency curve, for want of a better
};

// Its routes point at its own nodes, so it stays where it is made. The summary must outlive it.
class Survey {
 public:
  explicit Survey(const Summary& summary);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  bool is_imported() const { return !context.imported.empty(); }
  bool is_virtual() const { return context.virtual_machine; }
  // Whether the run has a bank on every node of the machine.
  bool sees_all_nodes() const;
  // Whether its clusters hold every core of the machine.
  bool sees_all_cores() const;
  // Whether the machine has several sockets, and Linux shows them as one node.
  bool has_one_node_on_many_sockets() const;
  // Whether its streams ran on every core of the machine, one thread on each. Otherwise a bandwidth
  // says more about the cores that were at hand than about the memory.
  bool uses_all_cores() const;

  const Context& context;
  std::map<int, SurveyedNode> nodes;
  Matrix latency;
  Matrix bandwidth;
  std::optional<Peak> peak;
  // The steps of one loaded-latency curve on local memory, each with a latency and a bandwidth.
  Cases loaded;
  Cases core_pairs;
  // Whether some latency or bandwidth was measured on a set that the caches hold, and is left out.
  bool has_cached_probes = false;

 private:
  void add_nodes();
  Matrix matrix_of(const Cases& cases, const Metric& measured) const;
  std::optional<Peak> peak_of(const Cases& cases, const Metric& measured) const;
  void add_peak(const Summary& summary);
};

// Granted or not, as far as the run records them.
int count_sockets(const MachineRecord& machine);

}  // namespace numagauge::diagnosis
