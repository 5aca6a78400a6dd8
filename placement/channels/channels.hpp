// A stand-in for the 16-SRP's DMA engine, which no server has. A channel is a shared,
// one-at-a-time path that copies between a bank and a core's scratchpad-sized buffer.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <thread>
#include <vector>

#include "base/waiting.hpp"
#include "placement/pages/buffer.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

// Inline, the caller copies. With an engine a helper thread does, so that double buffering
// overlaps.
enum class ChannelMode { inline_copy, engine };
inline const Names<ChannelMode> kChannelModeNames{"channel mode", {"inline", "engine"}};

// A rectangle of bytes.
struct CopyBlock {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t from_stride = 0;
  std::size_t to_stride = 0;
};

// Linked blocks, as the chip's DMA has them: a tile, and the halo rows that lie in other parts.
struct alignas(kLineGap) Transfer {
  std::array<CopyBlock, 3> blocks{};
  std::atomic<bool> done{true};

  void wait() const {
    wait_until([this] { return done.load(std::memory_order_acquire); });
  }
};

class Channels {
 public:
  // With engines, it owns a pinned thread for each channel. Throws Skipped if they cannot be
  // started, and Error if one cannot be pinned.
  Channels(const Mapping& mapping, const Seating& workers, ChannelMode mode);
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;
  ~Channels();

  // The workers and the engines, which take free CPUs beside their bank while there are any.
  static Seating all_seats(const Mapping& mapping, const Seating& workers, ChannelMode mode);

  int count() const { return static_cast<int>(channels_.size()); }
  // Each bank has channels of its own where there are enough; its users take turns among them.
  int for_bank(int bank, int thread) const;
  // The transfer must live until it is done.
  void start(int channel, Transfer& transfer);

 private:
  struct alignas(kLineGap) Channel {
    SpinLock lock;
    std::vector<Transfer*> waiting;
    std::atomic<std::uint32_t> posted{0};  // changes whenever there is news for the engine
    std::thread engine;
  };

  void start_engines(const Mapping& mapping, std::span<const Seat> seats);
  void serve(Channel& channel);
  void stop_engines() noexcept;

  ChannelMode mode_;
  std::vector<Channel> channels_;
  std::vector<std::vector<int>> channels_of_bank_;
  std::deque<CpuClaim> engine_cpus_;
  std::atomic<bool> closing_{false};
};

// A buffer for each thread, on its cluster's bank.
std::vector<Buffer> make_scratchpads(const Mapping& mapping, const Seating& seats, Bytes size);

}  // namespace numagauge
