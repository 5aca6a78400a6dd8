#include "microbench/support/chase.hpp"

#include <sched.h>

#include <algorithm>

#include "base/clock.hpp"
#include "harness/plan/axes.hpp"
#include "results/analysis/statistics.hpp"

namespace numagauge::microbench {
namespace {

// Reading the clock takes about 25 ns, a quarter of a percent of such a batch.
constexpr double kBatchSeconds = 10e-6;
constexpr std::uint64_t kLeastBatchLoads = 32;
// A mean of fewer loads would depend on which lines they were.
constexpr std::uint64_t kLeastSampleLoads = 1024;
// These warm the code and the branch predictor, whatever the size.
constexpr std::uint64_t kLeastWarmingLoads = 128;

// Warming goes twice over as much of the buffer as the caches can hold. From memory-sized on, a
// chain never meets what it has left there.
Bytes warming_bytes(Bytes size, Bytes cache_reach) {
  return size >= kMemorySizedFactor * cache_reach ? 0 : 2 * std::min(size, cache_reach);
}

}  // namespace

ProbeBuffer& linked_buffer(Trial& trial, const BufferSpec& spec, Bytes stride,
                           std::string_view name) {
  return trial.reuse(fmt::format("{} {}", name, stride), spec, [&](ProbeBuffer& buffer) {
    const Chain chain(buffer.bytes(), trial.machine().line_size, stride);
    buffer.write_in_parallel(chain.pieces(), [&](std::size_t piece) { chain.link_piece(piece); });
  });
}

Chase::Chase(Trial& trial, const BufferSpec& spec, Bytes stride, std::string_view name)
    : machine_(trial.machine()),
      buffer_(linked_buffer(trial, spec, stride, name)),
      chain_(buffer_.bytes(), machine_.line_size, stride),
      offset_(chain_.offset_after(buffer_.position)),
      loads_before_(buffer_.position) {}

void Chase::walk(std::uint64_t loads) {
  offset_ = chain_.walk(offset_, loads);
  buffer_.position += loads;
}

void Chase::warm_up() {
  const Bytes size = buffer_.bytes().size();
  const double rounds =
      static_cast<double>(warming_bytes(size, machine_.cache_reach({sched_getcpu()}))) /
      static_cast<double>(size);
  walk(kLeastWarmingLoads +
       static_cast<std::uint64_t>(rounds * static_cast<double>(chain_.links())));
}

// The fastest of a few trials is the one that no interrupt fell into.
std::uint64_t Chase::loads_per_batch() {
  constexpr int kTrials = 3;
  constexpr std::uint64_t kTrialLoads = 128;
  constexpr double kClockResolution = 1e-7;
  double fastest = 1;
  for (int attempt = 0; attempt < kTrials; ++attempt) {
    const Stopwatch watch;
    walk(kTrialLoads);
    fastest = std::min(fastest, watch.seconds());
  }
  const double trials_per_batch = kBatchSeconds / std::max(fastest, kClockResolution);
  return kLeastBatchLoads + static_cast<std::uint64_t>(trials_per_batch * kTrialLoads);
}

Latency Chase::sample(double seconds) {
  const std::uint64_t loads = loads_per_batch();
  std::vector<double> batch_ns;
  batch_ns.reserve(static_cast<std::size_t>(2 * seconds / kBatchSeconds));
  double elapsed = 0;
  const Stopwatch watch;
  while (elapsed < seconds || loads * batch_ns.size() < kLeastSampleLoads) {
    walk(loads);
    const double now = watch.seconds();
    batch_ns.push_back((now - elapsed) * 1e9 / static_cast<double>(loads));
    elapsed = now;
  }
  return {.mean_ns = elapsed * 1e9 / static_cast<double>(loads * batch_ns.size()),
          .p99_ns = quantile(batch_ns, 0.99)};
}

double Chase::sample_mixed_ns(Chase& other, int own_percent, double seconds) {
  constexpr int kLoadsPerTurn = 100;
  constexpr int kTurnsPerClockReading = 50;
  // Each turn starts from an offset that depends on the other's last load, through a zero that the
  // compiler cannot see.
  static volatile Bytes opaque_zero = 0;
  const Bytes zero = opaque_zero;
  const int other_percent = kLoadsPerTurn - own_percent;
  std::uint64_t turns = 0;
  const Stopwatch watch;
  do {
    for (int turn = 0; turn < kTurnsPerClockReading; ++turn) {
      offset_ = chain_.walk(offset_ + (other.offset_ & zero), own_percent);
      other.offset_ = other.chain_.walk(other.offset_ + (offset_ & zero), other_percent);
    }
    turns += kTurnsPerClockReading;
  } while (watch.seconds() < seconds);
  const double elapsed = watch.seconds();
  buffer_.position += turns * own_percent;
  other.buffer_.position += turns * other_percent;
  return elapsed * 1e9 / static_cast<double>(turns * kLoadsPerTurn);
}

// Each stretch must end where the next began. Finding those places is not timed.
double Chase::sample_together_ns(int chains, double seconds) {
  // The chains start and end together, and in a stretch this long that hardly shows.
  constexpr std::uint64_t kStretch = 256;
  std::byte* const memory = buffer_.bytes().data();
  std::vector<std::byte*> marks(chains + 1);
  std::vector<std::byte*> walkers;
  double timed = 0;
  std::uint64_t steps = 0;
  const Stopwatch watch;
  while (watch.seconds() < seconds || steps * chains < kLeastSampleLoads) {
    for (std::size_t mark = 0; mark < marks.size(); ++mark)
      marks[mark] = memory + chain_.offset_after(buffer_.position + mark * kStretch);
    walkers.assign(marks.begin(), marks.end() - 1);
    const Stopwatch walking;
    walk_together(walkers, kStretch);
    timed += walking.seconds();
    if (!std::equal(walkers.begin(), walkers.end(), marks.begin() + 1))
      throw WrongOutput("a chain left its cycle");
    steps += kStretch;
    buffer_.position += chains * kStretch;
    offset_ = walkers.back() - memory;
  }
  return timed * 1e9 / static_cast<double>(steps);
}

double Chase::bytes_moved() const {
  return static_cast<double>((buffer_.position - loads_before_) * machine_.line_size);
}

void Chase::verify() const {
  if (offset_ != chain_.offset_after(buffer_.position))
    throw WrongOutput("the chase left its cycle");
}

double warming_seconds(Bytes size, const Machine& machine, const Seating& core) {
  // A miss of 80 ns for each line of 64 bytes.
  constexpr double kSecondsPerByte = 1.25e-9;
  const Bytes bytes = warming_bytes(size, machine.cache_reach(cpus_of(core)));
  return static_cast<double>(bytes) * kSecondsPerByte;
}

}  // namespace numagauge::microbench
