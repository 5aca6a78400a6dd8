#include "apps/io/volume.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <vector>

#include "apps/io/nifti_header.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

using Stream = std::unique_ptr<gzFile_s, decltype(&gzclose)>;
constexpr std::string_view kConvertDicom =
    "convert it to NIfTI first, with 'dcm2niix -z y -o OUTPUT_FOLDER DICOM_FOLDER'";

// zlib reads a file that is not compressed as it is.
Stream open_stream(const std::string& path) {
  Stream stream(gzdopen(dup(fileno(open_input(path).get())), "rb"), gzclose);
  if (!stream) throw std::bad_alloc();
  gzbuffer(stream.get(), 256 * kKiB);
  return stream;
}

Bytes read_some(gzFile stream, void* to, Bytes size) {
  const Bytes count = gzfread(to, 1, size, stream);
  int code = Z_OK;
  gzerror(stream, &code);
  if (code != Z_OK)
    throw InputError("its compressed data are {}; copy or export it again",
                     code == Z_BUF_ERROR ? "truncated" : "corrupt");
  return count;
}

Bytes pass_over(gzFile stream, Bytes most) {
  std::vector<char> block(64 * kKiB);
  Bytes passed = 0;
  for (Bytes count = 1; count > 0 && passed < most; passed += count)
    count = read_some(stream, block.data(), std::min<Bytes>(block.size(), most - passed));
  return passed;
}

// The other file of a pair, in the same case and compressed or not.
std::optional<std::string> companion(const std::string& path, const std::string& from,
                                     const std::string& to) {
  std::string stem = lower_case(path).ends_with(".gz") ? path.substr(0, path.size() - 3) : path;
  if (!lower_case(stem).ends_with(from)) return std::nullopt;
  stem.resize(stem.size() - from.size());
  std::string upper = to;
  for (char& letter : upper) letter = static_cast<char>(std::toupper(letter));
  for (const std::string& ending : {to, to + ".gz", upper, upper + ".GZ"}) {
    if (access((stem + ending).c_str(), F_OK) == 0) return stem + ending;
  }
  throw InputError("it is half of a pair, and {} is missing; put both files in one folder",
                   stem + to);
}

NiftiHeader read_header(const std::string& path) {
  std::string bytes(NiftiHeader::kLongest, '\0');
  bytes.resize(read_some(open_stream(companion(path, ".img", ".hdr").value_or(path)).get(),
                         bytes.data(), bytes.size()));
  if (auto header = NiftiHeader::parse(bytes)) return std::move(*header);
  if ((bytes.size() >= 132 && bytes.substr(128, 4) == "DICM") || lower_case(path).ends_with(".dcm"))
    throw InputError("it is DICOM; {}", kConvertDicom);
  throw InputError("it is {}; give a .nii, .nii.gz or .hdr file, or A, B or C",
                   bytes.empty() ? "empty" : "not a NIfTI volume");
}

// The standard says only "long double": IEEE quadruple precision, or x86's 80 bits with padding.
// The second shows by its explicit leading bit, which is set exactly when the exponent is.
void narrow_wide_floats(std::byte* data, std::size_t count) {
  const auto halves = [&](std::size_t index) {
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), data + 16 * index, 16);
    return words;
  };
  bool x87 = false;
  for (std::size_t index = 0; index < count; ++index) {
    const auto [low, high] = halves(index);
    if ((low >> 63 != 0) != ((high & 0x7fff) != 0)) {
      x87 = false;
      break;
    }
    x87 = x87 || low != 0;
  }
  for (std::size_t index = 0; index < count; ++index) {
    const auto [low, high] = halves(index);
    const std::uint64_t top = x87 ? high : high >> 48;
    const std::uint64_t digits = x87 ? low : std::uint64_t{1} << 63 | (high << 16) >> 1 | low >> 49;
    const auto exponent = static_cast<int>(top & 0x7fff);
    double value = exponent == 0x7fff && digits << 1 != 0
                       ? NAN
                       : std::ldexp(static_cast<double>(digits), exponent - 16383 - 63);
    if ((top & 0x8000) != 0) value = -value;
    std::memcpy(data + 8 * index, &value, 8);
  }
}

