// Faults that show in the two matrices. No figure is held against a table of processors: each is
// compared with those that the machine's symmetry says should equal it.
#include <algorithm>
#include <cmath>

#include "results/health/checks.hpp"
#include "results/health/mode.hpp"

namespace numagauge::diagnosis {
namespace {

using Kind = MachineFinding::Kind;

// Local latency depends on where on the die the measuring core sits, so twins differ by some
// percent. Lowering this would report that as a fault.
constexpr double kSlowBankLatency = 1.15;
// MLC reads each latency once. On a Xeon 6 whose nodes had even bandwidths, one such reading was
// 1.36 times another.
constexpr double kWildestStrayReading = 1.4;
// Twins' bandwidths agree within a few percent. One channel missing of eight makes this 1.14.
constexpr double kSlowBankBandwidth = 1.1;
// A twin may have this many times the cores, as where 128 cores are dealt out among three nodes.
constexpr double kMostCoresOfTwin = 1.05;
// The two directions of a sound link have been seen to differ by 7%. One link down of four makes
// this 1.33.
constexpr double kSlowLink = 1.25;
// Reads across sockets reach 0.42 to 0.52 of local ones on the servers that we have records of, and
// less where there are many channels and few links. Raising this share would report those.
constexpr double kLeastLinkShare = 0.15;
// Another socket's memory is at least 1.3 times as slow as a socket's own on those servers.
constexpr double kLeastSocketFactor = 1.1;
// Another node of the same socket is 1.06 to 1.13 times as slow on them.
constexpr double kLeastNodeFactor = 1.03;
// A core at the edge of its node may be as near to the next node's memory as to its own.
constexpr double kRemoteAdvantage = 1.1;

const std::string kBanks = "the banks";
const std::string kLinks = "the links";
const std::string kLocality = "the distances";

using NodeSet = std::set<const SurveyedNode*>;

std::string capitalised(std::string text) {
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

// "62.0 GB/s against 100 GB/s"
std::string against(const Matrix& matrix, const Level& level, const Level& reference) {
  return fmt::format("{} against {}", matrix.show(level), matrix.show(reference));
}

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
    return {Kind::slow_cluster,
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
  return {Kind::slow_bank,
          fmt::format("{} is slower than its twins: {}.", capitalised(node.name()), evidence),
          remedy, node.banks};
}

// Gives the nodes that look slow, whether or not the run can prove it.
NodeSet check_banks(const Survey& survey, const std::vector<const Matrix*>& matrices,
                    Ledger& ledger) {
  NodeSet slow;
  std::map<int, Suspicion> suspicions;
  for (const Matrix* matrix : matrices) {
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
                                              against(*matrix, home->level, twin->level),
                                              twin->to->name()));
    }
  }
  for (const auto& [id, suspicion] : suspicions) {
    if (suspicion.clauses.empty()) continue;
    const SurveyedNode& node = survey.nodes.at(id);

    if (survey.is_imported() && !suspicion.is_beyond_stray_reading) {
      ledger.open_questions.push_back(fmt::format(
          "{} may be slow: {}. But that is a single reading, which power saving can spoil, and no "
          "bandwidth bears it out; run MLC again, without options.",
          capitalised(node.name()), join(suspicion.clauses)));
      continue;
    }
    ledger.findings.push_back(slow_node_finding(survey, node, suspicion));
  }
  return slow;
}

