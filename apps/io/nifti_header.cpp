#include "apps/io/nifti_header.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "base/error.hpp"

namespace numagauge {
namespace {

constexpr std::size_t kVersion1Size = 348;
constexpr int kWideFloat = 1536;

template <typename Action>
auto with_kind(int kind, const Action& action) {
  if (kind == 0) return action(std::int16_t{});
  if (kind == 1) return action(std::int32_t{});
  if (kind == 2) return action(std::int64_t{});
  if (kind == 3) return action(float{});
  return action(double{});
}

}  // namespace

struct NiftiHeader::Fields {
  Field dim, datatype, bitpix, pixdim, vox_offset, slope, intercept, cal_max, cal_min, intent_code;
  std::size_t magic;
};

// Offsets as in the standard's nifti1.h and nifti2.h.
const NiftiHeader::Fields& NiftiHeader::fields() const {
  using enum Kind;
  static constexpr Fields kVersion1{{40, i16},  {70, i16},  {72, i16},  {76, f32},
                                    {108, f32}, {112, f32}, {116, f32}, {124, f32},
                                    {128, f32}, {68, i16},  344};
  static constexpr Fields kVersion2{{16, i64},  {12, i16},  {14, i16},  {104, f64},
                                    {168, i64}, {176, f64}, {184, f64}, {192, f64},
                                    {200, f64}, {504, i32}, 4};
  return bytes_.size() == kVersion1Size ? kVersion1 : kVersion2;
}

double NiftiHeader::get(Field field, std::size_t index) const {
  return with_kind(static_cast<int>(field.kind), [&](auto value) {
    std::string stored = bytes_.substr(field.offset + index * sizeof(value), sizeof(value));
    if (swapped_) std::reverse(stored.begin(), stored.end());
    std::memcpy(&value, stored.data(), sizeof(value));
    return static_cast<double>(value);
  });
}

void NiftiHeader::set(Field field, double value, std::size_t index) {
  with_kind(static_cast<int>(field.kind), [&](auto stored) {
    stored = static_cast<decltype(stored)>(value);
    char* at = &bytes_[field.offset + index * sizeof(stored)];
    std::memcpy(at, &stored, sizeof(stored));
    if (swapped_) std::reverse(at, at + sizeof(stored));
  });
}

std::optional<NiftiHeader> NiftiHeader::parse(std::string_view bytes) {
  if (bytes.size() < 4) return std::nullopt;
  for (const bool swapped : {false, true}) {
    const auto size = static_cast<std::int64_t>(
        NiftiHeader(std::string(bytes.substr(0, 4)), swapped).get({0, Kind::i32}));
    if (size != kVersion1Size && size != kLongest) continue;
    if (std::ssize(bytes) < size)
      throw InputError("it is truncated: it ends within its header; copy or export it again");
    return NiftiHeader(std::string(bytes.substr(0, size)), swapped);
  }
  return std::nullopt;
}

NiftiHeader NiftiHeader::plain(const Triple& size) {
  const bool fits_version1 = *std::max_element(size.begin(), size.end()) <= INT16_MAX;
  NiftiHeader header(std::string(fits_version1 ? kVersion1Size : kLongest, '\0'), false);
  header.set({0, Kind::i32}, static_cast<double>(header.bytes_.size()));
  for (std::size_t axis = 0; axis < 3; ++axis)
    header.set(header.fields().dim, static_cast<double>(size[axis]), axis + 1);
  header.set(header.fields().dim, 3);
  for (std::size_t axis = 0; axis < 8; ++axis) header.set(header.fields().pixdim, 1, axis);
  return header;
}

std::string_view NiftiHeader::magic() const {
  return std::string_view(bytes_).substr(fields().magic, 2);
}
// That includes Analyze 7.5, NIfTI's forerunner, which has no magic.
bool NiftiHeader::has_data_file() const { return magic() != "n+"; }
bool NiftiHeader::is_wide() const { return get(fields().datatype) == kWideFloat; }

Bytes NiftiHeader::data_offset() const {
  const double offset = get(fields().vox_offset);
  if (!(offset >= 0 && offset < 0x1p50))
    throw InputError("its header puts the data at byte {}; export it again", offset);
  // Some writers leave 0, which would be inside the header.
  return has_data_file() || offset >= static_cast<double>(bytes_.size())
             ? static_cast<Bytes>(offset)
             : bytes_.size() + 4;
}

double NiftiHeader::volumes() const {
  double count = 1;
  for (std::size_t axis = 4; static_cast<double>(axis) <= get(fields().dim); ++axis)
    count *= std::max(1.0, get(fields().dim, axis));
  return count;
}

VolumeShape NiftiHeader::shape() const {
  using enum VoxelType;
  static const std::map<int, VoxelType> kTypes{{2, u8},    {256, i8}, {512, u16},       {4, i16},
                                               {768, u32}, {8, i32},  {1280, u64},      {1024, i64},
                                               {16, f32},  {64, f64}, {kWideFloat, f64}};
  const double rank = get(fields().dim);
  if (rank < 1 || rank > 7)
    throw InputError("its header gives impossible dimensions ({} of them); export it again", rank);
  VolumeShape shape{{1, 1, 1}};
  for (std::size_t axis = 1; static_cast<double>(axis) <= rank; ++axis) {
    const double size = get(fields().dim, axis);
    if (size < (axis <= 3 ? 1 : 0) || size > INT32_MAX)
      throw InputError("its header gives impossible dimensions (dim[{}] is {}); export it again",
                       axis, size);
    if (axis <= 3) shape.size[axis - 1] = static_cast<std::size_t>(size);
  }
  const auto code = static_cast<int>(get(fields().datatype));
  if (!kTypes.contains(code))
    throw InputError(
        "its voxels (datatype {}) are not real numbers; convert complex or colour voxels to their "
        "magnitude",
        code);
  shape.type = kTypes.at(code);
  if (const double slope = get(fields().slope); std::isfinite(slope) && slope != 0) {
    shape.slope = slope;
    shape.intercept = std::isfinite(get(fields().intercept)) ? get(fields().intercept) : 0;
  }
  return shape;
}

std::string NiftiHeader::for_mask() const {
  NiftiHeader mask = *this;
  const Fields& at = fields();
  const bool version1 = bytes_.size() == kVersion1Size;
  // Analyze keeps other things where NIfTI has its transforms.
  if (version1 && magic() != "n+" && magic() != "ni")
    std::fill(mask.bytes_.begin() + 252, mask.bytes_.end(), '\0');
  for (auto axis = static_cast<std::size_t>(std::min(3.0, get(at.dim))) + 1; axis < 8; ++axis)
    mask.set(at.dim, 1, axis);
  const auto offset = static_cast<double>(bytes_.size() + 4);
  for (const auto& [field, value] : {std::pair(at.dim, 3.0),
                                     {at.datatype, 2},
                                     {at.bitpix, 8},
                                     {at.vox_offset, offset},
                                     {at.slope, 1},
                                     {at.intercept, 0},
                                     {at.cal_max, 1},
                                     {at.cal_min, 0},
                                     {at.intent_code, 0}}) {
    mask.set(field, value);
  }
  const std::string_view signature =
      version1 ? std::string_view("n+1\0", 4) : std::string_view("n+2\0\r\n\032\n", 8);
  return mask.bytes_.replace(at.magic, signature.size(), signature) + std::string(4, '\0');
}

}  // namespace numagauge
