#include "apps/blur/staged.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace numagauge::blur {
namespace {

constexpr Bytes kCacheLine = 64;
// At this height the halo adds an eighth, and the rows are still long enough to copy efficiently.
constexpr std::size_t kUsualTileHeight = 16;
// It bounds the arrays of row addresses. Only the tiles of a narrow image reach it.
constexpr std::size_t kTallestTile = 64;

std::size_t tile_width(Bytes tile_bytes, Bytes pixel_bytes, std::size_t image_width) {
  const Bytes row_bytes = std::max(std::bit_floor(tile_bytes / kUsualTileHeight), kCacheLine);
  return std::min<std::size_t>(image_width, row_bytes / pixel_bytes);
}

}  // namespace

StagedBlur::StagedBlur(const Stage& stage, const Picture& picture, Kernel kernel, ChannelMode mode,
                       Bytes tile_bytes)
    : data_(stage.data),
      picture_(picture),
      shape_(picture.shape()),
      image_stride_(picture.stride()),
      kernel_(kernel),
      pixel_bytes_(shape_.channels * shape_.sample_bytes),
      buffer_bytes_(round_up(tile_bytes, kCacheLine)),
      tile_width_(tile_width(tile_bytes, pixel_bytes_, shape_.width)),
      input_stride_((tile_width_ + 2) * pixel_bytes_),
      output_stride_(tile_width_ * pixel_bytes_),
      tile_height_(std::min<std::size_t>(tile_bytes / input_stride_ - 2, kTallestTile)),
      staging_(stage.team, mode, kTilesPerScratchpad * buffer_bytes_) {}

void StagedBlur::start_transfer(const Worker& worker, std::size_t array, const Tile& tile,
                                Transfer& transfer) {
  const int bank = data_.bank_of(array, tile.rows.begin, worker.cluster);
  const int channel = staging_.channels.for_bank(bank, worker.thread);
  staging_.channels.start(channel, transfer);
}

// In the buffer, a tile's first own pixel is the second of the second row.
void StagedBlur::start_load(const Worker& worker, const Tile& tile, std::byte* buffer,
                            Transfer& transfer) {
  const bool at_left_edge = tile.columns.begin == 0;
  const std::size_t first_column = at_left_edge ? 0 : tile.columns.begin - 1;
  const std::size_t end_column = std::min(tile.columns.end + 1, shape_.width);
  const Bytes row_bytes = (end_column - first_column) * pixel_bytes_;
  const auto source = [&](std::ptrdiff_t y) {
    const std::byte* row = data_.unit(ImagePasses::kInput, picture_.nearest_row(y), worker.cluster);
    return row + first_column * pixel_bytes_;
  };
  std::byte* to = at_left_edge ? buffer + pixel_bytes_ : buffer;
  const auto top = static_cast<std::ptrdiff_t>(tile.rows.begin);
  const auto bottom = static_cast<std::ptrdiff_t>(tile.rows.end);

  // The halo rows are blocks of their own, because they may lie in another part.
  const CopyBlock above{.from = source(top - 1), .to = to, .row_bytes = row_bytes};
  const CopyBlock own{.from = source(top),
                      .to = to + input_stride_,
                      .row_bytes = row_bytes,
                      .rows = tile.rows.size(),
                      .from_stride = image_stride_,
                      .to_stride = input_stride_};
  const CopyBlock below{.from = source(bottom),
                        .to = to + (tile.rows.size() + 1) * input_stride_,
                        .row_bytes = row_bytes};
  transfer.blocks = {above, own, below};
  start_transfer(worker, ImagePasses::kInput, tile, transfer);
}

void StagedBlur::blur_tile(const Tile& tile, const std::byte* from, std::byte* to) const {
  std::array<const std::byte*, kTallestTile + 2> in{};
  std::array<std::byte*, kTallestTile> out{};
  const std::size_t rows = tile.rows.size();
  for (std::size_t row = 0; row < rows + 2; ++row)
    in[row] = from + row * input_stride_ + pixel_bytes_;
  for (std::size_t row = 0; row < rows; ++row) out[row] = to + row * output_stride_;
  run_kernel(kernel_, {.in = std::span(in).first(rows + 2),
                       .out = std::span(out).first(rows),
                       .width = tile.columns.size(),
                       .channels = shape_.channels,
                       .sample_bytes = shape_.sample_bytes,
                       .left_edge = tile.columns.begin == 0,
                       .right_edge = tile.columns.end == shape_.width});
}

void StagedBlur::start_store(const Worker& worker, const Tile& tile, const std::byte* buffer,
                             Transfer& transfer) {
  std::byte* first_row = data_.unit(ImagePasses::kOutput, tile.rows.begin, worker.cluster);
  transfer.blocks = {CopyBlock{.from = buffer,
                               .to = first_row + tile.columns.begin * pixel_bytes_,
                               .row_bytes = tile.columns.size() * pixel_bytes_,
                               .rows = tile.rows.size(),
                               .from_stride = output_stride_,
                               .to_stride = image_stride_}};
  start_transfer(worker, ImagePasses::kOutput, tile, transfer);
}

void StagedBlur::run(const Worker& worker, Units rows) {
  const std::size_t tiles_across = divide_up(shape_.width, tile_width_);
  const std::size_t tiles_down = divide_up(rows.size(), tile_height_);
  const std::size_t tiles = tiles_across * tiles_down;
  const auto tile = [&](std::size_t index) {
    const std::size_t x = index % tiles_across * tile_width_;
    return Tile{.columns = {x, std::min(x + tile_width_, shape_.width)},
                .rows = rows.piece(index / tiles_across, tiles_down)};
  };

  std::byte* scratchpad = staging_.scratchpads[worker.thread].data();
  const std::array inputs{scratchpad, scratchpad + buffer_bytes_};
  const std::array outputs{scratchpad + 2 * buffer_bytes_, scratchpad + 3 * buffer_bytes_};
  std::array<Transfer, 2> loads;
  std::array<Transfer, 2> stores;
  start_load(worker, tile(0), inputs[0], loads[0]);
  for (std::size_t index = 0; index < tiles; ++index) {
    const std::size_t now = index % 2;
    const std::size_t next = 1 - now;
    if (index + 1 < tiles) start_load(worker, tile(index + 1), inputs[next], loads[next]);
    loads[now].wait();
    stores[now].wait();
    blur_tile(tile(index), inputs[now], outputs[now]);
    start_store(worker, tile(index), outputs[now], stores[now]);
  }
  for (const Transfer& transfer : stores) transfer.wait();
}

}  // namespace numagauge::blur
