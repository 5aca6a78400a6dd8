#include "microbench/support/chain.hpp"

#include <numeric>

#include "base/random.hpp"
#include "base/stop.hpp"
#include "results/analysis/statistics.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::uint64_t kLaps = 4;

std::vector<std::uint32_t> shuffled(std::uint64_t count, Random& random) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

void link_shuffled(const Chain& chain, Random& random) {
  const std::uint64_t lines = chain.links();
  const std::uint64_t groups = divide_up(lines, kLaps);
  const std::uint64_t window = 64 * base_page_size() / chain.line / kLaps;
  const std::uint64_t salt = random.next();
  const std::vector<std::uint32_t> windows = shuffled(divide_up(groups, window), random);
  void* first = nullptr;
  void** last = &first;
  for (std::uint64_t lap = 0; lap < kLaps; ++lap) {
    for (const std::uint64_t number : windows) {
      check_stop();
      // A group comes back after exactly one lap, so no line returns while its neighbour is cached.
      Random within(salt + number);
      for (const std::uint32_t place :
           shuffled(std::min(window, groups - number * window), within)) {
        const std::uint64_t group = number * window + place;
        const std::uint64_t line = group * kLaps + (lap + mix(salt + group)) % kLaps;
        if (line < lines) last = static_cast<void**>(*last = &chain.memory[line * chain.line]);
      }
    }
  }
  *last = first;
}

void link_ascending(const Chain& chain) {
  auto* words = reinterpret_cast<std::uint32_t*>(chain.memory.data());
  const Bytes end = chain.memory.size() / chain.stride * chain.stride;
  const Bytes step = chain.stride % chain.line == 0 ? chain.line : chain.stride;
  for (Bytes offset = 0; offset < end; offset += step) {
    const Bytes next =
        offset + chain.stride < end ? offset + chain.stride : (offset + step) % chain.stride;
    words[offset / 4] = static_cast<std::uint32_t>(next / 4);
  }
}

}  // namespace

std::uint64_t Chain::links() const {
  if (stride == kShuffled) return memory.size() / line;
  return memory.size() / stride * (stride % line == 0 ? stride / line : 1);
}

void Chain::link(std::uint64_t seed) const {
  Random random(seed);
  stride == kShuffled ? link_shuffled(*this, random) : link_ascending(*this);
}

std::uint64_t Chain::walk(std::uint64_t offset, std::uint64_t loads) const {
  if (stride != kShuffled) {
    const auto* words = reinterpret_cast<const volatile std::uint32_t*>(memory.data());
    std::uint64_t index = offset / 4;
#pragma GCC unroll 8
    for (std::uint64_t load = 0; load < loads; ++load) index = words[index];
    return index * 4;
  }
  void* at = memory.data() + offset;
#pragma GCC unroll 8
  for (std::uint64_t load = 0; load < loads; ++load) at = *static_cast<void* volatile*>(at);
  return static_cast<std::byte*>(at) - memory.data();
}

Chase::Chase(Trial& trial, const Machine& machine, const BufferSpec& site, Bytes stride)
    : arena_(ProbeBuffer::kept(trial, machine, fmt::format("chain {}", stride), site,
                               [&](ProbeBuffer& arena) {
                                 Chain{arena.bytes(), machine.line_size, stride}.link(trial.seed());
                               })),
      chain_{arena_->bytes(), machine.line_size, stride} {}

void Chase::warm(Bytes cache_reach) {
  // From memory-sized on, the chain never meets what it has left in the caches.
  const Bytes size = chain_.memory.size();
  const double share =
      size >= 4 * cache_reach
          ? 0
          : 2 * std::min(1.0, static_cast<double>(cache_reach) / static_cast<double>(size));
  walk(1024 + static_cast<std::uint64_t>(share * static_cast<double>(chain_.links())));
}

Latency Chase::sample(double seconds) {
  // Reading the clock takes about 25 ns, a quarter of a percent of such a batch.
  constexpr double kBatchSeconds = 10e-6;
  constexpr std::uint64_t kTrialLoads = 512;
  double fastest = 1;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    walk(kTrialLoads);
    fastest = std::min(fastest, watch.seconds());
  }
  const auto loads =
      static_cast<std::uint64_t>(kTrialLoads * kBatchSeconds / std::max(fastest, 1e-7)) + 32;
  std::vector<double> batches;
  batches.reserve(static_cast<std::size_t>(2 * seconds / kBatchSeconds));
  double before = 0;
  for (const Stopwatch watch; before < seconds;) {
    walk(loads);
    const double now = watch.seconds();
    batches.push_back((now - std::exchange(before, now)) * 1e9 / static_cast<double>(loads));
  }
  return {before * 1e9 / static_cast<double>(loads * batches.size()), quantile(batches, 0.99)};
}

double Chase::sample_mixed_ns(Chase& other, int own, double seconds) {
  // Each turn starts from an offset that depends on the other's last load, by a zero that the
  // compiler cannot see.
  static volatile std::uint64_t opaque_zero = 0;
  const std::uint64_t zero = opaque_zero;
  std::uint64_t mine = arena_->position;
  std::uint64_t theirs = other.arena_->position;
  double loads = 0;
  const Stopwatch watch;
  do {
    for (int turn = 0; turn < 50; ++turn, loads += 100) {
      mine = chain_.walk(mine + (theirs & zero), own);
      theirs = other.chain_.walk(theirs + (mine & zero), 100 - own);
    }
  } while (watch.seconds() < seconds);
  arena_->position = mine;
  other.arena_->position = theirs;
  return watch.seconds() * 1e9 / loads;
}

void chase_on(Trial& trial, const Mapping& mapping, const Seating& core, Chase& chase,
              const std::function<void()>& work) {
  Team team(mapping, core, Runtime::pthreads);
  chase.arena().check();
  chase.warm(mapping.machine().cache_reach(cpus_of(core)));
  trial.timed(team, [&] {
    team.run([&](int /*thread*/) { work(); });
    return 1;
  });
  trial.report(metric::kPageNode, chase.arena().check());
  trial.report(metric::kCpuNode, current_node());
}

}  // namespace numagauge::microbench
