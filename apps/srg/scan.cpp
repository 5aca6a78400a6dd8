#include "apps/srg/scan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/stop.hpp"

namespace numagauge::srg {
namespace {

// Where a row crosses a body. Here the volume spans -1 to 1 along each axis.
struct Chord {
  double middle = 0;
  double half_length = 0;
};

std::optional<Chord> cube_chord(double y, double z) {
  constexpr double kHalfSide = 0.75;
  if (std::max(std::abs(y), std::abs(z)) > kHalfSide) return std::nullopt;
  return Chord{.middle = 0, .half_length = kHalfSide};
}

// A rounded box with lobes and ripples, whose middle is at `bend`. The thesis only shows pictures
// of its bodies, so these coefficients have no meaning beyond making the outline uneven.
std::optional<Chord> uneven_chord(double y, double z, double bend) {
  const double angle = std::atan2(y, z);
  const double lobes = 0.86 + 0.07 * std::sin(3 * angle) + 0.04 * std::cos(7 * angle);
  const double radius = std::pow(y * y * y * y + z * z * z * z, 0.25) / lobes;
  if (radius >= 1) return std::nullopt;
  const double ripples = 0.78 + 0.08 * std::sin(9 * y) * std::cos(6 * z);
  return Chord{.middle = bend, .half_length = std::sqrt(1 - std::pow(radius, 6)) * ripples};
}

std::optional<Chord> body_chord(char body, double y, double z) {
  if (body == 'A') return uneven_chord(y, z, 0.07 + 0.06 * std::sin(4 * y + 2 * z));
  if (body == 'B') return uneven_chord(2 * y + 1, z, 0.08 * std::sin(5 * z));
  return cube_chord(y, z);
}

}  // namespace

Scan::Scan(char body, const Triple& size) : volume_{.shape = {.size = size}}, body_(body) {}

Triple Scan::body_seed() const {
  const auto [width, height, depth] = shape().size;
  return {width / 2, body_ == 'B' ? height / 4 : height / 2, depth / 2};
}

Scan::Run Scan::body_run(std::size_t y, std::size_t z) const {
  const Triple& size = shape().size;
  const auto to_body = [](std::size_t voxel, std::size_t voxels) {
    return (2 * static_cast<double>(voxel) + 1) / static_cast<double>(voxels) - 1;
  };
  const auto to_voxel = [&](double x) {
    const double fraction = std::clamp((x + 1) / 2, 0.0, 1.0);
    return static_cast<std::uint32_t>(std::lround(fraction * static_cast<double>(size[kX])));
  };
  Run run;
  const std::optional<Chord> chord = body_chord(body_, to_body(y, size[kY]), to_body(z, size[kZ]));
  if (chord) {
    run.begin = to_voxel(chord->middle - chord->half_length);
    run.end = to_voxel(chord->middle + chord->half_length);
  }
  // However small the volume is, the seed lies in the body.
  const Triple seed = body_seed();
  if (y == seed[kY] && z == seed[kZ]) {
    run.begin = std::min<std::uint32_t>(run.begin, seed[kX]);
    run.end = std::max<std::uint32_t>(run.end, seed[kX] + 1);
  }
  return run;
}

void Scan::prepare() {
  if (!is_generated()) return;
  const std::size_t height = shape().size[kY];
  for (std::size_t row = runs_.size(); row < height * shape().size[kZ]; ++row) {
    check_stop();
    runs_.push_back(body_run(row % height, row / height));
  }
}

// The arithmetic is in 32 bits and has no branch, so that the compiler vectorises it.
void Scan::generate_run(const Triple& start, std::size_t count, std::byte* to) const {
  // With the texture on top, the body stays within kBodyRange and the rest below it.
  constexpr std::uint32_t kBodyValue = 176;
  constexpr std::uint32_t kBackgroundValue = 48;
  constexpr std::uint32_t kTextureLevels = 32;
  const std::size_t row = start[kZ] * shape().size[kY] + start[kY];
  const Run body = row < runs_.size() ? runs_[row] : body_run(start[kY], start[kZ]);
  const auto first = static_cast<std::uint32_t>(start[kX]);
  const auto row_texture = static_cast<std::uint32_t>(row * 11);
  for (std::uint32_t step = 0; step < static_cast<std::uint32_t>(count); ++step) {
    const std::uint32_t x = first + step;
    const bool inside = x - body.begin < body.end - body.begin;
    const std::uint32_t texture = (x * 5 + row_texture) % kTextureLevels;
    to[step] = static_cast<std::byte>((inside ? kBodyValue : kBackgroundValue) + texture);
  }
}

void Scan::copy_run(const Triple& start, std::size_t count, std::byte* to) const {
  if (is_generated()) {
    generate_run(start, count, to);
    return;
  }
  const Triple& size = shape().size;
  const std::size_t first = (start[kZ] * size[kY] + start[kY]) * size[kX] + start[kX];
  const Bytes voxel_bytes = shape().voxel_bytes();
  std::memcpy(to, &volume_.voxels[first * voxel_bytes], count * voxel_bytes);
}

void Scan::read_row(std::size_t y, std::size_t z, std::vector<double>& row) const {
  row.resize(shape().size[kX]);
  std::vector<std::byte> stored(row.size() * shape().voxel_bytes());
  copy_run({0, y, z}, row.size(), stored.data());
  with_voxel_type(shape().type, [&]<typename Voxel>(Voxel /*zero*/) {
    std::copy_n(reinterpret_cast<const Voxel*>(stored.data()), row.size(), row.begin());
  });
}

double Scan::stored_value(const Triple& at) const {
  alignas(double) std::array<std::byte, sizeof(double)> stored{};
  copy_run(at, 1, stored.data());
  return with_voxel_type(shape().type, [&](auto value) {
    std::memcpy(&value, stored.data(), sizeof(value));
    return static_cast<double>(value);
  });
}

double Scan::measure(const Triple& at, Criterion criterion) const {
  if (criterion == Criterion::range) return stored_value(at);
  const Triple& size = shape().size;
  double cube = 0;
  for (const std::size_t x : with_neighbours(at[kX], size[kX])) {
    double square = 0;
    for (const std::size_t y : with_neighbours(at[kY], size[kY])) {
      double line = 0;
      for (const std::size_t z : with_neighbours(at[kZ], size[kZ])) line += stored_value({x, y, z});
      square += line;
    }
    cube += square;
  }
  return cube;
}

}  // namespace numagauge::srg
