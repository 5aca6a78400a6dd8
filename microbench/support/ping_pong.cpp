#include "microbench/support/ping_pong.hpp"

namespace numagauge {
namespace {

// A pause would add to the figure, so it comes only once the wait is far longer than a transfer.
void await(const std::atomic<std::uint32_t>& word, std::uint32_t least, const Team& team) {
  Backoff backoff;
  for (int spins = 0; word.load(std::memory_order_acquire) < least; ++spins) {
    if (spins < 4096) continue;
    if (team.failed()) return;
    backoff.wait();
  }
}

}  // namespace

double line_transfer_ns(Team& team, std::span<std::byte> memory, double seconds) {
  constexpr std::uint32_t kTrips = 64;
  constexpr std::uint32_t kLast = UINT32_MAX;
  const std::uint64_t lines = memory.size() / kLineGap;
  const auto line = [&](std::uint64_t turn) -> auto& {
    return *reinterpret_cast<std::atomic<std::uint32_t>*>(&memory[turn % lines * kLineGap]);
  };
  double latency_ns = 0;
  const auto volley = [&](int thread) {
    Stopwatch watch;
    for (std::uint32_t turn = 0, count = 0;; ++turn) {
      // The first turn only brings the two threads together.
      if (turn == 1) watch = {};
      if (thread == 0 && turn > 1 && watch.seconds() >= seconds) {
        latency_ns = watch.seconds() * 1e9 / (2.0 * kTrips * (turn - 1));
        line(turn) = kLast;
        return;
      }
      for (std::uint32_t trip = 0; trip < kTrips; ++trip, count += 2) {
        if (thread == 0) line(turn).store(count + 1, std::memory_order_release);
        await(line(turn), count + (thread == 0 ? 2 : 1), team);
        if (thread == 0) continue;
        if (line(turn).load(std::memory_order_relaxed) == kLast || team.failed()) return;
        line(turn).store(count + 2, std::memory_order_release);
      }
    }
  };
  team.run(volley);
  return latency_ns;
}

}  // namespace numagauge
