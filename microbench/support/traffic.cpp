#include "microbench/support/traffic.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "microbench/support/eviction.hpp"

namespace numagauge::microbench {
namespace {

// A paced load takes steps this short, of each array, so that it is smooth and not bursts.
constexpr Bytes kPacedStep = 16 * kKiB;
// The start of each thread's output is spoilt before a sample, and must be right after it.
constexpr Bytes kSpoiledBytes = kPacedStep;
// Each scattered line costs a miss to spoil and another to check, so there are fewer of them.
constexpr std::size_t kSpoiledScatteredLines = 16;

// The length of an unpaced step follows the measured speed. Each step starts its streams anew, and
// the prefetcher takes some lines to follow, so a short one reads low. A long one would stretch the
// window where many threads share a slow link.
class StepLength {
 public:
  explicit StepLength(Operation operation)
      : shortest_(arrays_of(operation) == 1 ? kShortest : kShortest / 2), bytes_(shortest_) {}

  // Of each array.
  Bytes bytes() const { return bytes_; }
  void adapt(double seconds) {
    if (seconds < kAimSeconds / 2) bytes_ = std::min(2 * bytes_, kLongest);
    if (seconds > 2 * kAimSeconds) bytes_ = std::max(bytes_ / 2, shortest_);
  }

 private:
  static constexpr Bytes kShortest = 256 * kKiB;
  static constexpr Bytes kLongest = 2 * kMiB;
  static constexpr double kAimSeconds = 250e-6;  // an eighth of the shortest window

  Bytes shortest_;
  Bytes bytes_;
};

void fill_sources(ProbeBuffer& buffer, Operation operation) {
  const Run all = Slice(buffer, operation, 0, 1).whole();
  const auto fill = [operation](std::span<std::byte> piece, Bytes offset) {
    fill_stream(operation, piece, offset);
    evict(piece);
  };
  for (std::size_t array = 0; array < arrays_of(operation); ++array) {
    if (is_source(operation, array)) buffer.write_in_parallel({all.arrays[array], all.bytes}, fill);
  }
}

// The loads do not depend on each other, so many are in flight at once.
Bytes read_at_random(const Run& all, std::uint64_t& state) {
  constexpr Bytes kReads = 256;
  constexpr Bytes kLine = 64;
  const Bytes lines = std::min<Bytes>(all.bytes / kLine, UINT32_MAX);
  std::uint64_t wrong_bits = 0;
  for (Bytes read = 0; read < kReads; ++read) {
    // Knuth's linear congruential generator costs one multiplication, and its high bits are good.
    state = state * 6364136223846793005 + 1442695040888963407;
    const Bytes offset = ((state >> 32) * lines >> 32) * kLine;
    const auto word = *reinterpret_cast<const std::uint64_t*>(all.arrays[0] + offset);
    wrong_bits |= word ^ stream_word(all.origin + offset);
  }
  if (wrong_bits != 0) wrong_data();
  return kReads * kLine;
}

std::map<NodeWeights, std::size_t> threads_by_nodes(const std::vector<NodeWeights>& nodes) {
  std::map<NodeWeights, std::size_t> threads;
  for (const NodeWeights& own : nodes) {
    if (!own.empty()) ++threads[own];
  }
  return threads;
}

}  // namespace

std::map<NodeWeights, Bytes> TrafficSpec::buffer_sizes() const {
  const Bytes streams = nodes.size() - std::count(nodes.begin(), nodes.end(), NodeWeights{});
  std::map<NodeWeights, Bytes> sizes;
  for (const auto& [own, threads] : threads_by_nodes(nodes)) {
    // However small the size, each thread has a run of each array.
    const Bytes least = threads * arrays_of(operation) * kStreamGrain;
    sizes[own] = std::max(size * threads / streams, least);
  }
  return sizes;
}

Demand TrafficSpec::demand() const {
  Demand demand;
  for (const auto& [own, bytes] : buffer_sizes()) add_demand(demand, own, bytes);
  return demand;
}

Traffic::Traffic(Trial& trial, TrafficSpec spec)
    : spec_(std::move(spec)), stamp_(mix(trial.seed())), slices_(spec_.nodes.size()) {
  const std::map<NodeWeights, Bytes> sizes = spec_.buffer_sizes();
  const std::map<NodeWeights, std::size_t> users = threads_by_nodes(spec_.nodes);
  const auto fill = [this](ProbeBuffer& buffer) { fill_sources(buffer, spec_.operation); };
  const std::string use = fmt::format("operation {}", fmt::underlying(spec_.operation));
  std::map<NodeWeights, std::size_t> served;
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    const NodeWeights& nodes = spec_.nodes[thread];
    if (nodes.empty()) continue;
    if (!buffers_.contains(nodes)) {
      const BufferSpec buffer{nodes, sizes.at(nodes), spec_.pages};
      buffers_[nodes] = &trial.reuse(use, buffer, fill);
    }
    slices_[thread] = share_of_buffer(thread, served[nodes], users.at(nodes));
    ++served[nodes];
  }
}

Slice Traffic::share_of_buffer(std::size_t thread, std::size_t index, std::size_t count) const {
  return {*buffers_.at(spec_.nodes[thread]), spec_.operation, index, count};
}

Stores Traffic::stores() const {
  if (!spec_.bypass_caches) return Stores::in_cache;
  return spec_.ordinary_stores ? Stores::ordinary : Stores::non_temporal;
}

void Traffic::spoil(const Run& run) {
  spoil_output(spec_.operation, run);
  spoiled_.push_back(run);
}

