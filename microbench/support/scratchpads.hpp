// Where the probes that imitate the 16-SRP's transfers copy to.
#pragma once

#include <vector>

#include "microbench/support/streams.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge::microbench {

// Room for one transfer for each thread, on its cluster's bank.
class Scratchpads {
 public:
  Scratchpads(const Mapping& mapping, const Seating& seats, Bytes transfer)
      : buffers_(make_scratchpads(mapping, seats, transfer + kSkew)) {}

  std::byte* of(std::size_t thread) const { return buffers_[thread].data() + kSkew; }

 private:
  // If source and target lie at nearly the same offset in their pages, glibc's memcpy runs
  // backwards, and the traffic is no longer one ascending stream. No slice starts at this offset.
  static constexpr Bytes kSkew = 2 * kKiB + kStreamGrain / 2;

  std::vector<Buffer> buffers_;
};

// Throws Invalid unless the scratchpad starts and ends like the run.
inline void check_transfer(const std::byte* scratchpad, const Run& run) {
  constexpr Bytes kWord = sizeof(std::uint64_t);
  const auto* words = reinterpret_cast<const std::uint64_t*>(scratchpad);
  const Bytes last = run.bytes - kWord;
  if (words[0] != stream_word(run.origin) || words[last / kWord] != stream_word(run.origin + last))
    wrong_data();
}

}  // namespace numagauge::microbench
