// What one block knows of the region: a view of its unit in the state array. In this order, the
// unit holds a cache line with the news and the pass that last opened the block; the six faces; the
// mask of the eligible voxels; and the mask of the region, between two planes that stay clear.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>

#include "apps/srg/blocks.hpp"

namespace numagauge::srg {

// A block's news has a bit for each side beyond which the region has gained, and these two.
inline constexpr std::uint32_t kAnySide = (1U << kSides) - 1;
inline constexpr std::uint32_t kHoldsSeed = 1U << kSides;
inline constexpr std::uint32_t kScheduled = 1U << (kSides + 1);  // it is queued or running

class BlockState {
 public:
  // It owns nothing, and the shape must outlive it.
  BlockState(std::byte* unit, const BlockShape& shape) : unit_(unit), shape_(shape) {}

  static Bytes bytes(const BlockShape& shape) {
    const std::size_t mask_planes = 2 * shape.edge + 2;
    return round_up(eligible_offset(shape) + mask_planes * shape.mask_plane_bytes(),
                    kBlockAlignment);
  }

  std::atomic_ref<std::uint32_t> news() const { return std::atomic_ref(header().news); }
  // All but the news is left over from an earlier pass, unless the block was opened in this one.
  bool is_open_in(std::uint32_t pass) const { return header().opened_in == pass; }
  // Clears the faces and the region.
  void open_for(std::uint32_t pass) const {
    header().opened_in = pass;
    std::memset(unit_ + kFacesOffset, 0, faces_bytes(shape_));
    std::memset(region(), 0, shape_.edge * shape_.mask_plane_bytes());
  }

  // A face is a word for each z, or on the sides of z a word for each y. It holds the voxels that
  // the region has reached there, and those that the neighbour has offered and need not hear of
  // again.
  std::atomic_ref<std::uint64_t> face(Side side, std::size_t line) const {
    auto* faces = reinterpret_cast<std::uint64_t*>(unit_ + kFacesOffset);
    return std::atomic_ref(faces[side * shape_.edge + line]);
  }

  std::byte* eligible() const { return unit_ + eligible_offset(shape_); }
  std::byte* region() const { return eligible() + (shape_.edge + 1) * shape_.mask_plane_bytes(); }

  std::uint64_t row(const std::byte* mask, std::size_t y, std::size_t z) const {
    return with_row_type(shape_, [&]<typename Row>(Row /*zero*/) -> std::uint64_t {
      return reinterpret_cast<const Row*>(mask)[z * shape_.width + y];
    });
  }
  void set_row(std::byte* mask, std::size_t y, std::size_t z, std::uint64_t bits) const {
    with_row_type(shape_, [&]<typename Row>(Row /*zero*/) {
      reinterpret_cast<Row*>(mask)[z * shape_.width + y] = static_cast<Row>(bits);
    });
  }

 private:
  struct Header {
    std::uint32_t news;
    std::uint32_t opened_in;
  };
  static constexpr Bytes kFacesOffset = kBlockAlignment;

  static Bytes faces_bytes(const BlockShape& shape) {
    return kSides * shape.edge * sizeof(std::uint64_t);
  }
  static Bytes eligible_offset(const BlockShape& shape) {
    return kFacesOffset + round_up(faces_bytes(shape), kBlockAlignment);
  }
  Header& header() const { return *reinterpret_cast<Header*>(unit_); }

  std::byte* unit_;
  const BlockShape& shape_;
};

}  // namespace numagauge::srg
