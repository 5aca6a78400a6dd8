#include "harness/run/probe_buffer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/stop.hpp"
#include "placement/pages/memory_budget.hpp"
#include "topology/affinity.hpp"

namespace numagauge::microbench {
namespace {

std::optional<std::string> refusal_of(const Machine& machine, const BufferSpec& site) {
  Demand demand;
  add_demand(demand, site.nodes, round_up(site.size, page_size(site.pages)));
  return MemoryBudget::of(machine).refusal(demand);
}

}  // namespace

Demand BufferSpec::demand() const {
  Demand demand;
  add_demand(demand, nodes, size);
  return demand;
}

ProbeBuffer::ProbeBuffer(const Machine& machine, const BufferSpec& site)
    : site_(site), buffer_(site.size, site.pages) {
  if (const auto refusal = refusal_of(machine, site))
    throw Skipped("{}; free some memory or choose a smaller --size", *refusal);
  steer(buffer_.bytes(), site.nodes, site.pages);
  for (const Cpu& cpu : machine.cpus) {
    if (cpu.sibling == 0 && site.nodes.contains(machine.domains[cpu.domain].nearest))
      near_cpus_.push_back(cpu.id);
  }
  in_pieces(buffer_.bytes(), [](std::span<std::byte> piece, Bytes /*offset*/) { touch(piece); });
  hold(buffer_.bytes(), site.nodes);
}

std::shared_ptr<ProbeBuffer> ProbeBuffer::kept(Trial& trial, const Machine& machine,
                                               const std::string& use, const BufferSpec& site,
                                               const std::function<void(ProbeBuffer&)>& fill) {
  const std::string key =
      fmt::format("{} {} {} {}", use, site.nodes, site.size, kPageKindNames(site.pages));
  return trial.keep<ProbeBuffer>(key, [&] {
    // The rivals' arenas are only kept to save time.
    if (refusal_of(machine, site)) trial.forget_kept();
    auto arena = std::make_shared<ProbeBuffer>(machine, site);
    fill(*arena);
    return arena;
  });
}

void ProbeBuffer::in_pieces(
    std::span<std::byte> range,
    const std::function<void(std::span<std::byte>, Bytes offset)>& work) const {
  constexpr Bytes kPiece = 16 * kMiB;
  std::atomic<Bytes> next{0};
  const auto take_pieces = [&] {
    for (Bytes offset = 0; (offset = next.fetch_add(kPiece)) < range.size() && stop_signal() == 0;)
      work(range.subspan(offset, std::min(kPiece, range.size() - offset)), offset);
  };
  const std::size_t count =
      std::min({near_cpus_.size(), kMostWriters, range.size() / (2 * kPiece)});
  std::vector<std::jthread> helpers;
  try {
    for (std::size_t helper = 1; helper < count; ++helper) {
      helpers.emplace_back([&, cpu = near_cpus_[helper * near_cpus_.size() / count]] {
        bind_thread({cpu});
        take_pieces();
      });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do it too
  }
  take_pieces();
  helpers.clear();
  check_stop();
}

double ProbeBuffer::huge_fraction() const {
  if (!huge_fraction_) huge_fraction_ = buffer_.huge_fraction();
  return *huge_fraction_;
}

int check_pages(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages) {
  const auto census = [&](std::size_t most_pages) {
    const NodeBytes found = Census(range, most_pages).count();
    const Bytes wrong = misplaced(found, nodes, stripe_size(range.size(), nodes, pages));
    return std::pair(found, static_cast<double>(wrong) / static_cast<double>(range.size()));
  };
  // Samples last milliseconds, and a whole census would take longer than they do. So it is taken
  // only when any of a thousand pages looks wrong.
  auto [found, wrong] = census(1024);
  if (wrong > 0) std::tie(found, wrong) = census(SIZE_MAX);
  if (wrong > kTolerance) {
    throw Invalid(
        "{:.0f}% of the buffer was not on its bank (found {}); make sure that nothing else moves "
        "pages (numad, migratepages)",
        100 * wrong, describe(found));
  }
  return std::max_element(found.begin(), found.end(),
                          [](auto a, auto b) { return a.second < b.second; })
      ->first;
}

}  // namespace numagauge::microbench
