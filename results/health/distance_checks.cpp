// A matrix in which distance does not cost what it should: a flat one, or an inverted one.
#include "results/health/checks.hpp"
#include "results/health/mode.hpp"

namespace numagauge::diagnosis {
namespace {

// Another socket's memory is at least 1.3 times as slow as a socket's own on the servers that we
// have records of.
constexpr double kLeastSocketFactor = 1.1;
// Another node of the same socket is 1.06 to 1.13 times as slow on them.
constexpr double kLeastNodeFactor = 1.03;
// A core at the edge of its node may be as near to the next node's memory as to its own.
constexpr double kRemoteAdvantage = 1.1;

const std::string kLocality = "the distances";

// Null if the node reaches no other ordinary memory.
const Route* best_remote_route(const Survey& survey, const Matrix& matrix,
                               const SurveyedNode& from) {
  const Route* best = nullptr;
  for (const auto& [id, to] : survey.nodes) {
    const Route* route = matrix.find(from, to);
    if (route == nullptr || route->is_local() || !to.is_ordinary) continue;
    if (best == nullptr || is_better_reference(route->level, best->level)) best = route;
  }
  return best;
}

// Gives whether it made the finding.
bool check_remote_faster(const Survey& survey, const Matrix& latency, Ledger& ledger) {
  std::vector<int> inverted;
  std::string example;
  for (const auto& [id, node] : survey.nodes) {
    const Route* local = latency.find(node, node);
    const Route* remote = best_remote_route(survey, latency, node);
    if (local == nullptr || remote == nullptr) continue;
    if (!ledger.finds_slower(kLocality, local->level, remote->level, kRemoteAdvantage)) continue;
    inverted.push_back(id);
    if (!example.empty()) continue;
    example = fmt::format("From node {}, the latency of {} is {:.2f} times local: {}", id,
                          remote->to->name(), slowness(remote->level, local->level),
                          latency.against(remote->level, local->level));
  }
  if (inverted.empty()) return false;
  ledger.findings.push_back(
      {MachineFinding::Kind::remote_faster,
       fmt::format("Remote memory is faster than local for the cores of {} {}. {}.",
                   inverted.size() == 1 ? "node" : "nodes", format_ids(inverted), example),
       "The nodes that Linux shows are not where the memory lies. In a virtual machine, bind each "
       "node's CPUs and memory to one node of the host. Otherwise update the firmware, whose SRAT "
       "table describes the nodes."});
  return true;
}

std::string flat_remedy(const Survey& survey) {
  if (survey.is_virtual()) {
    return "This is a virtual machine. Bind each of its nodes' CPUs and memory to one node of the "
           "host; until then, no placement can make memory local.";
  }
  return "The firmware probably interleaves memory across the sockets, so no placement can make it "
         "local. Turn off Node Interleaving there, or turn on NUMA; on AMD EPYC, choose NPS1 or "
         "higher in place of NPS0.";
}

void check_flat(const Survey& survey, const Matrix& latency, Ledger& ledger) {
  const std::vector<Level> locals = latency.levels(&Route::is_local);
  const std::vector<Level> remotes = latency.levels(&Route::is_between_sockets);
  if (locals.empty() || remotes.empty()) return;
  const Level local = typical(locals);
  const Level remote = typical(remotes);
  if (!ledger.finds_no_slower(kLocality, remote, local, kLeastSocketFactor)) return;
  ledger.findings.push_back(
      {MachineFinding::Kind::flat_matrix,
       fmt::format("The matrix is flat: another socket's memory is as near as a socket's own, {}. "
                   "Between sockets, latency is usually 1.3 times local or more.",
                   latency.against(remote, local)),
       flat_remedy(survey)});
}

// The nodes of one socket are nearly alike, so only the user can say whether this matrix is sound.
void doubt_inferred_socket(const Survey& survey, const Matrix& latency, Ledger& ledger) {
  if (lookup(survey.context.settings, kSocketSource) != kSocketsInferred) return;
  if (!latency.levels(&Route::is_between_sockets).empty()) return;
  const std::vector<Level> locals = latency.levels(&Route::is_local);
  const std::vector<Level> others = latency.levels(&Route::is_within_socket);
  if (locals.empty() || others.empty()) return;
  if (slowness(typical(others), typical(locals)) >= kLeastNodeFactor) return;
  ledger.open_questions.emplace_back(
      "Every node is as near as any other, and MLC does not say which share a socket. On one "
      "socket that is sound, and on several it is a flat matrix; import again with --sockets.");
}

// A hypervisor often calls each of a guest's CPUs a socket, which says nothing of its memory.
void check_one_node_on_many_sockets(const Survey& survey, Ledger& ledger) {
  if (!survey.has_one_node_on_many_sockets() || survey.is_virtual()) return;
  ledger.findings.push_back(
      {MachineFinding::Kind::flat_matrix,
       fmt::format("The machine has {} sockets, but Linux shows one memory node.",
                   count_sockets(survey.context.mapping.machine)),
       flat_remedy(survey) + " Also see that the kernel was not started with numa=off."});
}

}  // namespace

Distances check_distances(const Survey& survey, const Matrix& latency, Ledger& ledger) {
  const bool is_inverted = check_remote_faster(survey, latency, ledger);
  if (is_inverted) return Distances::inverted;
  check_flat(survey, latency, ledger);
  doubt_inferred_socket(survey, latency, ledger);
  check_one_node_on_many_sockets(survey, ledger);
  return Distances::in_order;
}

}  // namespace numagauge::diagnosis
