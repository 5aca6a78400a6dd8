#include "results/analysis/warnings.hpp"

#include <map>

namespace numagauge {
namespace {

// One or two spoilt samples of nine move the median to a sound neighbour and no further. A spoilt
// stint is a third of the samples, and must show.
constexpr double kLeastWarnedShare = 0.25;
// An interval whose ends are further apart than this factor cannot tell local memory from remote.
// Lowering it would make quiet virtual machines warn.
constexpr double kWidestReadableInterval = 2;

}  // namespace

Warnings lasting_warnings(const std::vector<const Repetition*>& repetitions) {
  std::map<Warning, int> counts;
  int timed = 0;
  for (const Repetition* repetition : repetitions) {
    if (repetition->counted) continue;
    ++timed;
    for (const Warning warning : repetition->warnings) ++counts[warning];
  }
  Warnings lasting;
  for (const auto& [warning, count] : counts) {
    if (count >= kLeastWarnedShare * timed) lasting.insert(warning);
  }
  return lasting;
}

bool is_too_wide_to_read(const Estimate& level) {
  return level.interval && level.interval->high > kWidestReadableInterval * level.interval->low;
}

Warnings warnings_of(const Cases& cases) {
  Warnings all;
  for (const CaseSummary* result : cases)
    all.insert(result->warnings.begin(), result->warnings.end());
  return all;
}

Cases cases_with(Warning warning, const Cases& cases) {
  Cases warned;
  for (const CaseSummary* result : cases) {
    if (result->warnings.contains(warning)) warned.push_back(result);
  }
  return warned;
}

std::string warning_words(const Warnings& warnings, std::string_view separator) {
  std::vector<std::string> words;
  for (const Warning warning : warnings) words.push_back(kWarningNames(warning));
  return join(words, separator);
}

std::string_view explain_warning(Warning warning) {
  switch (warning) {
    case Warning::disturbed:
      return "a thread lost its CPU, or other work used the memory system; run on an idle machine, "
             "or in an exclusive job";
    case Warning::throttled:
      return "a CPU quota held the threads back; lift the quota, or use fewer threads";
    case Warning::noisy:
      return "the interval is too wide to read; run on a quieter machine, or raise --repetitions";
    case Warning::small_pages:
      return "huge pages were asked for and not given; free or compact the node's memory, or use "
             "--pages base";
    case Warning::partly_cached:
      return "the working set is under memory-sized, so caches served some of it; use a larger "
             "size for a figure of memory";
    case Warning::memory_side_cache:
      return "a cache in front of the memory may have served the loads; use a larger size for a "
             "figure of the memory behind it";
    case Warning::mixed_cores:
      return "the threads ran on cores of different kinds; keep the run to one kind with taskset";
    case Warning::cannot_steal:
      return "the queues were too short for stealing to even out the work; use more items, or a "
             "smaller --protected-length";
    case Warning::files_not_placed:
      return "a file or shared memory that the program maps stayed where it was; end other "
             "processes that map it, and for first-touch keep it on a disk, not on tmpfs";
  }
  throw Error("warning {} has no explanation", static_cast<int>(warning));
}

}  // namespace numagauge
