// Writes this process's ledger. Everything here is safe in a signal handler.
#pragma once

#include <string_view>

#include "launch/preload/next_touch/obstacle.hpp"
#include "launch/preload/profile/ledger.hpp"

namespace numagauge::preload {

// At start-up, while the environment is still the one that `profile` has set.
void find_ledger_file();
// Claims a ledger, so that processes without large data take none. The caller holds the blocks'
// lock. False if there is none to be had.
bool open_ledger();
// For the child of a fork that has recorded nothing yet.
void forget_ledger();
// Null until one is open.
ledger::Ledger* own_ledger();

// These need an open ledger.
//
// Completes the touch with the calling thread's instruction, and returns where it is kept, if it
// is.
ledger::Touch* record_touch(ledger::Touch touch, bool is_first);
// This one needs the blocks' lock.
void record_modules();
void record_obstacle(Obstacle obstacle);

// Scatters the bits, so that neighbouring numbers give unrelated ones. This is SplitMix64's finish.
constexpr std::uint64_t scatter(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// Adds to a string that ends with a 0, as far as there is room.
template <std::size_t size>
void append_text(std::array<char, size>& text, std::string_view more) {
  const std::size_t length = std::string_view(text.data()).size();
  text[length + more.copy(&text[length], size - 1 - length)] = '\0';
}

}  // namespace numagauge::preload