// A slow node would be found again on each route that it lies on, so the later checks get the
// matrix without those.
Matrix without(const NodeSet& slow, Matrix matrix) {
  std::erase_if(matrix.routes, [&](const auto& entry) {
    return slow.contains(entry.second.from) || slow.contains(entry.second.to);
  });
  return matrix;
}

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
                          against(latency, remote->level, local->level));
  }
  if (inverted.empty()) return false;
  ledger.findings.push_back(
      {Kind::remote_faster,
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
  std::vector<Level> locals;
  std::vector<Level> remotes;
  for (const auto& [ids, route] : latency.routes) {
    if (route.is_local()) locals.push_back(route.level);
    if (route.is_between_sockets()) remotes.push_back(route.level);
  }
  if (locals.empty() || remotes.empty()) return;
  const Level local = typical(locals);
  const Level remote = typical(remotes);
  if (!ledger.finds_no_slower(kLocality, remote, local, kLeastSocketFactor)) return;
  ledger.findings.push_back(
      {Kind::flat_matrix,
       fmt::format("The matrix is flat: another socket's memory is as near as a socket's own, {}. "
                   "Between sockets, latency is usually 1.3 times local or more.",
                   against(latency, remote, local)),
       flat_remedy(survey)});
}

// The nodes of one socket are nearly alike, so only the user can say whether this matrix is sound.
void doubt_inferred_socket(const Survey& survey, const Matrix& latency, Ledger& ledger) {
  if (lookup(survey.context.settings, kSocketSource) != kSocketsInferred) return;
  std::vector<Level> locals;
  std::vector<Level> others;
  for (const auto& [ids, route] : latency.routes) {
    if (route.is_between_sockets()) return;
    if (route.is_local()) locals.push_back(route.level);
    if (route.is_within_socket()) others.push_back(route.level);
  }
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
      {Kind::flat_matrix,
       fmt::format("The machine has {} sockets, but Linux shows one memory node.",
                   count_sockets(survey.context.mapping.machine)),
       flat_remedy(survey) + " Also see that the kernel was not started with numa=off."});
}

// All routes from one socket to another, taken together.
struct Link {
  int from = 0;
  int to = 0;
  int firmware_distance = 0;  // the least among its routes
  Level level;
};

std::vector<Link> links_of(const Matrix& matrix) {
  std::map<std::pair<int, int>, std::vector<const Route*>> by_sockets;
  for (const auto& [ids, route] : matrix.routes) {
    if (route.is_between_sockets())
      by_sockets[{route.from->socket, route.to->socket}].push_back(&route);
  }
  std::vector<Link> links;
  for (const auto& [sockets, routes] : by_sockets) {
    std::vector<Level> levels;
    for (const Route* route : routes) levels.push_back(route->level);
    const Route* nearest = std::ranges::min(routes, {}, &Route::firmware_distance);
    links.push_back({sockets.first, sockets.second, nearest->firmware_distance, typical(levels)});
  }
  return links;
}

// Null if it was not measured.
const Link* way_back(const Link& link, const std::vector<Link>& links) {
  for (const Link& other : links) {
    if (other.from == link.to && other.to == link.from) return &other;
  }
  return nullptr;
}

// Firmware may give one distance for sockets that are one, two or three hops apart. But every
// socket of a sound machine has the same neighbourhood, so none has a link that is slower than
// another socket's slowest. This gives the slowest link of the socket that fares best, for each
// distance, among the sockets whose links were all measured.
std::map<int, const Link*> best_of_slowest_links(const std::vector<Link>& links,
                                                 std::size_t sockets) {
  std::map<int, std::vector<const Link*>> by_socket;
  for (const Link& link : links) by_socket[link.from].push_back(&link);
  std::map<int, const Link*> best;
  for (const auto& [socket, own_links] : by_socket) {
    if (own_links.size() + 1 < sockets) continue;
    std::map<int, const Link*> slowest;
    for (const Link* link : own_links) {
      const Link*& known = slowest[link->firmware_distance];
      if (known == nullptr || slowness(link->level, known->level) > 1) known = link;
    }
    for (const auto& [distance, link] : slowest) {
      const Link*& known = best[distance];
      if (known == nullptr || is_better_reference(link->level, known->level)) known = link;
    }
  }
  return best;
}

// Streams from a socket with fewer cores may be slower for that reason alone.
bool nodes_have_like_cores(const Survey& survey) {
  std::vector<double> cores;
  for (const auto& [id, node] : survey.nodes) {
    if (node.has_cpus()) cores.push_back(static_cast<double>(node.cores));
  }
  return !cores.empty() && std::ranges::max(cores) <= kMostCoresOfTwin * std::ranges::min(cores);
}

