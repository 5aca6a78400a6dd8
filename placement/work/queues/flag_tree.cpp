#include "placement/work/queues/flag_tree.hpp"

#include "base/text.hpp"

namespace numagauge {

FlagTree::FlagTree(const std::vector<bool>& initial) {
  std::vector<bool> below = initial;
  do {
    std::vector<Word>& words = levels_.emplace_back(divide_up(below.size(), kFanIn));
    for (std::size_t index = 0; index < below.size(); ++index) {
      if (below[index]) words[index / kFanIn].initial |= bit_of(index);
    }
    below.clear();
    for (const Word& word : words) below.push_back(word.initial != 0);
  } while (below.size() > 1);
}

// Each word falls to the first flag below it.
void FlagTree::restore(std::size_t flag) {
  std::size_t index = flag;
  for (std::vector<Word>& words : levels_) {
    if (index % kFanIn != 0) return;
    index /= kFanIn;
    words[index].bits.store(words[index].initial, std::memory_order_relaxed);
  }
}

void FlagTree::toggle(std::size_t flag) {
  std::size_t index = flag;
  for (std::vector<Word>& words : levels_) {
    const unsigned bit = bit_of(index);
    index /= kFanIn;
    const unsigned before = words[index].bits.fetch_xor(bit, std::memory_order_relaxed);
    const bool others_are_raised = (before & ~bit) != 0;
    if (others_are_raised) return;
  }
}

std::optional<std::size_t> FlagTree::find_near(std::size_t flag) const {
  std::size_t word = flag;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    word /= kFanIn;
    if (const auto found = find_below(level, word, flag)) return found;
  }
  return std::nullopt;
}

// Searchers start at different children, by `turn`, so that they do not all find the same flag.
std::optional<std::size_t> FlagTree::find_below(std::size_t level, std::size_t word,
                                                std::size_t turn) const {
  const unsigned bits = levels_[level][word].bits.load(std::memory_order_relaxed);
  if (bits == 0) return std::nullopt;
  for (std::size_t step = 0; step < kFanIn; ++step) {
    const std::size_t child = word * kFanIn + (turn + step) % kFanIn;
    if ((bits & bit_of(child)) == 0) continue;
    if (level == 0) return child;
    if (const auto found = find_below(level - 1, child, turn)) return found;
  }
  return std::nullopt;
}

}  // namespace numagauge
