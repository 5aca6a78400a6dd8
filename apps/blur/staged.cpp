#include "apps/blur/staged.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace numagauge::blur {
namespace {

constexpr std::size_t kTallestTile = 64;

// About 16 rows, so that the halo adds an eighth, and rows long enough to copy efficiently.
std::size_t tile_width(Bytes tile, Bytes pixel, std::size_t image_width) {
  return std::min<std::size_t>(image_width, std::max<Bytes>(std::bit_floor(tile / 16), 64) / pixel);
}

}  // namespace

StagedBlur::StagedBlur(const Stage& stage, const ImageShape& shape, Bytes stride, Kernel kernel,
                       ChannelMode mode, Bytes tile)
    : data_(stage.data),
      shape_(shape),
      stride_(stride),
      kernel_(kernel),
      pixel_(shape.channels * shape.sample_bytes),
      buffer_bytes_(round_up(tile, 64)),
      tile_width_(tile_width(tile, pixel_, shape.width)),
      tile_stride_((tile_width_ + 2) * pixel_),
      tile_height_(std::min<std::size_t>(tile / tile_stride_ - 2, kTallestTile)),
      staging_(stage.team, mode, 4 * buffer_bytes_) {}

void StagedBlur::start(const Worker& worker, std::size_t array, const Tile& tile,
                       Transfer& transfer) {
  Channels& channels = staging_.channels;
  channels.start(
      channels.for_bank(data_.bank_of(array, tile.rows.begin, worker.cluster), worker.thread),
      transfer);
}

// In the buffer, a tile's first own pixel is the second of the second row.
void StagedBlur::fetch(const Worker& worker, const Tile& tile, std::byte* buffer,
                       Transfer& transfer) {
  const std::size_t first = tile.columns.begin == 0 ? 0 : tile.columns.begin - 1;
  const Bytes bytes = (std::min(tile.columns.end + 1, shape_.width) - first) * pixel_;
  std::byte* to = buffer + (tile.columns.begin == 0 ? pixel_ : 0);
  const auto from = [&](std::size_t y) {
    return data_.unit(kInput, y, worker.cluster) + first * pixel_;
  };
  transfer.blocks = {CopyBlock{from(std::max<std::size_t>(tile.rows.begin, 1) - 1), to, bytes},
                     CopyBlock{from(tile.rows.begin), to + tile_stride_, bytes, tile.rows.size(),
                               stride_, tile_stride_},
                     CopyBlock{from(std::min(tile.rows.end, shape_.height - 1)),
                               to + (tile.rows.size() + 1) * tile_stride_, bytes}};
  start(worker, kInput, tile, transfer);
}

void StagedBlur::work(const Tile& tile, const std::byte* from, std::byte* to) const {
  std::array<const std::byte*, kTallestTile + 2> in{};
  std::array<std::byte*, kTallestTile> out{};
  const std::size_t rows = tile.rows.size();
  for (std::size_t row = 0; row < rows + 2; ++row) in[row] = from + row * tile_stride_ + pixel_;
  for (std::size_t row = 0; row < rows; ++row) out[row] = to + row * tile_width_ * pixel_;
  run_kernel(kernel_, {std::span(in).first(rows + 2), std::span(out).first(rows),
                       tile.columns.size(), shape_.channels, shape_.sample_bytes,
                       tile.columns.begin == 0, tile.columns.end == shape_.width});
}

void StagedBlur::store(const Worker& worker, const Tile& tile, const std::byte* buffer,
                       Transfer& transfer) {
  std::byte* to =
      data_.unit(kOutput, tile.rows.begin, worker.cluster) + tile.columns.begin * pixel_;
  transfer.blocks = {CopyBlock{buffer, to, tile.columns.size() * pixel_, tile.rows.size(),
                               tile_width_ * pixel_, stride_}};
  start(worker, kOutput, tile, transfer);
}

void StagedBlur::run(const Worker& worker, Units rows) {
  const std::size_t across = divide_up(shape_.width, tile_width_);
  const std::size_t down = divide_up(rows.size(), tile_height_);
  const auto tile = [&](std::size_t index) {
    const std::size_t x = index % across * tile_width_;
    return Tile{{x, std::min(x + tile_width_, shape_.width)}, rows.piece(index / across, down)};
  };
  const auto buffer = [&](std::size_t number) {
    return staging_.pads[worker.thread].data() + number * buffer_bytes_;
  };
  std::array<Transfer, 2> loads;
  std::array<Transfer, 2> stores;
  fetch(worker, tile(0), buffer(0), loads[0]);
  for (std::size_t index = 0; index < across * down; ++index) {
    const std::size_t now = index % 2;
    if (index + 1 < across * down) fetch(worker, tile(index + 1), buffer(1 - now), loads[1 - now]);
    loads[now].wait();
    stores[now].wait();
    work(tile(index), buffer(now), buffer(2 + now));
    store(worker, tile(index), buffer(2 + now), stores[now]);
  }
  for (const Transfer& transfer : stores) transfer.wait();
}

}  // namespace numagauge::blur
