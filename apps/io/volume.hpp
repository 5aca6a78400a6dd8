// NIfTI-1 and NIfTI-2 volumes: plain, gzipped or as a .hdr/.img pair, in either byte order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/text.hpp"

namespace numagauge {

// A position or a size in a volume, and the indices of its three axes.
using Triple = std::array<std::size_t, 3>;
inline constexpr std::size_t kX = 0;
inline constexpr std::size_t kY = 1;
inline constexpr std::size_t kZ = 2;
inline constexpr Triple kAxes{kX, kY, kZ};

enum class VoxelType { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

// Calls `action` with a zero of the C++ type.
template <typename Action>
auto with_voxel_type(VoxelType type, const Action& action) {
  switch (type) {
    case VoxelType::u8:
      return action(std::uint8_t{});
    case VoxelType::i8:
      return action(std::int8_t{});
    case VoxelType::u16:
      return action(std::uint16_t{});
    case VoxelType::i16:
      return action(std::int16_t{});
    case VoxelType::u32:
      return action(std::uint32_t{});
    case VoxelType::i32:
      return action(std::int32_t{});
    case VoxelType::u64:
      return action(std::uint64_t{});
    case VoxelType::i64:
      return action(std::int64_t{});
    case VoxelType::f32:
      return action(float{});
    case VoxelType::f64:
      break;
  }
  return action(double{});
}

struct VolumeShape {
  Triple size{};
  VoxelType type = VoxelType::u8;
  double slope = 1;
  double intercept = 0;

  Bytes voxel_bytes() const {
    return with_voxel_type(type, [](auto zero) { return sizeof(zero); });
  }
  std::size_t voxels() const { return size[kX] * size[kY] * size[kZ]; }
  Bytes bytes() const { return voxels() * voxel_bytes(); }
  double scaled(double stored) const { return stored * slope + intercept; }
};

struct Volume {
  VolumeShape shape;
  std::unique_ptr<std::byte[]> voxels;  // x fastest
  std::string header;                   // as in the file; empty for a volume that has no file
};

// These throw InputError with the file's name, the cause and the remedy.
void check_is_volume(const std::string& path);
// The first volume of the file. One above `limit` is refused before any of that is allocated.
Volume read_volume(const std::string& path, Bytes limit);
void check_mask_name(const std::string& path);

// Fills in one row of a mask, with bytes of 0 and 1.
using MaskRows = std::function<void(std::size_t y, std::size_t z, std::uint8_t* row)>;
// The mask gets the geometry of `like`, so that it overlays that volume in any viewer. Throws Error
// if the file cannot be written.
void write_mask(const std::string& path, const Volume& like, const MaskRows& rows);

}  // namespace numagauge