Volume read_data(const std::string& path, Bytes limit) {
  const NiftiHeader header = read_header(path);
  Volume volume{header.shape(), nullptr, header.bytes()};
  const Triple& size = volume.shape.size;
  const Bytes voxel = header.is_wide() ? 16 : volume.shape.voxel_bytes();
  const double claimed =
      static_cast<double>(size[0] * size[1]) * static_cast<double>(size[2] * voxel);
  if (claimed > static_cast<double>(limit)) {
    throw InputError(
        "its header claims {}x{}x{} voxels ({}), but the free memory allows {}; use a smaller "
        "volume",
        size[0], size[1], size[2], format_size(static_cast<Bytes>(std::min(claimed, 0x1p63))),
        format_size(limit));
  }
  const auto data_file = header.has_data_file() ? companion(path, ".hdr", ".img") : std::nullopt;
  if (header.has_data_file() && !data_file && !companion(path, ".img", ".hdr")) {
    throw InputError(
        "its header says that the voxels are in another file; name the two NAME.hdr and NAME.img");
  }
  const Stream stream = open_stream(data_file.value_or(path));
  const Bytes bytes = volume.shape.voxels() * voxel;
  volume.voxels = std::make_unique_for_overwrite<std::byte[]>(bytes);
  pass_over(stream.get(), header.data_offset());
  Bytes found = read_some(stream.get(), volume.voxels.get(), bytes);
  // Only at the end does gzip check its sum.
  found += pass_over(stream.get(), UINT64_MAX);
  if (static_cast<double>(found) < claimed * header.volumes()) {
    throw InputError(
        "it is truncated: it holds {} of the {:.0f} bytes that its header promises; copy or export "
        "it again",
        found, claimed * header.volumes());
  }
  for (Bytes at = 0; header.is_swapped() && at < bytes; at += voxel)
    std::reverse(&volume.voxels[at], &volume.voxels[at] + voxel);
  if (header.is_wide()) narrow_wide_floats(volume.voxels.get(), volume.shape.voxels());
  return volume;
}

template <typename Read>
auto naming(const std::string& path, const Read& read) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw InputError("{} is a folder; if it holds DICOM files, {}", path, kConvertDicom);
  open_input(path);
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace

void check_is_volume(const std::string& path) {
  naming(path, [&] { return read_header(path); });
}

Volume read_volume(const std::string& path, Bytes limit) {
  return naming(path, [&] { return read_data(path, limit); });
}

void check_mask_name(const std::string& path) {
  if (!lower_case(path).ends_with(".nii") && !lower_case(path).ends_with(".nii.gz"))
    throw InputError("a mask is written as NIfTI; end {} in .nii or .nii.gz", path);
}

void write_mask(const std::string& path, const Volume& like,
                const std::function<void(std::size_t y, std::size_t z, std::uint8_t* row)>& rows) {
  const Triple& size = like.shape.size;
  const std::string header =
      NiftiHeader::parse(like.header).value_or(NiftiHeader::plain(size)).for_mask();
  replace_file(path, [&](const std::string& temporary) {
    Stream stream(gzopen(temporary.c_str(), lower_case(path).ends_with(".gz") ? "wb1e" : "wbTe"),
                  gzclose);
    bool written = stream && gzfwrite(header.data(), header.size(), 1, stream.get()) == 1;
    std::vector<std::uint8_t> row(size[0]);
    for (std::size_t line = 0; written && line < size[1] * size[2]; ++line) {
      rows(line % size[1], line / size[1], row.data());
      written = gzfwrite(row.data(), row.size(), 1, stream.get()) == 1;
    }
    if (!written || gzclose(stream.release()) != Z_OK)
      throw Error("cannot write {}: {}; check its folder and the free space", path, errno_text());
  });
}

}  // namespace numagauge