Load Traffic::scatter(Slice& slice, const Pace& pace) {
  const auto order = std::make_shared<const Scatter>(slice.whole().bytes);
  const auto next_lines = [order, &slice, start = slice.buffer()->position] {
    return order->pass((start + slice.covered()) / order->bytes_per_pass());
  };
  const ScatteredLines first = next_lines();
  for (std::size_t index = 0; index < std::min(first.size(), kSpoiledScatteredLines); ++index)
    spoil(part_of(slice.whole(), first[index], kStreamLine));

  const auto step = [this, &slice, next_lines] {
    const ScatteredLines lines = next_lines();
    const Run& all = slice.whole();
    const std::uint64_t sum = run_scattered(spec_.operation, all, lines, stores(), stamp_);
    if (spec_.operation == Operation::read && sum != expected_sum(all, lines)) wrong_data();
    slice.count_as_covered(lines.size() * kStreamLine);
    return lines.size() * kStreamLine * arrays_of(spec_.operation);
  };
  return {step, pace};
}

Load Traffic::stream(Slice& slice, const Pace& pace) {
  spoil(slice.peek(kSpoiledBytes));
  const auto advance = [this, &slice](Bytes length) {
    // A short slice goes round several times, so that reading the clock does not show.
    Bytes done = 0;
    while (done < length) {
      const Run run = slice.next(length);
      const std::uint64_t sum = run_stream(spec_.operation, run, stores(), stamp_);
      if (spec_.operation == Operation::read && sum != expected_sum(run)) wrong_data();
      done += run.bytes;
    }
    return done * arrays_of(spec_.operation);
  };
  if (pace.holds_back()) return {[advance] { return advance(kPacedStep); }, pace};
  return {[advance, length = StepLength(spec_.operation)]() mutable {
    const Stopwatch watch;
    const Bytes moved = advance(length.bytes());
    length.adapt(watch.seconds());
    return moved;
  }};
}

std::vector<Load> Traffic::streams(const Pace& pace) {
  std::vector<Load> loads(slices_.size());
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    Slice& own = slices_[thread];
    if (own) loads[thread] = spec_.scattered ? scatter(own, pace) : stream(own, pace);
  }
  return loads;
}

std::vector<Load> Traffic::scattered_reads(const Pace& pace) {
  // Each thread writes its generator's state all the time, so no two may share a line.
  struct alignas(kLineGap) Generator {
    std::uint64_t state;
  };
  std::vector<Load> loads(slices_.size());
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    if (!slices_[thread]) continue;
    const auto generator = std::make_shared<Generator>(Generator{mix(stamp_ + thread)});
    const auto step = [&all = slices_[thread].whole(), generator] {
      return read_at_random(all, generator->state);
    };
    loads[thread] = {step, pace};
  }
  return loads;
}

void Traffic::warm_up(Team& team, const std::vector<Load>& loads) const {
  // Any core is faster than this, so in the time that follows each goes round its slice.
  constexpr double kSlowBytesPerSecond = 5e9;
  constexpr double kLeastSeconds = 0.001;
  if (spec_.bypass_caches) return;
  const int cores = team.mapping().machine().count_cores(cpus_of(team.seats()));
  const double seconds = static_cast<double>(spec_.size) / kSlowBytesPerSecond / cores;
  stream_for(team, loads, std::max(kLeastSeconds, seconds));
}

void Traffic::fill_caches(Team& team, const std::vector<Load>& loads) const {
  // No cache replaces strictly its oldest line, so it takes more than its size to renew it.
  constexpr Bytes kRenewalFactor = 2;
  const Bytes reach = team.mapping().machine().cache_reach(cpus_of(team.seats()));
  const Bytes share = std::min(spec_.size, kRenewalFactor * reach) / loads.size();
  team.run([&](int thread) {
    if (!loads[thread].step) return;
    Bytes moved = 0;
    while (moved < share) moved += loads[thread].step();
  });
}

void Traffic::leave_behind(Team& team, const std::vector<Slice>& used) {
  if (spec_.bypass_caches) {
    // What a thread read longer ago than its caches reach has left them by itself.
    const Bytes reach = team.mapping().machine().cache_reach({team.seats().back().cpu});
    team.run([&](int thread) {
      for (std::size_t index = thread; index < used.size(); index += team.size()) {
        if (used[index]) used[index].evict_covered(reach);
      }
    });
  }
  std::map<ProbeBuffer*, Bytes> farthest;
  for (const Slice& slice : used) {
    if (!slice) continue;
    farthest[slice.buffer()] = std::max(farthest[slice.buffer()], slice.covered());
    covered_ += slice.covered();
  }
  for (const auto& [buffer, covered] : farthest) buffer->position += covered;
  for (Slice& own : slices_) {
    if (own) own.restart();
  }
}

void Traffic::finish(Team& team) {
  for (const Run& run : spoiled_) check_output(spec_.operation, run, stamp_);
  leave_behind(team, slices_);
}

std::vector<int> Traffic::page_nodes() const {
  std::map<NodeWeights, int> found{{NodeWeights{}, kNowhere}};
  for (const auto& [nodes, buffer] : buffers_) found[nodes] = buffer->check();
  std::vector<int> by_thread;
  for (const NodeWeights& nodes : spec_.nodes) by_thread.push_back(found.at(nodes));
  return by_thread;
}

std::vector<NodeWeights> nodes_by_cluster(const Seating& seats, const Mapping& mapping,
                                          const std::vector<int>& bank_of_cluster) {
  std::vector<NodeWeights> nodes;
  for (const Seat& seat : seats)
    nodes.push_back(on_node(mapping.node_of_bank(bank_of_cluster.at(seat.cluster))));
  return nodes;
}

}  // namespace numagauge::microbench
