// A bank that is slower than its twins.
#include <cmath>

#include "results/health/checks.hpp"

namespace numagauge::diagnosis {
namespace {

// Local latency depends on where on the die the measuring core sits, so twins differ by some
// percent. Lowering this would report that as a fault.
constexpr double kSlowBankLatency = 1.15;
// MLC reads each latency once. On a Xeon 6 whose nodes had even bandwidths, one such reading was
// 1.36 times another.
constexpr double kWildestStrayReading = 1.4;
// Twins' bandwidths agree within a few percent. One channel missing of eight makes this 1.14.
constexpr double kSlowBankBandwidth = 1.1;

const std::string kBanks = "the banks";

// The route to a node from its own CPUs, or from the nearest if it has none. Null if unmeasured.
const Route* home_route(const Survey& survey, const Matrix& matrix, const SurveyedNode& node) {
  if (node.has_cpus()) return matrix.find(node, node);
  const Route* nearest = nullptr;
  for (const auto& [id, from] : survey.nodes) {
    const Route* route = matrix.find(from, node);
    if (route == nullptr) continue;
    if (nearest == nullptr || route->firmware_distance < nearest->firmware_distance)
      nearest = route;
  }
  return nearest;
}

// Two CXL devices may be of different makes, but the stacks of HBM on a processor are all alike.
bool is_twin(const Route& route, const Route& twin) {
  if (route.to == twin.to || route.to->kind != twin.to->kind) return false;
  if (route.firmware_distance != twin.firmware_distance) return false;
  if (route.is_local() != twin.is_local()) return false;
  if (!route.is_local() && route.to->kind != "HBM") return false;
  const bool is_rate = route.level.better == Better::higher;
  const double most_cores = kMostCoresOfTwin * static_cast<double>(route.from->cores);
  return !is_rate || static_cast<double>(twin.from->cores) <= most_cores;
}

// Null if the route has no twin.
const Route* best_twin(const Route& route, const std::vector<const Route*>& homes) {
  const Route* best = nullptr;
  for (const Route* twin : homes) {
    if (!is_twin(route, *twin)) continue;
    if (best == nullptr || is_better_reference(twin->level, best->level)) best = twin;
  }
  return best;
}

// A slow local route may be the fault of either end. The cores are at fault if they are also slower
// to reach other nodes than those are to reach this one.
bool cores_are_at_fault(const Survey& survey, const SurveyedNode& node) {
  std::vector<double> out_over_in;
  for (const auto& [id, other] : survey.nodes) {
    const Route* out = survey.latency.find(node, other);
    const Route* in = survey.latency.find(other, node);
    if (out != nullptr && in != nullptr && !out->is_local())
      out_over_in.push_back(slowness(out->level, in->level));
  }
  return !out_over_in.empty() && median(out_over_in) > std::sqrt(kSlowBankLatency);
}

// What is said against one node.
struct Suspicion {
  std::vector<std::string> clauses;
  bool has_sound_bandwidth = false;
  bool is_beyond_stray_reading = false;
};

MachineFinding slow_node_finding(const Survey& survey, const SurveyedNode& node,
                                 const Suspicion& suspicion) {
  const std::string evidence = join(suspicion.clauses, ", and ");
  if (cores_are_at_fault(survey, node)) {
    return {MachineFinding::Kind::slow_cluster,
            fmt::format("The cores of node {} (cluster {}) are slow to reach any memory: {}.",
                        node.id, format_ids(node.clusters), evidence),
            "Compare the core and uncore frequencies and the temperature of that processor with "
            "the others'. In a virtual machine, pin its CPUs beside its memory."};
  }
  std::string remedy = fmt::format(
      "Check the DIMMs of node {} with 'sudo dmidecode -t memory' and in the management "
      "controller's log: one may be missing, disabled, slower than the others or correcting "
      "errors.",
      node.id);
  if (suspicion.has_sound_bandwidth) {
    remedy =
        "Its bandwidth is sound, so first turn off the power saving of the uncore or fabric in "
        "the firmware, and measure again. " +
        remedy;
  }
  return {MachineFinding::Kind::slow_bank,
          fmt::format("{} is slower than its twins: {}.", capitalised(node.name()), evidence),
          remedy, node.banks};
}

void conclude_on_node(const Survey& survey, const SurveyedNode& node, const Suspicion& suspicion,
                      Ledger& ledger) {
  if (suspicion.clauses.empty()) return;
  if (!survey.is_imported() || suspicion.is_beyond_stray_reading) {
    ledger.findings.push_back(slow_node_finding(survey, node, suspicion));
    return;
  }
  ledger.open_questions.push_back(fmt::format(
      "{} may be slow: {}. But that is a single reading, which power saving can spoil, and no "
      "bandwidth bears it out; run MLC again, without options.",
      capitalised(node.name()), join(suspicion.clauses)));
}

}  // namespace

NodeSet check_banks(const Survey& survey, const Matrix& bandwidth, Ledger& ledger) {
  NodeSet slow;
  std::map<int, Suspicion> suspicions;
  for (const Matrix* matrix : {&survey.latency, &bandwidth}) {
    std::vector<const Route*> homes;
    for (const auto& [id, node] : survey.nodes) {
      if (const Route* home = home_route(survey, *matrix, node)) homes.push_back(home);
    }
    const bool is_latency = matrix == &survey.latency;
    const double factor = is_latency ? kSlowBankLatency : kSlowBankBandwidth;
    for (const Route* home : homes) {
      const Route* twin = best_twin(*home, homes);
      if (twin == nullptr) continue;
      Suspicion& suspicion = suspicions[home->to->id];
      if (!is_latency)
        suspicion.has_sound_bandwidth = is_slower(home->level, twin->level, factor) == Answer::no;
      if (slowness(home->level, twin->level) >= factor) slow.insert(home->to);
      if (!ledger.finds_slower(kBanks, home->level, twin->level, factor)) continue;
      if (!is_latency || slowness(home->level, twin->level) > kWildestStrayReading)
        suspicion.is_beyond_stray_reading = true;
      suspicion.clauses.push_back(fmt::format("its {} is {} on {}", matrix->quantity,
                                              matrix->against(home->level, twin->level),
                                              twin->to->name()));
    }
  }
  for (const auto& [id, suspicion] : suspicions)
    conclude_on_node(survey, survey.nodes.at(id), suspicion, ledger);
  return slow;
}

}  // namespace numagauge::diagnosis
