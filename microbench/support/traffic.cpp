#include "microbench/support/traffic.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace numagauge::microbench {
namespace {

// Arrays are kept a little apart from a multiple of the page, or their elements would fall in the
// same cache sets and alias in the load queue.
Bytes array_size(Bytes arena, Operation operation) {
  const Bytes size = arena / arrays_of(operation) / kStreamGrain * kStreamGrain;
  return arrays_of(operation) > 1 && size > kMiB ? size - (size + 3 * kStreamGrain) % 4096 : size;
}

Run part_of(const Run& run, Bytes offset, Bytes length) {
  Run part{run.arrays, length, run.origin + offset};
  for (std::byte*& array : part.arrays) array = array == nullptr ? nullptr : array + offset;
  return part;
}

void fill_sources(ProbeBuffer& arena, Operation operation) {
  const Run all = Slice(arena, operation, 0, 1).whole();
  const auto fill = [operation](std::span<std::byte> piece, Bytes offset) {
    fill_stream(operation, piece, offset);
  };
  for (std::size_t array = 0; array < arrays_of(operation); ++array) {
    if (is_source(operation, array)) arena.in_pieces({all.arrays[array], all.bytes}, fill);
  }
}

}  // namespace

std::map<NodeWeights, Bytes> TrafficSpec::arena_sizes() const {
  std::map<NodeWeights, Bytes> sizes;
  for (const NodeWeights& own : nodes) ++sizes[own];
  sizes.erase(NodeWeights{});
  Bytes threads = 0;
  for (const auto& [own, count] : sizes) threads += count;
  // However small the size, each thread has a run of each array.
  for (auto& [own, amount] : sizes)
    amount = std::max(size * amount / threads, amount * arrays_of(operation) * kStreamGrain);
  return sizes;
}

Demand TrafficSpec::demand() const {
  Demand demand;
  for (const auto& [own, bytes] : arena_sizes()) add_demand(demand, own, bytes);
  return demand;
}

Slice::Slice(ProbeBuffer& arena, Operation operation, std::size_t index, std::size_t count) {
  const Bytes size = array_size(arena.bytes().size(), operation);
  Run arrays{.bytes = size};
  for (std::size_t array = 0; array < arrays_of(operation); ++array)
    arrays.arrays[array] = arena.bytes().data() + array * size;
  const Bytes grains = size / kStreamGrain;
  const Bytes first = grains * index / count;
  whole_ =
      part_of(arrays, first * kStreamGrain, (grains * (index + 1) / count - first) * kStreamGrain);
  offset_ = arena.position / kStreamGrain * kStreamGrain % whole_.bytes;
}

Run Slice::peek(Bytes length) const {
  return part_of(whole_, offset_, std::min(length, whole_.bytes - offset_));
}

Run Slice::next(Bytes length) {
  const Run run = peek(length);
  covered_ += run.bytes;
  offset_ += run.bytes;
  if (offset_ == whole_.bytes) offset_ = 0;
  return run;
}

Traffic::Traffic(Trial& trial, const Machine& machine, TrafficSpec spec)
    : spec_(std::move(spec)), stamp_(mix(trial.seed())) {
  const Operation operation = spec_.operation;
  for (const auto& [nodes, size] : spec_.arena_sizes()) {
    arenas_[nodes] =
        ProbeBuffer::kept(trial, machine, kOperationNames(operation), {nodes, size, spec_.pages},
                          [operation](ProbeBuffer& arena) { fill_sources(arena, operation); });
    arenas_[nodes]->check();
  }
  std::map<NodeWeights, std::size_t> users;
  for (const NodeWeights& nodes : spec_.nodes) ++users[nodes];
  std::map<NodeWeights, std::size_t> seen;
  for (const NodeWeights& nodes : spec_.nodes)
    slices_.push_back(nodes.empty() ? Slice() : slice(slices_.size(), seen[nodes]++, users[nodes]));
}

std::vector<Load> Traffic::streams(Bytes step, const Pace& pace) {
  std::vector<Load> loads(slices_.size());
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    Slice& own = slices_[thread];
    if (!own) continue;
    spoil_output(spec_.operation, spoiled_.emplace_back(own.peek(std::min(step, 16 * kKiB))));
    const auto stream = [this, &own, step] {
      // A short slice goes round several times, so that reading the clock does not show.
      Bytes done = 0;
      while (done < step) {
        const Run run = own.next(step);
        const std::uint64_t sum = run_stream(spec_.operation, run, spec_.bypass_caches, stamp_);
        if (spec_.operation == Operation::read && sum != expected_sum(run)) wrong_data();
        done += run.bytes;
      }
      return done * arrays_of(spec_.operation);
    };
    loads[thread] = {stream, pace};
  }
  return loads;
}

std::vector<Load> Traffic::scattered_reads(const Pace& pace) {
  constexpr Bytes kReads = 256;
  std::vector<Load> loads(slices_.size());
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    if (!slices_[thread]) continue;
    const auto read = [&own = slices_[thread], salt = mix(stamp_ + thread)] {
      const Run& all = own.whole();
      const Bytes lines = std::min<Bytes>(all.bytes / 64, UINT32_MAX);
      std::uint64_t wrong = 0;
      std::uint64_t state = mix(salt + own.covered());
      for (Bytes count = 0; count < kReads; ++count) {
        state = state * 6364136223846793005 + 1442695040888963407;
        const Bytes offset = ((state >> 32) * lines >> 32) * 64;
        wrong |= *reinterpret_cast<const std::uint64_t*>(all.arrays[0] + offset) ^
                 stream_word(all.origin + offset);
      }
      if (wrong != 0) wrong_data();
      own.next(kStreamGrain);
      return kReads * 64;
    };
    loads[thread] = {read, pace};
  }
  return loads;
}

std::vector<int> Traffic::finish() {
  for (const Run& run : spoiled_) check_output(spec_.operation, run, stamp_);
  std::map<NodeWeights, int> found{{{}, kNowhere}};
  std::vector<int> nodes;
  for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
    const NodeWeights& own = spec_.nodes[thread];
    if (!found.contains(own)) {
      found[own] = arenas_[own]->check();
      arenas_[own]->position += slices_[thread].covered();
    }
    nodes.push_back(found[own]);
  }
  return nodes;
}

std::vector<NodeWeights> nodes_by_cluster(const Seating& seats, const Mapping& mapping,
                                          const std::vector<int>& bank_of_cluster) {
  std::vector<NodeWeights> nodes;
  for (const Seat& seat : seats)
    nodes.push_back({{mapping.node_of_bank(bank_of_cluster.at(seat.cluster)), 1}});
  return nodes;
}

void check_transfer(const std::byte* buffer, const Run& run) {
  const auto* words = reinterpret_cast<const std::uint64_t*>(buffer);
  if (words[0] != stream_word(run.origin) ||
      words[run.bytes / 8 - 1] != stream_word(run.origin + run.bytes - 8))
    wrong_data();
}

}  // namespace numagauge::microbench
