#include "harness/run/probe_buffer.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/stop.hpp"
#include "placement/pages/hugetlb.hpp"
#include "placement/pages/stray_frames.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

// A piece is a whole huge page, so that two writers never fault on the same one.
constexpr Bytes kPieceBytes = 2 * kMiB;
// Starting a thread takes about as long as writing one piece.
constexpr Bytes kLeastBytesPerWriter = 2 * kPieceBytes;
// A sample lasts milliseconds, and a census of every page would take longer. So that is taken only
// when one of this many pages looks wrong.
constexpr std::size_t kSampledPages = 1024;

}  // namespace

Demand BufferSpec::demand() const {
  Demand demand;
  add_demand(demand, nodes, size);
  return demand;
}

std::optional<std::string> BufferSpec::refusal(const Machine& machine) const {
  const BufferSpec whole_pages{nodes, round_up(size, page_size(pages)), pages};
  if (is_hugetlb(pages)) return hugetlb_refusal(whole_pages.demand(), pages);
  return MemoryBudget::of(machine).refusal(whole_pages.demand());
}

ProbeBuffer::ProbeBuffer(const Machine& machine, const BufferSpec& spec)
    : spec_(spec), buffer_(spec.size, spec.pages) {
  if (const auto refusal = spec.refusal(machine)) {
    if (is_hugetlb(spec.pages)) throw Skipped("{}", *refusal);
    throw Skipped("{}; free some memory or choose a smaller --size", *refusal);
  }
  for (const Cpu& cpu : machine.cpus) {
    const int nearest_node = machine.domains[cpu.domain].nearest;
    if (cpu.sibling == 0 && spec.nodes.contains(nearest_node)) near_cpus_.push_back(cpu.id);
  }
  steer(buffer_.bytes(), spec.nodes, spec.pages);
  if (is_hugetlb(spec.pages)) {
    claim_hugetlb_pages(buffer_.bytes(), spec.pages);
  } else {
    displace_page_cache(machine, spec.demand(), spec.pages);
  }
  write_in_parallel(buffer_.bytes(),
                    [](std::span<std::byte> piece, Bytes /*offset*/) { touch(piece); });
  hold(buffer_.bytes(), spec.nodes);
  if (spec.pages == PageKind::huge) even_out_frames(buffer_.bytes(), spec.nodes);
}

void ProbeBuffer::write_in_parallel(std::size_t pieces,
                                    const std::function<void(std::size_t)>& write) const {
  std::atomic<std::size_t> next_piece{0};
  const auto take_pieces = [&] {
    while (stop_signal() == 0) {
      const std::size_t piece = next_piece++;
      if (piece >= pieces) return;
      write(piece);
    }
  };
  const std::size_t writers =
      std::min({near_cpus_.size(), kMostWriters, spec_.size / kLeastBytesPerWriter});
  std::vector<std::jthread> threads;
  try {
    for (std::size_t writer = 0; writer < writers; ++writer) {
      const int cpu = near_cpus_[writer * near_cpus_.size() / writers];
      threads.emplace_back([&take_pieces, cpu] {
        bind_thread({cpu});
        take_pieces();
      });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do it too
  }
  if (threads.empty()) take_pieces();
  threads.clear();
  check_stop();
}

void ProbeBuffer::write_in_parallel(
    std::span<std::byte> range,
    const std::function<void(std::span<std::byte>, Bytes)>& write) const {
  write_in_parallel(divide_up(range.size(), kPieceBytes), [&](std::size_t piece) {
    const Bytes offset = piece * kPieceBytes;
    write(range.subspan(offset, std::min(kPieceBytes, range.size() - offset)), offset);
  });
}

double ProbeBuffer::huge_fraction() const {
  if (!huge_fraction_) huge_fraction_ = buffer_.huge_fraction();
  return *huge_fraction_;
}

int check_pages(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages) {
  const Bytes stripe = stripe_size(range.size(), nodes, pages);
  NodeBytes found = Census(range, kSampledPages).count();
  if (misplaced(found, nodes, stripe) > 0) found = Census(range).count();
  const double astray =
      static_cast<double>(misplaced(found, nodes, stripe)) / static_cast<double>(range.size());
  if (astray > kTolerance) {
    throw Invalid(
        "{:.0f}% of the buffer was not on its bank (found {}); make sure that nothing else moves "
        "pages (numad, migratepages)",
        100 * astray, describe(found));
  }
  const auto holds_less = [](const auto& first, const auto& second) {
    return first.second < second.second;
  };
  return std::max_element(found.begin(), found.end(), holds_less)->first;
}

}  // namespace numagauge
