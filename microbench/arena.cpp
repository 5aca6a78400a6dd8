#include "microbench/arena.hpp"

#include <fmt/ranges.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/stop.hpp"
#include "placement/room.hpp"

namespace numagauge::microbench {
namespace {

std::optional<std::string> refusal_of(const Machine& machine, const Site& site) {
  Demand demand;
  add_demand(demand, site.nodes, round_up(site.size, page_size(site.pages)));
  return Room::of(machine).refusal(demand);
}

}  // namespace

Arena::Arena(const Machine& machine, const Site& site)
    : site_(site), buffer_(site.size, site.pages) {
  if (const auto refusal = refusal_of(machine, site))
    throw Skipped("{}; free some memory or choose a smaller --size", *refusal);
  steer(buffer_.bytes(), site.nodes, site.pages);
  for (Bytes offset = 0; offset < buffer_.size(); offset += 64 * kMiB) {
    check_stop();
    touch(buffer_.bytes().subspan(offset, std::min(64 * kMiB, buffer_.size() - offset)));
  }
  hold(buffer_.bytes(), site.nodes);
}

std::shared_ptr<Arena> Arena::kept(Trial& trial, const Machine& machine, const std::string& use,
                                   const Site& site, const std::function<void(Arena&)>& fill) {
  const std::string key =
      fmt::format("{} {} {} {}", use, site.nodes, site.size, kPageKindNames(site.pages));
  return trial.keep<Arena>(key, [&] {
    // The rivals' arenas are only kept to save time.
    if (refusal_of(machine, site)) trial.forget_kept();
    auto arena = std::make_shared<Arena>(machine, site);
    fill(*arena);
    return arena;
  });
}

double Arena::huge_fraction() const {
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

int current_node() {
  unsigned node = 0;
  syscall(SYS_getcpu, nullptr, &node, nullptr);
  return static_cast<int>(node);
}

}  // namespace numagauge::microbench
