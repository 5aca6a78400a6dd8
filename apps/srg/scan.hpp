// The volume that a region grows in, and which of its voxels may belong.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "apps/io/volume.hpp"

namespace numagauge::srg {

struct Range {
  double low = 0;
  double high = 0;

  bool holds(double value) const { return value >= low && value <= high; }  // NaN is in no range
};

// What must be in the range: a voxel's own scaled value, or the mean of the 3x3x3 voxels around it,
// with the edges replicated.
enum class Criterion { range, mean };
inline constexpr int kVoxelsInMean = 27;

struct Start {
  Triple seed;
  Range range;
};

class Scan {
 public:
  // The values of a generated body's voxels.
  static constexpr Range kBodyRange{128, 255};

  explicit Scan(Volume volume) : volume_(std::move(volume)) {}
  // One of the thesis's bodies. 'A' is uneven, 'B' is uneven and lies within the lower half of y,
  // and 'C' is a centred cube. Their voxels are computed when asked for, and take next to no
  // memory.
  Scan(char body, const Triple& size);

  const Volume& volume() const { return volume_; }
  const VolumeShape& shape() const { return volume_.shape; }
  bool is_generated() const { return !volume_.voxels; }
  Triple body_seed() const;

  // Tabulates a generated body's outline, which makes reading its voxels much faster.
  void prepare();
  // Copies stored voxels, from `start` along x.
  void copy_run(const Triple& start, std::size_t count, std::byte* to) const;
  // The stored values of a whole row, as numbers.
  void read_row(std::size_t y, std::size_t z, std::vector<double>& row) const;
  // What a criterion looks at, before scaling: the stored value, or the sum of 27. Floating-point
  // sums depend on their order, which everywhere is along z, then y, then x.
  double measure(const Triple& at, Criterion criterion) const;
  double scaled(double measure, Criterion criterion) const {
    return shape().scaled(criterion == Criterion::mean ? measure / kVoxelsInMean : measure);
  }

 private:
  // The voxels of one row that are inside the body.
  struct Run {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };

  Run body_run(std::size_t y, std::size_t z) const;
  void generate_run(const Triple& start, std::size_t count, std::byte* to) const;
  double stored_value(const Triple& at) const;

  Volume volume_;
  char body_ = 0;
  std::vector<Run> runs_;  // by row
};

// The index before `at`, itself and the one after it, along an axis whose edges are replicated.
inline Triple with_neighbours(std::size_t at, std::size_t size) {
  return {at > 0 ? at - 1 : at, at, at + 1 < size ? at + 1 : at};
}

}  // namespace numagauge::srg