// What is said against the link between two sockets, by their ids in rising order.
using LinkEvidence = std::map<std::pair<int, int>, std::vector<std::string>>;

void compare_links(const Survey& survey, const Matrix& matrix, LinkEvidence& evidence,
                   Ledger& ledger) {
  const std::vector<Link> links = links_of(matrix);
  std::set<int> sockets;
  for (const auto& [id, node] : survey.nodes) {
    if (node.has_cpus()) sockets.insert(node.socket);
  }
  // Among some of a machine's sockets, one may lie between the others and have no distant partner.
  const bool sees_all_sockets = survey.sees_all_nodes() && survey.sees_all_cores();
  const std::map<int, const Link*> norms = best_of_slowest_links(links, sockets.size());
  for (const Link& link : links) {
    const Link* reference = way_back(link, links);
    if (sees_all_sockets && norms.contains(link.firmware_distance)) {
      const Link* norm = norms.at(link.firmware_distance);
      if (reference == nullptr || is_better_reference(norm->level, reference->level))
        reference = norm;
    }
    if (reference == nullptr || reference == &link) continue;
    if (!ledger.finds_slower(kLinks, link.level, reference->level, kSlowLink)) continue;
    evidence[std::minmax(link.from, link.to)].push_back(fmt::format(
        "{} from socket {} to {} is {} from {} to {}", matrix.quantity, link.from, link.to,
        against(matrix, link.level, reference->level), reference->from, reference->to));
  }
}

// Two sockets have no other link to compare theirs with, so local bandwidth stands in.
void compare_link_with_local(const Matrix& bandwidth, LinkEvidence& evidence, Ledger& ledger) {
  const std::vector<Link> links = links_of(bandwidth);
  std::vector<Level> locals;
  for (const auto& [ids, route] : bandwidth.routes) {
    if (route.is_local()) locals.push_back(route.level);
  }
  if (links.empty() || locals.empty() || !bandwidth.is_of_reads) return;
  const Link& best = *std::ranges::min_element(links, is_better_reference, &Link::level);
  const Level local = typical(locals);
  if (!ledger.finds_slower(kLinks, best.level, local, 1 / kLeastLinkShare)) return;
  evidence[std::minmax(best.from, best.to)].push_back(
      fmt::format("reads across it reach {} locally, where 0.4 to 0.5 of that is usual",
                  against(bandwidth, best.level, local)));
}

void check_links(const Survey& survey, const Matrix& latency, const Matrix& bandwidth,
                 Ledger& ledger) {
  LinkEvidence evidence;
  compare_links(survey, latency, evidence, ledger);
  if (nodes_have_like_cores(survey)) compare_links(survey, bandwidth, evidence, ledger);
  compare_link_with_local(bandwidth, evidence, ledger);
  for (const auto& [sockets, clauses] : evidence) {
    ledger.findings.push_back(
        {Kind::slow_link,
         fmt::format("The link between sockets {} and {} is slow: {}.", sockets.first,
                     sockets.second, join(clauses, "; ")),
         "In the firmware, check the number, width and speed of the UPI or xGMI links, their power "
         "saving, and the snoop mode. If the management controller's log shows link errors, "
         "reseat the processors."});
  }
}

}  // namespace

void check_matrices(const Survey& survey, Ledger& ledger) {
  const Matrix unjudged;
  const Matrix& bandwidth = survey.uses_all_cores() ? survey.bandwidth : unjudged;
  const NodeSet slow = check_banks(survey, {&survey.latency, &bandwidth}, ledger);
  const Matrix sound_latency = without(slow, survey.latency);
  const bool is_inverted = check_remote_faster(survey, sound_latency, ledger);
  if (!is_inverted) {
    check_flat(survey, sound_latency, ledger);
    doubt_inferred_socket(survey, sound_latency, ledger);
    check_links(survey, sound_latency, without(slow, bandwidth), ledger);
  }
  check_one_node_on_many_sockets(survey, ledger);
}

}  // namespace numagauge::diagnosis
