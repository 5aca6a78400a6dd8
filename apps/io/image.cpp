#include "apps/io/image.hpp"

#include <array>
#include <filesystem>

#include "apps/io/codecs.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

using namespace std::string_view_literals;
using Reader = Image (*)(std::FILE*, Bytes);
using Writer = bool (*)(std::FILE*, const ImageShape&, const RowSource&);

Reader reader_for(std::FILE* file, const std::string& path) {
  std::array<char, 8> bytes{};
  const std::string_view start(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), file));
  std::fseek(file, 0, SEEK_SET);
  if (start.starts_with("\x89PNG")) return codecs::read_png;
  if (start.starts_with("\xff\xd8\xff")) return codecs::read_jpeg;
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(magic)) return codecs::read_tiff;
  }
  // A text editor may have put a byte-order mark before a plain PGM.
  const std::size_t mark = start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  if (start.size() > mark + 1 && start[mark] == 'P' && start[mark + 1] >= '1' &&
      start[mark + 1] <= '6') {
    std::fseek(file, static_cast<long>(mark), SEEK_SET);
    return codecs::read_pnm;
  }
  throw InputError(
      "{} is {}; give a PNG, TIFF, JPEG, PGM or PPM image", path,
      start.empty() ? "empty" : "not an image in a known format, or its first bytes are damaged");
}

std::string ending_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

Writer writer_for(const std::string& path) {
  const std::string ending = ending_of(path);
  if (ending == ".png") return codecs::write_png;
  if (ending == ".tif" || ending == ".tiff") return codecs::write_tiff;
  if (ending == ".pgm" || ending == ".ppm" || ending == ".pnm") return codecs::write_pnm;
  throw InputError(
      "cannot tell an image format from the name {}; end it in .png, .tiff, .pgm or .ppm", path);
}

}  // namespace

void codecs::corrupt(std::string_view format, std::string_view detail) {
  throw InputError("truncated or corrupt {} ({}); copy or export the file again", format, detail);
}

Image codecs::allocate(const ImageShape& shape, Bytes limit) {
  if (shape.width == 0 || shape.height == 0) corrupt("image", "its header claims no pixels");
  const double bytes = static_cast<double>(shape.row_bytes()) * static_cast<double>(shape.height);
  if (bytes > static_cast<double>(limit)) {
    throw InputError(
        "its header claims {}x{} pixels ({}), but the free memory allows {}; use a smaller image",
        shape.width, shape.height, format_size(static_cast<Bytes>(std::min(bytes, 0x1p63))),
        format_size(limit));
  }
  return {shape, std::make_unique_for_overwrite<std::byte[]>(shape.bytes())};
}

void check_is_image(const std::string& path) { reader_for(open_input(path).get(), path); }

Image read_image(const std::string& path, Bytes limit) {
  const File file = open_input(path);
  const Reader read = reader_for(file.get(), path);
  try {
    return read(file.get(), limit);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

void check_image_name(const std::string& path) { writer_for(path); }

void check_can_hold(const std::string& path, const ImageShape& shape) {
  check_writable(path);
  if (writer_for(path) != codecs::write_pnm) return;
  const std::string ending = ending_of(path);
  if (shape.channels % 2 == 0)
    throw InputError("{} cannot hold this image's alpha channel; write .png or .tiff", path);
  if (ending != ".pnm" && (ending == ".pgm") != (shape.channels == 1)) {
    throw InputError("this image is {}, so {} has the wrong ending; write {} or .png",
                     shape.channels == 1 ? "grey" : "in colour", path,
                     shape.channels == 1 ? ".pgm" : ".ppm");
  }
}

void write_image(const std::string& path, const ImageShape& shape, const RowSource& rows) {
  replace_file(path, [&](const std::string& temporary) {
    const File file(std::fopen(temporary.c_str(), "w+be"));
    if (!file || !writer_for(path)(file.get(), shape, rows) || std::fflush(file.get()) != 0) {
      throw Error("cannot write {}: {}; check its folder and the free space", path, errno_text());
    }
  });
}

}  // namespace numagauge
