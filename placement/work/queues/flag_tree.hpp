// A row of flags, in which a raised one is found, or found to be missing, in a few reads.
//
// A word holds eight flags, and each level above has a bit for every word that is not zero. So at
// most eight threads or subtrees write to any one cache line, however long the row.
//
// Memory order: all is relaxed, because flags are hints. Toggles commute, so the order in which two
// of them reach a word does not matter, and the tree is exact whenever none is under way.
#pragma once

#include <optional>
#include <vector>

#include "placement/work/support/shared.hpp"

namespace numagauge {

class FlagTree {
 public:
  // All flags are down until `restore` gives them these values.
  explicit FlagTree(const std::vector<bool>& initial);

  // Restores the words that fall to this flag. Once every flag's have been, the tree is as at
  // first.
  void restore(std::size_t flag);
  // The caller must know that the flag's meaning has changed, since nothing here checks.
  void toggle(std::size_t flag);

  bool any_raised() const {
    return levels_.back().front().bits.load(std::memory_order_relaxed) != 0;
  }
  // A raised flag, from the smallest subtree around `flag` that has one.
  std::optional<std::size_t> find_near(std::size_t flag) const;
  template <typename Action>
  void for_each_raised(const Action& action) const {
    for_each_below(levels_.size() - 1, 0, action);
  }

 private:
  static constexpr std::size_t kFanIn = 8;
  struct alignas(kLineGap) Word {
    Shared<unsigned> bits;
    unsigned initial = 0;
  };

  static unsigned bit_of(std::size_t index) { return 1U << (index % kFanIn); }
  std::optional<std::size_t> find_below(std::size_t level, std::size_t word,
                                        std::size_t turn) const;

  template <typename Action>
  void for_each_below(std::size_t level, std::size_t word, const Action& action) const {
    const unsigned bits = levels_[level][word].bits.load(std::memory_order_relaxed);
    if (bits == 0) return;
    for (std::size_t child = word * kFanIn; child < (word + 1) * kFanIn; ++child) {
      if ((bits & bit_of(child)) == 0) continue;
      if (level == 0) {
        action(child);
      } else {
        for_each_below(level - 1, child, action);
      }
    }
  }

  std::vector<std::vector<Word>> levels_;  // from the flags up to the one word at the root
};

}  // namespace numagauge
