#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "apps/io/codecs.hpp"

namespace numagauge::codecs {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

// libtiff before 4.5 has only process-wide handlers.
std::string first_error;

void keep_error(const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (first_error.empty()) first_error = text.data();
}

Tiff open_tiff(std::FILE* file, const char* mode) {
  first_error.clear();
  TIFFSetErrorHandler(keep_error);
  TIFFSetWarningHandler(nullptr);
  const int descriptor = dup(fileno(file));
  lseek(descriptor, 0, SEEK_SET);
  Tiff tiff(TIFFFdOpen(descriptor, "the file", mode), TIFFClose);
  if (!tiff) close(descriptor);
  return tiff;
}

[[noreturn]] void fail() {
  corrupt("TIFF", first_error.empty() ? "its data do not match its header" : first_error);
}

template <typename T>
T field(TIFF* tiff, ttag_t tag, T fallback = 0) {
  T value = fallback;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// For inks, Lab and subsampled colour, which libtiff converts itself, to 8 bits.
Image read_converted(TIFF* tiff, ImageShape shape, Bytes limit) {
  shape.channels = 3;
  shape.sample_bytes = 1;
  Image image = allocate(shape, limit);
  std::vector<std::uint32_t> packed(shape.width * shape.height);
  const int orientation = field<std::uint16_t>(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (TIFFReadRGBAImageOriented(tiff, shape.width, shape.height, packed.data(), orientation, 1) ==
      0)
    fail();
  for (std::size_t index = 0; index < 3 * packed.size(); ++index)
    image.pixels[index] = static_cast<std::byte>(packed[index / 3] >> (8 * (index % 3)));
  return image;
}

// Grey, RGB and palette images of up to 16 bits, in strips or tiles, with planes or without.
class Reader {
 public:
  Reader(TIFF* tiff, ImageShape shape, int photometric)
      : tiff_(tiff),
        shape_(shape),
        photometric_(photometric),
        bits_(field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
        samples_(field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)),
        planes_(field<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples_
                                                                                          : 1),
        tiled_(TIFFIsTiled(tiff) != 0) {
    const bool palette = photometric == PHOTOMETRIC_PALETTE;
    if (samples_ < 1 || samples_ > (palette ? 1 : 4)) {
      throw InputError(
          "it has {} samples a pixel; convert it to grey or RGB, with alpha or without", samples_);
    }
    if (palette &&
        TIFFGetField(tiff, TIFFTAG_COLORMAP, colours_.data(), &colours_[1], &colours_[2]) == 0)
      fail();
    shape_.channels = palette ? 3 : samples_;
    shape_.sample_bytes = bits_ > 8 && !palette ? 2 : 1;
  }

  Image read(Bytes limit) {
    Image image = allocate(shape_, limit);
    const std::size_t across =
        tiled_ ? field<std::uint32_t>(tiff_, TIFFTAG_TILEWIDTH) : shape_.width;
    const std::size_t down =
        field<std::uint32_t>(tiff_, tiled_ ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const tmsize_t size = tiled_ ? TIFFTileSize(tiff_) : TIFFStripSize(tiff_);
    if (across == 0 || down == 0 || size <= 0 || static_cast<Bytes>(size) > limit) fail();
    piece_.resize(size);
    stride_ = divide_up(across * (samples_ / planes_) * bits_, 8);
    for (unsigned plane = 0; plane < planes_; ++plane) {
      for (std::size_t y = 0; y < shape_.height; y += down) {
        for (std::size_t x = 0; x < shape_.width; x += across) {
          read_piece(image, plane, x, y, std::min(across, shape_.width - x),
                     std::min(down, shape_.height - y));
        }
      }
    }
    return image;
  }

 private:
  void read_piece(Image& image, unsigned plane, std::size_t left, std::size_t top,
                  std::size_t width, std::size_t height) {
    const auto size = static_cast<tmsize_t>(piece_.size());
    const tmsize_t got =
        tiled_
            ? TIFFReadEncodedTile(tiff_, TIFFComputeTile(tiff_, left, top, 0, plane), piece_.data(),
                                  size)
            : TIFFReadEncodedStrip(tiff_, TIFFComputeStrip(tiff_, top, plane), piece_.data(), size);
    if (got < 0 || static_cast<std::size_t>(got) < height * stride_) fail();
    const std::size_t together = samples_ / planes_;
    for (std::size_t y = 0; y < height; ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        for (std::size_t sample = 0; sample < together; ++sample) {
          put(image.row(top + y), left + x, plane + sample,
              get(&piece_[y * stride_], x * together + sample));
        }
      }
    }
  }

  unsigned get(const std::uint8_t* row, std::size_t index) const {
    if (bits_ == 8) return row[index];
    std::uint16_t value = 0;
    if (bits_ == 16) {
      std::memcpy(&value, row + 2 * index, 2);
      return value;
    }
    for (std::size_t bit = index * bits_; bit < (index + 1) * bits_; ++bit)
      value = value << 1 | ((row[bit / 8] >> (7 - bit % 8)) & 1);
    return value;
  }

  void put(std::byte* row, std::size_t x, std::size_t channel, unsigned value) const {
    if (photometric_ == PHOTOMETRIC_PALETTE) {
      for (std::size_t colour = 0; colour < 3; ++colour)
        row[3 * x + colour] = static_cast<std::byte>(colours_[colour][value] >> 8);
      return;
    }
    const unsigned white = (1U << bits_) - 1;
    if (photometric_ == PHOTOMETRIC_MINISWHITE && channel == 0) value = white - value;
    if (shape_.sample_bytes == 2) {
      reinterpret_cast<std::uint16_t*>(row)[x * samples_ + channel] =
          static_cast<std::uint16_t>(value);
    } else {
      row[x * samples_ + channel] =
          static_cast<std::byte>(bits_ == 8 ? value : value * 255 / white);
    }
  }

  TIFF* tiff_;
  ImageShape shape_;
  int photometric_;
  unsigned bits_;
  unsigned samples_;
  unsigned planes_;
  bool tiled_;
  std::array<std::uint16_t*, 3> colours_{};
  std::vector<std::uint8_t> piece_;
  std::size_t stride_ = 0;
};

}  // namespace

Image read_tiff(std::FILE* file, Bytes limit) {
  // Without "m" libtiff maps the file, and one that shrinks meanwhile would end in SIGBUS.
  const Tiff owner = open_tiff(file, "rm");
  TIFF* tiff = owner.get();
  if (tiff == nullptr) fail();
  const ImageShape shape{field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                         field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH)};
  const int bits = field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const int format = field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  if (bits < 1 || bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)) {
    const std::string_view kind = format == SAMPLEFORMAT_INT ? "signed" : "unsigned";
    throw InputError("its samples are {}-bit {}; convert it to unsigned samples of 8 or 16 bits",
                     bits, format == SAMPLEFORMAT_IEEEFP ? "floating-point" : kind);
  }
  const int photometric = field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric > PHOTOMETRIC_PALETTE) return read_converted(tiff, shape, limit);
  return Reader(tiff, shape, photometric).read(limit);
}

bool write_tiff(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  const Tiff owner = open_tiff(file, shape.bytes() > 3 * kGiB ? "w8" : "w");
  TIFF* tiff = owner.get();
  if (tiff == nullptr) return false;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.width));
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.height));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(shape.channels));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * shape.sample_bytes));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               shape.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (shape.channels % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  // libtiff may change the row that it is given.
  std::vector<std::byte> row(shape.row_bytes());
  for (std::size_t y = 0; y < shape.height; ++y) {
    std::copy_n(rows(y), row.size(), row.begin());
    if (TIFFWriteScanline(tiff, row.data(), y, 0) < 0) return false;
  }
  return TIFFFlush(tiff) == 1;
}

}  // namespace numagauge::codecs
