#include "apps/io/volume.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "apps/io/nifti_header.hpp"
#include "apps/io/wide_floats.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

using GzipFile = std::unique_ptr<gzFile_s, decltype(&gzclose)>;
constexpr std::string_view kConvertDicom =
    "convert it to NIfTI first, with 'dcm2niix -z y -o OUTPUT_FOLDER DICOM_FOLDER'";

// zlib reads a file that is not compressed as it is.
GzipFile open_for_reading(const std::string& path) {
  const File file = open_input(path);
  const int descriptor = dup(fileno(file.get()));
  GzipFile stream(gzdopen(descriptor, "rb"), gzclose);
  if (!stream) throw std::bad_alloc();
  gzbuffer(stream.get(), 256 * kKiB);
  return stream;
}

// Returns how much it has read, which is less than `size` only at the end of the file.
Bytes read_up_to(const GzipFile& stream, void* to, Bytes size) {
  const Bytes count = gzfread(to, 1, size, stream.get());
  int status = Z_OK;
  gzerror(stream.get(), &status);
  if (status != Z_OK) {
    throw InputError("its compressed data are {}; copy or export it again",
                     status == Z_BUF_ERROR ? "truncated" : "corrupt");
  }
  return count;
}

Bytes skip_up_to(const GzipFile& stream, Bytes size) {
  std::vector<char> block(64 * kKiB);
  Bytes skipped = 0;
  while (skipped < size) {
    const Bytes count =
        read_up_to(stream, block.data(), std::min<Bytes>(block.size(), size - skipped));
    if (count == 0) break;
    skipped += count;
  }
  return skipped;
}

// Nothing unless the path ends in `ending`, in either case, or in that and ".gz".
std::optional<std::string> without_ending(const std::string& path, const std::string& ending) {
  for (const std::string& whole : {ending, ending + ".gz"}) {
    if (lower_case(path).ends_with(whole)) return path.substr(0, path.size() - whole.size());
  }
  return std::nullopt;
}

// One file of a pair, which may be compressed and may be named in capitals.
std::string half_of_pair(const std::string& stem, const std::string& ending) {
  std::string capitals = ending;
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  for (const std::string& candidate : {ending, ending + ".gz", capitals, capitals + ".GZ"}) {
    if (access((stem + candidate).c_str(), F_OK) == 0) return stem + candidate;
  }
  throw InputError("it is half of a pair, and {} is missing; put both files in one folder",
                   stem + ending);
}

std::string header_file(const std::string& path) {
  const std::optional<std::string> stem = without_ending(path, ".img");
  return stem ? half_of_pair(*stem, ".hdr") : path;
}

std::string data_file(const std::string& path, const NiftiHeader& header) {
  if (!header.has_data_file() || without_ending(path, ".img")) return path;
  const std::optional<std::string> stem = without_ending(path, ".hdr");
  if (!stem) {
    throw InputError(
        "its header says that the voxels are in another file; name the two NAME.hdr and NAME.img");
  }
  return half_of_pair(*stem, ".img");
}

bool is_dicom(const std::string& path, std::string_view start) {
  constexpr std::size_t kPreambleBytes = 128;
  const bool has_magic = start.size() > kPreambleBytes && start.substr(kPreambleBytes, 4) == "DICM";
  return has_magic || lower_case(path).ends_with(".dcm");
}

NiftiHeader read_header(const std::string& path) {
  const GzipFile stream = open_for_reading(header_file(path));
  std::string start(NiftiHeader::kVersion2Size, '\0');
  const Bytes count = read_up_to(stream, start.data(), start.size());
  start.resize(count);
  std::optional<NiftiHeader> header = NiftiHeader::parse(start);
  if (header) return std::move(*header);
  if (is_dicom(path, start)) throw InputError("it is DICOM; {}", kConvertDicom);
  throw InputError("it is {}; give a .nii, .nii.gz or .hdr file, or A, B or C",
                   start.empty() ? "empty" : "not a NIfTI volume");
}

