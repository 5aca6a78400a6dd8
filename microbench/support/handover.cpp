#include "microbench/support/handover.hpp"

#include "base/clock.hpp"
#include "microbench/support/chain.hpp"
#include "microbench/support/eviction.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::uint64_t kNoMoreTurns = UINT64_MAX;

// Turns are numbered on from the buffer's position, so no turn finds its number in a line already.
class Handover {
 public:
  Handover(const Team& team, ProbeBuffer& linked, LineState state)
      : team_(team),
        buffer_(linked),
        chain_(linked.bytes(), team.mapping().machine().line_size),
        state_(state) {}

  double read(double seconds) {
    // The first turn only brings the two threads together, and fills the TLB.
    read_one_turn();
    double timed = 0;
    std::uint64_t loads = 0;
    const Stopwatch watch;
    do {
      timed += read_one_turn();
      loads += chain_.loads_per_lap();
    } while (watch.seconds() < seconds);
    wanted_ = kNoMoreTurns;
    return timed * 1e9 / static_cast<double>(loads);
  }

  // It spins between turns, since a core that slept might empty its cache.
  void write() {
    while (true) {
      wait_until([this] { return wanted_ != held_ || team_.failed(); });
      const std::uint64_t turn = wanted_;
      if (turn == kNoMoreTurns || team_.failed()) return;
      take_lap(turn);
      held_ = turn;
    }
  }

 private:
  Bytes start_of(std::uint64_t turn) const {
    return chain_.offset_after(turn * chain_.loads_per_lap());
  }

  // A line's first word is its link, and the second is free.
  volatile std::uint64_t& mark_at(Bytes offset) const {
    return reinterpret_cast<volatile std::uint64_t*>(&buffer_.bytes()[offset])[1];
  }

  // After the eviction, no cache but this core's holds any of the lap's lines.
  void take_lap(std::uint64_t turn) const {
    Bytes offset = start_of(turn);
    evict(buffer_.bytes());
    for (std::uint64_t load = 0; load < chain_.loads_per_lap(); ++load) {
      if (state_ == LineState::modified) mark_at(offset) = turn;
      offset = chain_.walk(offset, 1);
    }
  }

  double read_one_turn() {
    ++buffer_.position;
    const std::uint64_t turn = buffer_.position;
    const Bytes start = start_of(turn);
    wanted_ = turn;
    wait_until([&] { return held_ == turn || team_.failed(); });
    const Stopwatch watch;
    const Bytes end = chain_.walk(start, chain_.loads_per_lap());
    const double seconds = watch.seconds();
    if (end != start_of(turn + 1)) throw WrongOutput("the chase left its cycle");
    check_marks(start, turn);
    return seconds;
  }

  void check_marks(Bytes offset, std::uint64_t turn) const {
    for (std::uint64_t load = 0; load < chain_.loads_per_lap(); ++load) {
      const bool was_modified = mark_at(offset) == turn;
      if (was_modified != (state_ == LineState::modified))
        throw WrongOutput("a line did not hold what the other core had left in it");
      offset = chain_.walk(offset, 1);
    }
  }

  const Team& team_;
  ProbeBuffer& buffer_;
  Chain chain_;
  LineState state_;
  alignas(kLineGap) std::atomic<std::uint64_t> wanted_{0};
  alignas(kLineGap) std::atomic<std::uint64_t> held_{0};
};

}  // namespace

double handover_ns(Team& team, ProbeBuffer& linked, LineState state, double seconds) {
  Handover handover(team, linked, state);
  double latency_ns = 0;
  team.run([&](int thread) {
    if (thread == 0) {
      latency_ns = handover.read(seconds);
    } else {
      handover.write();
    }
  });
  return latency_ns;
}

}  // namespace numagauge::microbench
