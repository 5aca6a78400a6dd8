// The blur as the 16-SRP runs it: tiles come into the scratchpad through a channel chosen by their
// bank, and leave the same way, while the kernel works on the other pair of buffers.
#pragma once

#include "apps/blur/kernels.hpp"
#include "apps/image_problem.hpp"
#include "apps/picture.hpp"
#include "apps/staging.hpp"

namespace numagauge::blur {

// Two for input and two for output.
inline constexpr std::size_t kTilesPerScratchpad = 4;

class StagedBlur {
 public:
  // A tile with its halo takes at most `tile_bytes`. The picture must outlive this object.
  StagedBlur(const Stage& stage, const Picture& picture, Kernel kernel, ChannelMode mode,
             Bytes tile_bytes);

  void run(const Worker& worker, Units rows);

 private:
  struct Tile {
    Units columns;
    Units rows;
  };

  void start_load(const Worker& worker, const Tile& tile, std::byte* buffer, Transfer& transfer);
  void blur_tile(const Tile& tile, const std::byte* from, std::byte* to) const;
  void start_store(const Worker& worker, const Tile& tile, const std::byte* buffer,
                   Transfer& transfer);
  void start_transfer(const Worker& worker, std::size_t array, const Tile& tile,
                      Transfer& transfer);

  const Data& data_;
  const Picture& picture_;
  ImageShape shape_;
  Bytes image_stride_;
  Kernel kernel_;
  Bytes pixel_bytes_;
  Bytes buffer_bytes_;
  std::size_t tile_width_;
  Bytes input_stride_;  // of a tile in the scratchpad, with a pixel of halo on either side
  Bytes output_stride_;
  std::size_t tile_height_;
  Staging staging_;
};

}  // namespace numagauge::blur
