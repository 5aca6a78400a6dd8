// The names, offsets and codes are those of the standard's nifti1.h and nifti2.h.
#include "apps/io/nifti_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/error.hpp"

namespace numagauge {
namespace {

// dim[0] is the number of dimensions, and their sizes follow it.
constexpr std::size_t kMostDimensions = 7;
constexpr std::size_t kSpaceDimensions = 3;
// A single file has these after its header. Zeros say that no extensions follow.
constexpr std::size_t kExtenderBytes = 4;

struct Datatype {
  int code;
  VoxelType type;
};
constexpr int kByteCode = 2;
constexpr int kWideFloatCode = 1536;
constexpr std::array<Datatype, 11> kDatatypes{{{kByteCode, VoxelType::u8},
                                               {256, VoxelType::i8},
                                               {512, VoxelType::u16},
                                               {4, VoxelType::i16},
                                               {768, VoxelType::u32},
                                               {8, VoxelType::i32},
                                               {1280, VoxelType::u64},
                                               {1024, VoxelType::i64},
                                               {16, VoxelType::f32},
                                               {64, VoxelType::f64},
                                               {kWideFloatCode, VoxelType::f64}}};

}  // namespace

struct NiftiHeader::Fields {
  static constexpr Field kHeaderSize{0, Kind::i32};

