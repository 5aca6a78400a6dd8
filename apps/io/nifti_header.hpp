// The fields of a NIfTI header, whatever its version and byte order.
#pragma once

#include <optional>
#include <string>

#include "apps/io/volume.hpp"

namespace numagauge {

class NiftiHeader {
 public:
  static constexpr std::size_t kVersion1Size = 348;
  static constexpr std::size_t kVersion2Size = 540;

  // Nothing unless the bytes start like a header. Throws InputError if they end within it.
  static std::optional<NiftiHeader> parse(std::string_view bytes);
  // For a volume without a file: voxels of 1 mm.
  static NiftiHeader plain(const Triple& size);

  // Throws InputError for impossible dimensions and types that are no real number.
  VolumeShape shape() const;
  // Whether the voxels are 128-bit floats, for which `shape` says f64.
  bool has_wide_floats() const;
  // The product of the dimensions beyond the third, which may be more than 64 bits hold.
  double volumes() const;
  bool is_swapped() const { return swapped_; }
  // Whether the voxels are in a file of their own, NAME.img.
  bool has_data_file() const;
  // Throws InputError for an impossible one.
  Bytes data_offset() const;

  const std::string& bytes() const { return bytes_; }
  // The header of a single file with one volume of bytes in the same place, and the four bytes
  // that say it has no extensions.
  std::string for_mask() const;

 private:
  enum class Kind { i16, i32, i64, f32, f64 };
  struct Field {
    std::size_t offset;
    Kind kind;
  };
  struct Fields;

  NiftiHeader(std::string bytes, bool swapped) : bytes_(std::move(bytes)), swapped_(swapped) {}
  template <typename Action>
  static auto with_kind(Kind kind, const Action& action);
  bool is_version1() const;
  const Fields& fields() const;
  Triple size() const;
  VoxelType voxel_type() const;
  double get(Field field, std::size_t index = 0) const;
  void set(Field field, double value, std::size_t index = 0);
  std::size_t rank() const;
  std::string_view magic() const;

  std::string bytes_;
  bool swapped_;
};

}  // namespace numagauge
