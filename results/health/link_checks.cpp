// A slow link between two sockets.
#include <algorithm>

#include "results/health/checks.hpp"

namespace numagauge::diagnosis {
namespace {

// The two directions of a sound link have been seen to differ by 7%. One link down of four makes
// this 1.33.
constexpr double kSlowLink = 1.25;
// Reads across sockets reach 0.42 to 0.52 of local ones on the servers that we have records of, and
// less where there are many channels and few links. Raising this share would report those.
constexpr double kLeastLinkShare = 0.15;

const std::string kLinks = "the links";

// All routes from one socket to another, taken together.
struct Link {
  int from = 0;
  int to = 0;
  int firmware_distance = 0;  // the least among its routes
  Level level;
};

// They come in the order of their sockets.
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
  const auto ends = [](const Link& other) { return std::pair(other.from, other.to); };
  const std::pair wanted(link.to, link.from);
  const auto found = std::ranges::lower_bound(links, wanted, {}, ends);
  return found != links.end() && ends(*found) == wanted ? &*found : nullptr;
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
        matrix.against(link.level, reference->level), reference->from, reference->to));
  }
}

// Two sockets have no other link to compare theirs with, so local bandwidth stands in.
void compare_link_with_local(const Matrix& bandwidth, LinkEvidence& evidence, Ledger& ledger) {
  const std::vector<Link> links = links_of(bandwidth);
  const std::vector<Level> locals = bandwidth.levels(&Route::is_local);
  if (links.empty() || locals.empty() || !bandwidth.is_of_reads) return;
  const Link& best = *std::ranges::min_element(links, is_better_reference, &Link::level);
  const Level local = typical(locals);
  if (!ledger.finds_slower(kLinks, best.level, local, 1 / kLeastLinkShare)) return;
  evidence[std::minmax(best.from, best.to)].push_back(
      fmt::format("reads across it reach {} locally, where 0.4 to 0.5 of that is usual",
                  bandwidth.against(best.level, local)));
}

}  // namespace

void check_links(const Survey& survey, const Matrix& latency, const Matrix& bandwidth,
                 Ledger& ledger) {
  LinkEvidence evidence;
  compare_links(survey, latency, evidence, ledger);
  if (nodes_have_like_cores(survey)) compare_links(survey, bandwidth, evidence, ledger);
  compare_link_with_local(bandwidth, evidence, ledger);
  for (const auto& [sockets, clauses] : evidence) {
    ledger.findings.push_back(
        {MachineFinding::Kind::slow_link,
         fmt::format("The link between sockets {} and {} is slow: {}.", sockets.first,
                     sockets.second, join(clauses, "; ")),
         "In the firmware, check the number, width and speed of the UPI or xGMI links, their power "
         "saving, and the snoop mode. If the management controller's log shows link errors, "
         "reseat the processors."});
  }
}

}  // namespace numagauge::diagnosis