void check_volume_fits(const Triple& size, Bytes voxel_bytes, Bytes limit) {
  // A header can claim more than 64 bits hold.
  const double claimed =
      static_cast<double>(size[kX] * size[kY]) * static_cast<double>(size[kZ] * voxel_bytes);
  if (claimed <= static_cast<double>(limit)) return;
  throw InputError(
      "its header claims {}x{}x{} voxels ({}), but the free memory allows {}; use a smaller volume",
      size[kX], size[kY], size[kZ], format_size(static_cast<Bytes>(std::min(claimed, 0x1p63))),
      format_size(limit));
}

Volume read_first_volume(const std::string& path, Bytes limit) {
  const NiftiHeader header = read_header(path);
  Volume volume{.shape = header.shape(), .header = header.bytes()};
  const Bytes voxel_bytes = header.has_wide_floats() ? kWideFloatBytes : volume.shape.voxel_bytes();
  check_volume_fits(volume.shape.size, voxel_bytes, limit);

  const GzipFile stream = open_for_reading(data_file(path, header));
  const Bytes bytes = volume.shape.voxels() * voxel_bytes;
  volume.voxels = std::make_unique_for_overwrite<std::byte[]>(bytes);
  std::byte* voxels = volume.voxels.get();
  skip_up_to(stream, header.data_offset());
  Bytes found = read_up_to(stream, voxels, bytes);
  // The other volumes are read too, since gzip checks its sum only at the end.
  found += skip_up_to(stream, UINT64_MAX);
  const double promised = static_cast<double>(bytes) * header.volumes();
  if (static_cast<double>(found) < promised) {
    throw InputError(
        "it is truncated: it holds {} of the {:.0f} bytes that its header promises; copy or export "
        "it again",
        found, promised);
  }

  if (header.is_swapped()) {
    for (Bytes at = 0; at < bytes; at += voxel_bytes)
      std::reverse(voxels + at, voxels + at + voxel_bytes);
  }
  if (header.has_wide_floats()) narrow_wide_floats(voxels, volume.shape.voxels());
  return volume;
}

// Puts the file's name before the message of a reader that refuses it.
template <typename Read>
auto naming_the_file(const std::string& path, const Read& read) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw InputError("{} is a folder; if it holds DICOM files, {}", path, kConvertDicom);
  // The refusal of a file that cannot be opened names it already.
  open_input(path);
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace

void check_is_volume(const std::string& path) {
  naming_the_file(path, [&] { return read_header(path); });
}

Volume read_volume(const std::string& path, Bytes limit) {
  return naming_the_file(path, [&] { return read_first_volume(path, limit); });
}

void check_mask_name(const std::string& path) {
  if (!without_ending(path, ".nii"))
    throw InputError("a mask is written as NIfTI; end {} in .nii or .nii.gz", path);
}

void write_mask(const std::string& path, const Volume& like, const MaskRows& rows) {
  const Triple& size = like.shape.size;
  const std::string header =
      NiftiHeader::parse(like.header).value_or(NiftiHeader::plain(size)).for_mask();
  // zlib's "1" is its fastest compression, and "T" none.
  const char* mode = lower_case(path).ends_with(".gz") ? "wb1e" : "wbTe";
  const auto failure = [&] {
    return Error("cannot write {}: {}; check its folder and the free space", path, errno_text());
  };
  replace_file(path, [&](const std::string& temporary) {
    GzipFile stream(gzopen(temporary.c_str(), mode), gzclose);
    if (!stream) throw failure();
    const auto write = [&](const void* data, Bytes bytes) {
      const std::size_t written = gzfwrite(data, 1, bytes, stream.get());
      if (written != bytes) throw failure();
    };
    write(header.data(), header.size());
    std::vector<std::uint8_t> row(size[kX]);
    for (std::size_t z = 0; z < size[kZ]; ++z) {
      for (std::size_t y = 0; y < size[kY]; ++y) {
        rows(y, z, row.data());
        write(row.data(), row.size());
      }
    }
    const int status = gzclose(stream.release());
    if (status != Z_OK) throw failure();
  });
}

}  // namespace numagauge
