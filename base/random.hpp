// Seeded randomness that is the same with every compiler, unlike the standard distributions.
#pragma once

#include <cstdint>
#include <utility>

namespace numagauge {

// SplitMix64's finaliser: neighbouring inputs give unrelated outputs.
constexpr std::uint64_t mix(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// One thread's generator. The same seed always gives the same sequence.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

  std::uint64_t next() {
    const std::uint64_t value = mix(state_);
    ++state_;
    return value;
  }
  // From 0 to `limit` - 1. The limit must not be 0.
  std::uint64_t below(std::uint64_t limit) { return next() % limit; }
  // From 0 up to 1, made of the 53 bits that a double can hold.
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  // The Fisher-Yates shuffle.
  template <typename Sequence>
  void shuffle(Sequence& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace numagauge
