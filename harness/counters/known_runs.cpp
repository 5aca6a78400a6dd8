#include "harness/counters/known_runs.hpp"

#include <algorithm>
#include <bit>

#include "base/clock.hpp"
#include "base/stop.hpp"
#include "harness/plan/axes.hpp"
#include "placement/pages/buffer.hpp"
#include "placement/pages/memory_budget.hpp"
#include "placement/work/team.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {
namespace {

// Reads one byte of a line at a time, from memory that holds zeros. Each walk goes on where the
// last ended, so that it meets a line again only after all the others.
class LineReader {
 public:
  explicit LineReader(const Buffer& buffer)
      : data_(reinterpret_cast<const volatile std::uint8_t*>(buffer.data())),
        lines_(buffer.size() / kCountedLineBytes) {}

  // Returns how many lines it read.
  double walk(KnownRun::Walk kind) {
    // With less time or fewer lines, the traffic of starting and stopping the counters would show.
    constexpr double kLeastSeconds = 0.2;
    constexpr int kLinesPerStep = 1 << 16;
    const Stopwatch watch;
    double lines = 0;
    while (lines == 0 || watch.seconds() < kLeastSeconds) {
      check_stop();
      if (kind == KnownRun::Walk::chase) {
        chase(kLinesPerStep);
      } else {
        stream(kLinesPerStep);
      }
      lines += kLinesPerStep;
    }
    return lines;
  }

 private:
  void stream(int count) {
    std::uint64_t line = streamed_line_;
    for (int step = 0; step < count; ++step) {
      [[maybe_unused]] const std::uint8_t loaded = data_[line * kCountedLineBytes];
      line = line + 1 == lines_ ? 0 : line + 1;
    }
    streamed_line_ = line;
  }

  // The lines come from a congruential generator with a full period, which no prefetcher follows.
  // Adding the zero that was loaded makes each load wait for the last.
  void chase(int count) {
    constexpr std::uint64_t kMultiplier = 6364136223846793005;
    constexpr std::uint64_t kIncrement = 1442695040888963407;
    const std::uint64_t mask = std::bit_ceil(lines_) - 1;
    std::uint64_t line = chased_line_;
    for (int step = 0; step < count; ++step) {
      line += data_[line * kCountedLineBytes];
      do {
        line = (line * kMultiplier + kIncrement) & mask;
      } while (line >= lines_);
    }
    chased_line_ = line;
  }

