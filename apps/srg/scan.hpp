// The volume that a region grows in, and which of its voxels may belong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/io/volume.hpp"

namespace numagauge::srg {

struct Range {
  double low = 0;
  double high = 0;

  bool holds(double value) const { return value >= low && value <= high; }  // NaN is in no range
};

// A voxel's own scaled value is in the range, or the mean of the 3x3x3 around it, edges replicated.
enum class Criterion { range, mean };

class Scan {
 public:
  explicit Scan(Volume volume) : volume_(std::move(volume)) {}
  // The thesis's bodies. A: uneven. B: uneven, within the lower half of y. C: a centred cube.
  // Their rows are computed when asked for, so that they take next to no memory.
  Scan(char body, const Triple& size);

  const Volume& volume() const { return volume_; }
  const VolumeShape& shape() const { return volume_.shape; }
  bool is_generated() const { return !volume_.voxels; }
  Triple body_seed() const;
  static constexpr Range kBodyRange{128, 255};

  // Call before reading the voxels of a generated body.
  void prepare();
  // Stored voxels from `start` along x.
  void copy_run(const Triple& start, std::size_t count, std::byte* to) const;
  // The same as numbers, for a whole row.
  void read_row(std::size_t y, std::size_t z, std::vector<double>& row) const;
  // What a criterion looks at, before scaling: the stored value, or the sum of 27. Floating-point
  // sums depend on their order, which everywhere is along z, then y, then x.
  double measure(const Triple& at, Criterion criterion) const;
  double scaled(double measure, Criterion criterion) const {
    return shape().scaled(criterion == Criterion::mean ? measure / 27 : measure);
  }

 private:
  struct Run {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };
  Run body_run(std::size_t y, std::size_t z) const;

  Volume volume_;
  char body_ = 0;
  std::vector<Run> runs_;  // of the body, in each row
};

struct Start {
  Triple seed;
  Range range;
};
// Chooses what is not given, and throws InputError for a seed outside the volume or the range.
Start choose_start(const Scan& scan, std::optional<Triple> seed, std::optional<Range> range,
                   Criterion criterion);

}  // namespace numagauge::srg