  Field dim;
  Field datatype;
  Field bitpix;
  Field pixdim;
  Field vox_offset;
  Field scl_slope;
  Field scl_inter;
  Field cal_max;
  Field cal_min;
  Field intent_code;
  std::size_t magic_offset;
  std::string_view single_file_magic;
};

bool NiftiHeader::is_version1() const { return bytes_.size() == kVersion1Size; }

const NiftiHeader::Fields& NiftiHeader::fields() const {
  using namespace std::string_view_literals;
  using enum Kind;
  static constexpr Fields kVersion1{.dim = {40, i16},
                                    .datatype = {70, i16},
                                    .bitpix = {72, i16},
                                    .pixdim = {76, f32},
                                    .vox_offset = {108, f32},
                                    .scl_slope = {112, f32},
                                    .scl_inter = {116, f32},
                                    .cal_max = {124, f32},
                                    .cal_min = {128, f32},
                                    .intent_code = {68, i16},
                                    .magic_offset = 344,
                                    .single_file_magic = "n+1\0"sv};
  static constexpr Fields kVersion2{.dim = {16, i64},
                                    .datatype = {12, i16},
                                    .bitpix = {14, i16},
                                    .pixdim = {104, f64},
                                    .vox_offset = {168, i64},
                                    .scl_slope = {176, f64},
                                    .scl_inter = {184, f64},
                                    .cal_max = {192, f64},
                                    .cal_min = {200, f64},
                                    .intent_code = {504, i32},
                                    .magic_offset = 4,
                                    .single_file_magic = "n+2\0\r\n\032\n"sv};
  return is_version1() ? kVersion1 : kVersion2;
}

// Calls `action` with a zero of the field's C++ type.
template <typename Action>
auto NiftiHeader::with_kind(Kind kind, const Action& action) {
  if (kind == Kind::i16) return action(std::int16_t{});
  if (kind == Kind::i32) return action(std::int32_t{});
  if (kind == Kind::i64) return action(std::int64_t{});
  if (kind == Kind::f32) return action(float{});
  return action(double{});
}

double NiftiHeader::get(Field field, std::size_t index) const {
  return with_kind(field.kind, [&](auto value) {
    std::string stored = bytes_.substr(field.offset + index * sizeof(value), sizeof(value));
    if (swapped_) std::reverse(stored.begin(), stored.end());
    std::memcpy(&value, stored.data(), sizeof(value));
    return static_cast<double>(value);
  });
}

void NiftiHeader::set(Field field, double value, std::size_t index) {
  with_kind(field.kind, [&]<typename Stored>(Stored /*zero*/) {
    const auto stored = static_cast<Stored>(value);
    char* at = &bytes_[field.offset + index * sizeof(stored)];
    std::memcpy(at, &stored, sizeof(stored));
    if (swapped_) std::reverse(at, at + sizeof(stored));
  });
}

// A header starts with its own size, which tells both the version and the byte order.
std::optional<NiftiHeader> NiftiHeader::parse(std::string_view bytes) {
  const std::string size_field(bytes.substr(0, sizeof(std::int32_t)));
  if (size_field.size() < sizeof(std::int32_t)) return std::nullopt;
  for (const bool swapped : {false, true}) {
    const double claimed = NiftiHeader(size_field, swapped).get(Fields::kHeaderSize);
    if (claimed != kVersion1Size && claimed != kVersion2Size) continue;
    const auto size = static_cast<std::size_t>(claimed);
    if (bytes.size() < size)
      throw InputError("it is truncated: it ends within its header; copy or export it again");
    return NiftiHeader(std::string(bytes.substr(0, size)), swapped);
  }
  return std::nullopt;
}

NiftiHeader NiftiHeader::plain(const Triple& size) {
  const bool fits_version1 = *std::max_element(size.begin(), size.end()) <= INT16_MAX;
  const std::size_t header_size = fits_version1 ? kVersion1Size : kVersion2Size;
  NiftiHeader header(std::string(header_size, '\0'), /*swapped=*/false);
  const Fields& fields = header.fields();
  header.set(Fields::kHeaderSize, static_cast<double>(header_size));
  header.set(fields.dim, kSpaceDimensions);
  for (const std::size_t axis : kAxes)
    header.set(fields.dim, static_cast<double>(size[axis]), axis + 1);
  for (std::size_t index = 0; index <= kMostDimensions; ++index)
    header.set(fields.pixdim, 1, index);
  return header;
}

// "n+" for a single file and "ni" for a pair. Analyze 7.5, NIfTI's forerunner, has no magic and is
// always a pair.
std::string_view NiftiHeader::magic() const {
  return std::string_view(bytes_).substr(fields().magic_offset, 2);
}

bool NiftiHeader::has_data_file() const { return magic() != "n+"; }

bool NiftiHeader::has_wide_floats() const { return get(fields().datatype) == kWideFloatCode; }

Bytes NiftiHeader::data_offset() const {
  constexpr double kBeyondAnyFile = 0x1p50;
  const double offset = get(fields().vox_offset);
  const bool is_possible = offset >= 0 && offset < kBeyondAnyFile;  // which NaN is not
  if (!is_possible)
    throw InputError("its header puts the data at byte {}; export it again", offset);
  // Some writers leave the offset at 0.
  const bool is_inside_header = !has_data_file() && offset < static_cast<double>(bytes_.size());
  return is_inside_header ? bytes_.size() + kExtenderBytes : static_cast<Bytes>(offset);
}

std::size_t NiftiHeader::rank() const {
  const double dimensions = get(fields().dim);
  if (dimensions < 1 || dimensions > kMostDimensions)
    throw InputError("its header gives impossible dimensions ({} of them); export it again",
                     dimensions);
  return static_cast<std::size_t>(dimensions);
}

double NiftiHeader::volumes() const {
  double count = 1;
  for (std::size_t dimension = kSpaceDimensions + 1; dimension <= rank(); ++dimension)
    count *= std::max(1.0, get(fields().dim, dimension));
  return count;
}

Triple NiftiHeader::size() const {
  Triple lengths{1, 1, 1};
  for (std::size_t dimension = 1; dimension <= rank(); ++dimension) {
    const double length = get(fields().dim, dimension);
    const bool is_space = dimension <= kSpaceDimensions;
    // Some writers leave an unused dimension at 0.
    const double least = is_space ? 1 : 0;
    if (length < least || length > INT32_MAX) {
      throw InputError("its header gives impossible dimensions (dim[{}] is {}); export it again",
                       dimension, length);
    }
    if (is_space) lengths[dimension - 1] = static_cast<std::size_t>(length);
  }
  return lengths;
}

VoxelType NiftiHeader::voxel_type() const {
  const auto code = static_cast<int>(get(fields().datatype));
  for (const Datatype& datatype : kDatatypes) {
    if (datatype.code == code) return datatype.type;
  }
  throw InputError(
      "its voxels (datatype {}) are not real numbers; convert complex or colour voxels to their "
      "magnitude",
      code);
}

VolumeShape NiftiHeader::shape() const {
  VolumeShape shape{.size = size(), .type = voxel_type()};
  const double slope = get(fields().scl_slope);
  const double intercept = get(fields().scl_inter);
  const bool is_scaled = std::isfinite(slope) && slope != 0;
  if (is_scaled) {
    shape.slope = slope;
    shape.intercept = std::isfinite(intercept) ? intercept : 0;
  }
  return shape;
}

std::string NiftiHeader::for_mask() const {
  NiftiHeader mask = *this;
  // Analyze keeps other things where NIfTI has its transforms, from qform_code on.
  constexpr std::size_t kTransformsOffset = 252;
  const bool is_analyze = is_version1() && magic() != "n+" && magic() != "ni";
  if (is_analyze) std::fill(mask.bytes_.begin() + kTransformsOffset, mask.bytes_.end(), '\0');

  const Fields& field = fields();
  const std::size_t first_unused = std::min(rank(), kSpaceDimensions) + 1;
  for (std::size_t dimension = first_unused; dimension <= kMostDimensions; ++dimension)
    mask.set(field.dim, 1, dimension);
  mask.set(field.dim, kSpaceDimensions);
  mask.set(field.datatype, kByteCode);
  mask.set(field.bitpix, 8);
  mask.set(field.vox_offset, static_cast<double>(bytes_.size() + kExtenderBytes));
  mask.set(field.scl_slope, 1);
  mask.set(field.scl_inter, 0);
  mask.set(field.cal_max, 1);
  mask.set(field.cal_min, 0);
  mask.set(field.intent_code, 0);
  mask.bytes_.replace(field.magic_offset, field.single_file_magic.size(), field.single_file_magic);
  return mask.bytes_ + std::string(kExtenderBytes, '\0');
}

}  // namespace numagauge