  const volatile std::uint8_t* data_;
  std::uint64_t lines_;
  std::uint64_t streamed_line_ = 0;
  std::uint64_t chased_line_ = 0;
};

// One core and one buffer.
struct KnownPath {
  int cpu = 0;
  int node = 0;
  Bytes size = 0;
  bool fits_cache = false;
  bool with_stream = true;
};

// From the smallest to the largest.
std::vector<Bytes> cache_sizes_of(const Machine& machine, int cpu) {
  std::vector<Bytes> sizes;
  for (const Cache& cache : machine.caches) {
    if (std::ranges::count(cache.cpus, cpu) > 0) sizes.push_back(cache.size);
  }
  std::ranges::sort(sizes);
  return sizes;
}

// Each buffer overflows one cache and fits well into the next. An event that takes the refills of a
// cache for memory traffic then counts most of its reads.
std::vector<KnownPath> cached_paths(const Machine& machine, int cpu) {
  constexpr Bytes kTimesTheSmallerCache = 4;
  const std::vector<Bytes> sizes = cache_sizes_of(machine, cpu);
  const int node = machine.domain_of(cpu).nearest;
  std::vector<KnownPath> paths;
  for (std::size_t level = 1; level < sizes.size(); ++level) {
    const Bytes size = std::min(kTimesTheSmallerCache * sizes[level - 1], sizes[level] / 2);
    paths.push_back({.cpu = cpu, .node = node, .size = size, .fits_cache = true});
  }
  // Where the firmware tells of fewer than two caches, a page still fits the first.
  if (paths.empty()) {
    paths.push_back({.cpu = cpu, .node = node, .size = base_page_size(), .fits_cache = true});
  }
  return paths;
}

// Nothing if the node has no room for a buffer that is mostly out of the caches.
std::optional<Bytes> uncached_size(const Machine& machine, int cpu, int node) {
  // A cache may keep a part of a set that is too large for it. At this size, that is an eighth.
  constexpr Bytes kTimesTheCaches = 8;
  Bytes reported = 0;
  for (const Bytes size : cache_sizes_of(machine, cpu)) reported += size;
  const Bytes least = memory_sized(machine, {Seat{.cpu = cpu}});
  const MemoryBudget budget = MemoryBudget::of(machine);
  const Bytes room = std::min(budget.nodes.at(node), budget.whole);
  if (room < least) return std::nullopt;
  return std::clamp(kTimesTheCaches * reported, least, room);
}

std::vector<KnownPath> known_paths(const Machine& machine) {
  const auto with_memory = std::ranges::find_if(machine.domains, &Domain::has_memory);
  const Domain& home =
      with_memory == machine.domains.end() ? machine.domains.front() : *with_memory;
  const int first_cpu = home.cpus.front();

  std::vector<KnownPath> paths;
  const auto add_uncached = [&](int cpu, int node) {
    const std::optional<Bytes> size = uncached_size(machine, cpu, node);
    // The counters of memory and links belong to no core, so the first core's streams check them.
    if (size) paths.push_back({cpu, node, *size, /*fits_cache=*/false, cpu == first_cpu});
  };
  for (const Node& node : machine.nodes) add_uncached(first_cpu, node.id);
  for (const Domain& domain : machine.domains) {
    if (&domain != &home && domain.has_memory()) add_uncached(domain.cpus.front(), domain.node);
  }
  for (const KnownPath& path : cached_paths(machine, first_cpu)) paths.push_back(path);
  return paths;
}

KnownRun::Place place_of(const KnownPath& path, const Machine& machine) {
  if (path.fits_cache) return KnownRun::Place::cache;
  if (path.node == machine.domain_of(path.cpu).node) return KnownRun::Place::own_node;
  const bool same_socket = machine.node(path.node).package == machine.cpu(path.cpu).package;
  return same_socket ? KnownRun::Place::own_socket : KnownRun::Place::other_socket;
}

bool is_checked_by(const Group& group, KnownRun::Walk walk) {
  if (group.gives == Group::Gives::anything) return false;
  if (walk == KnownRun::Walk::chase) return group.gives == Group::Gives::locality;
  return group.gives != Group::Gives::locality || group.stands_for_link;
}

std::vector<Measure> count_walk(LineReader& reader, KnownRun::Walk walk, int cpu,
                                Instruments& instruments, const std::vector<Group>& groups) {
  std::vector<Measure> measures;
  for (const Group& group : groups) {
    if (!is_checked_by(group, walk) || !instruments.works(group)) continue;
    instruments.start(group);
    const double gigabytes = reader.walk(walk) / kLinesPerGigabyte;
    // Each group's walk has another length, so all are scaled to one gigabyte in one second.
    const Span span{.cpus = {cpu}, .seconds = gigabytes, .passes = gigabytes};
    for (const Measure& measure : instruments.stop(group, span)) measures.push_back(measure);
  }
  return join_halves(measures);
}

}  // namespace

std::vector<KnownRun> count_known_runs(const Mapping& mapping, Instruments& instruments,
                                       const std::vector<Group>& groups) {
  const Machine& machine = mapping.machine();
  std::vector<KnownRun> runs;
  for (const KnownPath& path : known_paths(machine)) {
    // A team of one pins this very thread.
    const Team team(mapping, {Seat{.cpu = path.cpu}}, Runtime::pthreads);
    const Buffer buffer(path.size, PageKind::base);
    steer(buffer.bytes(), {{path.node, 1}}, PageKind::base);
    touch(buffer.bytes());
    hold(buffer.bytes(), {{path.node, 1}});
    LineReader reader(buffer);
    // This brings a small buffer into the caches, and has a large one's fresh zeros written back.
    reader.walk(KnownRun::Walk::stream);

    for (const KnownRun::Walk walk : {KnownRun::Walk::chase, KnownRun::Walk::stream}) {
      if (walk == KnownRun::Walk::stream && !path.with_stream) continue;
      runs.push_back(
          {.walk = walk,
           .place = place_of(path, machine),
           .cpu = path.cpu,
           .node = path.node,
           .socket = machine.node(path.node).package,
           .is_main_memory = std::ranges::count(machine.domains, path.node, &Domain::nearest) > 0,
           .may_take_two_links = instruments.platform().sockets > 2,
           .counted = count_walk(reader, walk, path.cpu, instruments, groups)});
    }
  }
  return runs;
}

}  // namespace numagauge
