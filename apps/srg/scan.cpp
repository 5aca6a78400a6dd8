#include "apps/srg/scan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/stop.hpp"

namespace numagauge::srg {

Scan::Scan(char body, const Triple& size) : volume_{{size}, nullptr, ""}, body_(body) {}

Triple Scan::body_seed() const {
  const Triple& size = shape().size;
  return {size[0] / 2, size[1] / (body_ == 'B' ? 4 : 2), size[2] / 2};
}

Scan::Run Scan::body_run(std::size_t y, std::size_t z) const {
  const Triple& size = shape().size;
  const auto centred = [&](std::size_t at, std::size_t axis) {
    return (2 * static_cast<double>(at) + 1) / static_cast<double>(size[axis]) - 1;
  };
  const double v = body_ == 'B' ? 2 * centred(y, 1) + 1 : centred(y, 1);
  const double w = centred(z, 2);
  double middle = 0;
  double half = std::max(std::abs(v), std::abs(w)) <= 0.75 ? 0.75 : -1;
  if (body_ != 'C') {
    // A rounded box with lobes, ripples and a bend.
    const double angle = std::atan2(v, w);
    const double radius = std::pow(v * v * v * v + w * w * w * w, 0.25) /
                          (0.86 + 0.07 * std::sin(3 * angle) + 0.04 * std::cos(7 * angle));
    middle = body_ == 'B' ? 0.08 * std::sin(5 * w) : 0.07 + 0.06 * std::sin(4 * v + 2 * w);
    half = radius < 1 ? std::sqrt(1 - std::pow(radius, 6)) *
                            (0.78 + 0.08 * std::sin(9 * v) * std::cos(6 * w))
                      : -1;
  }
  const auto position = [&](double u) {
    return static_cast<std::uint32_t>(
        std::lround(std::clamp((u + 1) / 2, 0.0, 1.0) * static_cast<double>(size[0])));
  };
  Run run = half > 0 ? Run{position(middle - half), position(middle + half)} : Run{};
  // However small the volume, the seed is in the body.
  if (const Triple seed = body_seed(); y == seed[1] && z == seed[2]) {
    run = {std::min<std::uint32_t>(run.begin, seed[0]),
           std::max<std::uint32_t>(run.end, seed[0] + 1)};
  }
  return run;
}

void Scan::prepare() {
  const Triple& size = shape().size;
  while (is_generated() && runs_.size() < size[1] * size[2]) {
    check_stop();
    runs_.push_back(body_run(runs_.size() % size[1], runs_.size() / size[1]));
  }
}

void Scan::copy_run(const Triple& start, std::size_t count, std::byte* to) const {
  const Triple& size = shape().size;
  const std::size_t row = start[2] * size[1] + start[1];
  if (!is_generated()) {
    const Bytes voxel = shape().voxel_bytes();
    std::memcpy(to, &volume_.voxels[(row * size[0] + start[0]) * voxel], count * voxel);
    return;
  }
  const Run run = row < runs_.size() ? runs_[row] : body_run(start[1], start[2]);
  const auto first = static_cast<std::uint32_t>(start[0]);
  const auto grain = static_cast<std::uint32_t>(row * 11);
  for (std::uint32_t step = 0; step < static_cast<std::uint32_t>(count); ++step) {
    const std::uint32_t x = first + step;
    to[step] = static_cast<std::byte>((x - run.begin < run.end - run.begin ? 176 : 48) +
                                      ((x * 5 + grain) & 31));
  }
}

void Scan::read_row(std::size_t y, std::size_t z, std::vector<double>& row) const {
  row.resize(shape().size[0]);
  with_voxel_type(shape().type, [&](auto zero) {
    std::vector<decltype(zero)> stored(row.size());
    copy_run({0, y, z}, row.size(), reinterpret_cast<std::byte*>(stored.data()));
    std::copy(stored.begin(), stored.end(), row.begin());
  });
}

double Scan::measure(const Triple& at, Criterion criterion) const {
  const auto stored = [&](const Triple& voxel) {
    return with_voxel_type(shape().type, [&](auto value) {
      copy_run(voxel, 1, reinterpret_cast<std::byte*>(&value));
      return static_cast<double>(value);
    });
  };
  const auto sum_along = [&](std::size_t axis, const auto& inner) {
    return [this, axis, inner](const Triple& voxel) {
      Triple before = voxel;
      Triple after = voxel;
      before[axis] -= voxel[axis] > 0 ? 1 : 0;
      after[axis] += voxel[axis] + 1 < shape().size[axis] ? 1 : 0;
      return inner(before) + inner(voxel) + inner(after);
    };
  };
  return criterion == Criterion::range ? stored(at)
                                       : sum_along(0, sum_along(1, sum_along(2, stored)))(at);
}

}  // namespace numagauge::srg
