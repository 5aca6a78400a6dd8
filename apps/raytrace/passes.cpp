#include "apps/raytrace/passes.hpp"

#include <algorithm>
#include <cstring>

namespace numagauge::raytrace {
namespace {

constexpr std::size_t kTiles = 0;

class RenderPasses : public Passes {
 public:
  RenderPasses(const Stage& stage, const ImageProblem& problem)
      : Passes(stage), problem_(problem), image_(problem.shape()) {}

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units tiles) {
      for (std::size_t tile = tiles.begin; tile < tiles.end; ++tile)
        render_tile(tile, stage().data.unit(kTiles, tile, worker.cluster));
    });
  }

  void verify(Trial& /*trial*/) override {
    std::vector<std::byte> row(tiles_across(image_) * kTileRowBytes);
    const auto rows = [&](std::size_t y) {
      assemble_row(y, row.data());
      return row.data();
    };
    for (std::size_t y = 0; y < image_.height; ++y) problem_.reference().check(y, rows(y));
    problem_.write_output(rows);
  }

 private:
  void render_tile(std::size_t tile, std::byte* out) const {
    const std::size_t left = tile % tiles_across(image_) * kTileSide;
    const std::size_t top = tile / tiles_across(image_) * kTileSide;
    const Units columns{left, std::min(left + kTileSide, image_.width)};
    const std::size_t bottom = std::min(top + kTileSide, image_.height);
    for (std::size_t y = top; y < bottom; ++y)
      render_pixels(image_, y, columns, out + (y - top) * kTileRowBytes);
  }

  void assemble_row(std::size_t y, std::byte* row) const {
    const std::size_t first_tile = y / kTileSide * tiles_across(image_);
    for (std::size_t column = 0; column < tiles_across(image_); ++column) {
      const std::byte* tile = stage().data.unit(kTiles, first_tile + column, 0);
      std::memcpy(row + column * kTileRowBytes, tile + y % kTileSide * kTileRowBytes,
                  kTileRowBytes);
    }
  }

  const ImageProblem& problem_;
  ImageShape image_;
};

}  // namespace

std::unique_ptr<Passes> start_passes(const Stage& stage, const ImageProblem& problem) {
  return std::make_unique<RenderPasses>(stage, problem);
}

}  // namespace numagauge::raytrace
