#include "harness/application/thread_choice.hpp"

#include <algorithm>
#include <map>

namespace numagauge {
namespace {

// Each repetition of a policy that moves pages writes its set from one core and then moves it, at
// about a gigabyte a second. This much in all keeps a brief preset within five minutes.
constexpr Bytes kLargestBriefSet = 6 * kGiB;

using ClustersBySocket = std::map<int, std::vector<int>>;

ClustersBySocket clusters_by_socket(const Mapping& mapping) {
  ClustersBySocket sockets;
  for (int cluster = 0; cluster < mapping.clusters(); ++cluster) {
    const int first_cpu = mapping.cluster(cluster).cpus.front();
    sockets[mapping.machine().cpu(first_cpu).package].push_back(cluster);
  }
  return sockets;
}

// Each socket keeps the first half of its clusters, and at least one. Returns those, in order.
std::vector<int> halve_each(ClustersBySocket& sockets) {
  std::vector<int> kept;
  for (auto& [socket, clusters] : sockets) {
    clusters.resize(std::max<std::size_t>(1, clusters.size() / 2));
    kept.insert(kept.end(), clusters.begin(), clusters.end());
  }
  std::sort(kept.begin(), kept.end());
  return kept;
}

}  // namespace

ThreadChoice::ThreadChoice(Request& request)
    : mapping_(request.mapping),
      keeps_time_(request.keeps_time),
      counts_(thread_counts(request, {request.mapping.layout().cores()})),
      bindings_(request.values(kBind)) {
  const bool user_chose =
      request.given(kThreads) || request.given(kBind) || request.given({"size"});
  if (keeps_time_ && !user_chose) keep_time();
}

// Whole clusters are left out, so that those which remain load their banks as they otherwise would.
// Every socket keeps one, since the links between sockets are what placement is mostly about.
void ThreadChoice::keep_time() {
  ClustersBySocket sockets = clusters_by_socket(mapping_);
  std::size_t clusters = mapping_.clusters();
  while (memory_sized_set() > kLargestBriefSet) {
    const std::vector<int> kept = halve_each(sockets);
    if (kept.size() == clusters || kept.size() < 2) return;
    clusters = kept.size();

    kept_seats_.clear();
    for (const int cluster : kept) {
      for (const Seat& seat : mapping_.seat_cluster(cluster)) kept_seats_.push_back(seat);
    }
    counts_ = {static_cast<int>(kept_seats_.size())};
    bindings_ = {Binding::close};
    part_of_machine_ = fmt::format("{} of {} clusters", clusters, mapping_.clusters());
  }
}

Sweep ThreadChoice::over(const Sweep& sweep) const {
  return sweep.over(kBind, bindings_).over(kThreads, counts_);
}

Seating ThreadChoice::seats_at(const Point& point) const {
  if (!kept_seats_.empty()) return kept_seats_;
  const Binding binding = point.has(kBind) ? point[kBind] : Binding::spread;
  return mapping_.seat(point[kThreads], binding);
}

int ThreadChoice::most() const { return *std::max_element(counts_.begin(), counts_.end()); }

Bytes ThreadChoice::memory_sized_set() const {
  // Spread threads reach at least as many caches as close ones.
  const bool only_close = bindings_ == std::vector{Binding::close};
  const Point widest =
      Point().with(kThreads, most()).with(kBind, only_close ? Binding::close : Binding::spread);
  return memory_sized(mapping_.machine(), seats_at(widest));
}

bool ThreadChoice::has_time_for_more() const {
  return !keeps_time_ || 2 * memory_sized_set() <= kLargestBriefSet;
}

}  // namespace numagauge
