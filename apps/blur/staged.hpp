// The blur as the 16-SRP runs it: tiles come into the scratchpad through a channel chosen by their
// bank, and leave the same way, while the kernel works on the other pair of buffers.
#pragma once

#include "apps/blur/kernels.hpp"
#include "apps/fetch.hpp"

namespace numagauge::blur {

inline constexpr std::size_t kInput = 0;
inline constexpr std::size_t kOutput = 1;

class StagedBlur {
 public:
  // A tile, with its halo, takes at most `tile` bytes; a scratchpad holds four.
  StagedBlur(const Stage& stage, const ImageShape& shape, Bytes stride, Kernel kernel,
             ChannelMode mode, Bytes tile);

  void run(const Worker& worker, Units rows);

 private:
  struct Tile {
    Units columns;
    Units rows;
  };

  void fetch(const Worker& worker, const Tile& tile, std::byte* buffer, Transfer& transfer);
  void work(const Tile& tile, const std::byte* from, std::byte* to) const;
  void store(const Worker& worker, const Tile& tile, const std::byte* buffer, Transfer& transfer);
  void start(const Worker& worker, std::size_t array, const Tile& tile, Transfer& transfer);

  const Data& data_;
  ImageShape shape_;
  Bytes stride_;
  Kernel kernel_;
  Bytes pixel_;
  Bytes buffer_bytes_;
  std::size_t tile_width_;
  Bytes tile_stride_;
  std::size_t tile_height_;
  Staging staging_;
};

}  // namespace numagauge::blur
