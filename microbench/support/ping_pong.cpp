#include "microbench/support/ping_pong.hpp"

#include "base/clock.hpp"

namespace numagauge {
namespace {

using Ball = std::atomic<std::uint32_t>;

// The server reads the clock between turns, and this many round trips make that negligible.
constexpr std::uint32_t kTripsPerTurn = 64;
constexpr std::uint32_t kGameOver = UINT32_MAX;
// A pause would add to the figure, so it comes only once the wait is far longer than a transfer.
constexpr int kBusyPolls = 4096;

// The server writes odd numbers, and the other thread answers each with the next even one.
class PingPong {
 public:
  PingPong(const Team& team, std::span<std::byte> memory) : team_(team), memory_(memory) {}

  // Returns half of a round trip, in nanoseconds.
  double serve(double seconds) const {
    // The first turn only brings the two threads together.
    serve_turn(0);
    const Stopwatch watch;
    std::uint32_t turns = 0;
    do {
      ++turns;
      serve_turn(turns);
    } while (watch.seconds() < seconds);
    const double latency_ns = watch.seconds() * 1e9 / (2.0 * kTripsPerTurn * turns);
    ball_of(turns + 1) = kGameOver;
    return latency_ns;
  }

  void answer() const {
    for (std::uint32_t turn = 0;; ++turn) {
      Ball& ball = ball_of(turn);
      for (std::uint32_t trip = 0; trip < kTripsPerTurn; ++trip) {
        const std::uint32_t served = serve_number(turn, trip);
        wait_for(ball, served);
        if (ball.load(std::memory_order_relaxed) == kGameOver || team_.failed()) return;
        ball.store(served + 1, std::memory_order_release);
      }
    }
  }

 private:
  static std::uint32_t serve_number(std::uint32_t turn, std::uint32_t trip) {
    return 2 * (turn * kTripsPerTurn + trip) + 1;
  }

  Ball& ball_of(std::uint32_t turn) const {
    const std::size_t lines = memory_.size() / kLineGap;
    return *reinterpret_cast<Ball*>(&memory_[turn % lines * kLineGap]);
  }

  void serve_turn(std::uint32_t turn) const {
    Ball& ball = ball_of(turn);
    for (std::uint32_t trip = 0; trip < kTripsPerTurn; ++trip) {
      const std::uint32_t served = serve_number(turn, trip);
      ball.store(served, std::memory_order_release);
      wait_for(ball, served + 1);
    }
  }

  void wait_for(const Ball& ball, std::uint32_t least) const {
    const auto has_come = [&] { return ball.load(std::memory_order_acquire) >= least; };
    for (int poll = 0; poll < kBusyPolls; ++poll) {
      if (has_come()) return;
    }
    wait_until([&] { return has_come() || team_.failed(); });
  }

  const Team& team_;
  std::span<std::byte> memory_;
};

}  // namespace

double line_transfer_ns(Team& team, std::span<std::byte> memory, double seconds) {
  const PingPong game(team, memory);
  double latency_ns = 0;
  team.run([&](int thread) {
    if (thread == 0) {
      latency_ns = game.serve(seconds);
    } else {
      game.answer();
    }
  });
  return latency_ns;
}

}  // namespace numagauge
