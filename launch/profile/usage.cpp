#include "launch/profile/usage.hpp"

#include <algorithm>
#include <tuple>

namespace numagauge::profiling {
namespace {

// A block is private if one thread has this share of its uses.
constexpr double kPrivateShare = 0.9;
// Pages have one user each if two uses of a page agree in their thread halfway between chance and
// always. The pages at the borders of a stencil's parts then do not make an array shared.
constexpr double kLeastAgreement = 0.5;
// Unless this share of the uses met their page twice, neighbouring pages are compared instead.
constexpr double kLeastRepeatedShare = 0.3;
// Each thread's middle four fifths add up to 0.8 of the array if they do not overlap.
constexpr double kMostCoverOfBlocks = 1.2;
// A few uses by other threads than the main one are no parallel work yet.
constexpr std::size_t kLeastParallelUses = 16;

using UsesByThread = std::map<int, double>;

double share_of(double part, std::size_t whole) { return part / static_cast<double>(whole); }

Touches parallel_uses(const Touches& uses, const std::set<std::uint32_t>& parallel_rounds) {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  std::size_t by_others = 0;
  for (const Touch& use : uses) {
    if (use.thread == 0) continue;
    first = std::min(first, use.number);
    last = std::max(last, use.number);
    ++by_others;
  }
  if (by_others < kLeastParallelUses) return uses;
  Touches kept = uses;
  std::erase_if(kept, [&](const Touch& use) {
    return use.number < first || use.number > last || !parallel_rounds.contains(use.round);
  });
  return kept;
}

// How often two uses have the same thread, beside how often they would by chance.
struct Agreement {
  void add(double agrees, double chance) {
    ++count;
    beyond_chance += agrees - chance;
    room += 1 - chance;
  }
  bool is_high() const { return beyond_chance >= kLeastAgreement * room; }

  std::size_t count = 0;
  double beyond_chance = 0;
  double room = 0;
};

struct PatternEvidence {
  std::size_t uses = 0;
  double by_main_users = 0;  // by the thread that uses its block most
  Agreement on_one_page;
  Agreement on_neighbours;
};

// A thread that comes back to a page within a round is no second witness, and the library counts
// such returns only for threads that have several sampled pages. The result is in address order.
Touches without_returns(Touches uses) {
  const auto visit_of = [](const Touch& use) {
    return std::tuple(use.block, use.address / kSmallPage, use.round, use.thread);
  };
  std::ranges::sort(uses, {}, visit_of);
  uses.erase(std::ranges::unique(uses, {}, visit_of).begin(), uses.end());
  return uses;
}

// The uses are in address order.
void add_block(const Touches& uses, PatternEvidence& evidence) {
  if (uses.size() < 2) return;

  UsesByThread in_block;
  std::map<Address, UsesByThread> on_page;
  for (const Touch& use : uses) {
    ++in_block[use.thread];
    ++on_page[use.address / kSmallPage][use.thread];
  }
  double chance = 0;
  for (const auto& [thread, count] : in_block)
    chance += share_of(count, uses.size()) * share_of(count - 1, uses.size() - 1);
  evidence.uses += uses.size();
  evidence.by_main_users +=
      std::ranges::max_element(in_block, {}, &UsesByThread::value_type::second)->second;

  for (std::size_t index = 0; index < uses.size(); ++index) {
    const Touch& use = uses[index];
    if (index > 0) evidence.on_neighbours.add(use.thread == uses[index - 1].thread ? 1 : 0, chance);
    const UsesByThread& users = on_page.at(use.address / kSmallPage);
    double others = -1;
    for (const auto& [thread, count] : users) others += count;
    if (others > 0) evidence.on_one_page.add((users.at(use.thread) - 1) / others, chance);
  }
}

// Each block is judged apart, so that a scratch array for each thread comes out as private.
Pattern pattern_of(const Touches& uses) {
  if (uses.empty()) return Pattern::unused;
  std::map<std::uint32_t, Touches> by_block;
  for (const Touch& use : uses) by_block[use.block].push_back(use);
  PatternEvidence evidence;
  for (const auto& [block, its_uses] : by_block) add_block(its_uses, evidence);
  const auto count = static_cast<double>(evidence.uses);
  if (evidence.by_main_users >= kPrivateShare * count) return Pattern::one_user;
  const bool has_repeats =
      static_cast<double>(evidence.on_one_page.count) >= kLeastRepeatedShare * count;
  const Agreement& agreement = has_repeats ? evidence.on_one_page : evidence.on_neighbours;
  return agreement.is_high() ? Pattern::partitioned : Pattern::shared;
}

std::vector<Part> parts_of(const Touches& uses) {
  constexpr std::size_t kTenth = 10;
  std::map<int, std::vector<double>> positions;
  for (const Touch& use : uses) positions[use.thread].push_back(position_of(use));
  std::vector<Part> parts;
  for (auto& [thread, own] : positions) {
    std::ranges::sort(own);
    const std::size_t outliers = own.size() / kTenth;
    parts.push_back({thread, own[outliers], own[own.size() - 1 - outliers], own.size()});
  }
  return parts;
}

}  // namespace

double position_of(const Touch& touch) {
  return share_of(static_cast<double>(touch.offset), touch.block_size);
}

std::set<std::uint32_t> parallel_rounds_of(const Recording& recording) {
  std::set<std::uint32_t> rounds;
  for (const Touch& use : recording.uses) {
    if (use.thread != 0) rounds.insert(use.round);
  }
  return rounds;
}

Usage usage_of(const Touches& uses, const std::set<std::uint32_t>& parallel_rounds) {
  Usage usage{.uses = parallel_uses(uses, parallel_rounds)};
  usage.serial_uses = uses.size() - usage.uses.size();
  usage.is_written = std::ranges::any_of(usage.uses, &Touch::is_write);
  usage.uses = without_returns(usage.uses);
  std::set<std::uint32_t> rounds;
  for (const Touch& use : usage.uses) rounds.insert(use.round);
  usage.rounds = rounds.size();
  usage.pattern = pattern_of(usage.uses);
  usage.parts = parts_of(usage.uses);
  double cover = 0;
  for (const Part& part : usage.parts) cover += part.end - part.begin;
  usage.is_in_blocks = usage.pattern == Pattern::partitioned && cover <= kMostCoverOfBlocks;
  return usage;
}

}  // namespace numagauge::profiling
