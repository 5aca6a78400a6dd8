// TIFF through libtiff. Its own conversion gives only 8 bits and multiplies colours by alpha, so
// grey and RGB images are unpacked here, and so are the palette images that it refuses.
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
std::string first_tiff_error;
bool has_lost_palette = false;

std::string tiff_message(const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

void keep_tiff_error(const char* /*module*/, const char* format, va_list arguments) {
  if (first_tiff_error.empty()) first_tiff_error = tiff_message(format, arguments);
}

// libtiff only warns of a palette that lies beyond the file's end, and then takes the image for
// grey.
void keep_lost_palette(const char* /*module*/, const char* format, va_list arguments) {
  const std::string warning = tiff_message(format, arguments);
  if (warning.starts_with("IO error during reading of \"ColorMap\"")) has_lost_palette = true;
}

// libtiff closes the descriptor that it is given, so it gets one of its own.
Tiff open_tiff(std::FILE* file, const char* mode) {
  first_tiff_error.clear();
  has_lost_palette = false;
  TIFFSetErrorHandler(keep_tiff_error);
  TIFFSetWarningHandler(keep_lost_palette);
  const int descriptor = dup(fileno(file));
  lseek(descriptor, 0, SEEK_SET);
  Tiff tiff(TIFFFdOpen(descriptor, "the file", mode), TIFFClose);
  if (!tiff) close(descriptor);
  return tiff;
}

[[noreturn]] void refuse_tiff() {
  refuse_as_corrupt(
      "TIFF", first_tiff_error.empty() ? "its data do not match its header" : first_tiff_error);
}

unsigned short_tag(TIFF* tiff, ttag_t tag, std::uint16_t fallback = 0) {
  std::uint16_t value = fallback;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

std::size_t long_tag(TIFF* tiff, ttag_t tag) {
  std::uint32_t value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

void check_sample_format(TIFF* tiff) {
  const unsigned bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
  const unsigned format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (is_unsigned && bits >= 1 && bits <= 16) return;
  std::string_view kind = "unsigned";
  if (format == SAMPLEFORMAT_INT) kind = "signed";
  if (format == SAMPLEFORMAT_IEEEFP) kind = "floating-point";
  throw InputError("its samples are {}-bit {}; convert it to unsigned samples of 8 or 16 bits",
                   bits, kind);
}

bool libtiff_converts(TIFF* tiff, unsigned photometric) {
  const unsigned bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
  const bool is_contiguous = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
  // Version 4.5 refuses to convert uncompressed tiles of less than 1 KiB.
  const bool is_in_strips = TIFFIsTiled(tiff) == 0;
  if (photometric == PHOTOMETRIC_PALETTE) return 8 % bits == 0 && is_contiguous && is_in_strips;
  return photometric != PHOTOMETRIC_MINISWHITE && photometric != PHOTOMETRIC_MINISBLACK &&
         photometric != PHOTOMETRIC_RGB;
}

// For palettes, inks, Lab and subsampled colour, which libtiff converts to RGB of 8 bits.
Image read_converted_tiff(TIFF* tiff, std::size_t width, std::size_t height, Bytes limit) {
  Image image = allocate({.width = width, .height = height, .channels = 3}, limit);
  std::vector<std::uint32_t> packed(width * height);
  // Asking for the file's own orientation keeps the rows as they are stored.
  const auto orientation =
      static_cast<int>(short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT));
  const int converted =
      TIFFReadRGBAImageOriented(tiff, width, height, packed.data(), orientation, /*stop=*/1);
  if (converted == 0) refuse_tiff();
  for (std::size_t pixel = 0; pixel < packed.size(); ++pixel) {
    image.pixels[3 * pixel] = static_cast<std::byte>(TIFFGetR(packed[pixel]));
    image.pixels[3 * pixel + 1] = static_cast<std::byte>(TIFFGetG(packed[pixel]));
    image.pixels[3 * pixel + 2] = static_cast<std::byte>(TIFFGetB(packed[pixel]));
  }
  return image;
}

// Grey, RGB and palette images of up to 16 bits. A file stores them in pieces, which are strips or
// tiles, and holds either all of a pixel's samples together or a plane for each.
class TiffUnpacker {
 public:
  TiffUnpacker(TIFF* tiff, std::size_t width, std::size_t height, unsigned photometric)
      : tiff_(tiff),
        shape_{.width = width, .height = height},
        has_palette_(photometric == PHOTOMETRIC_PALETTE),
        zero_is_white_(photometric == PHOTOMETRIC_MINISWHITE),
        tiled_(TIFFIsTiled(tiff) != 0),
        bits_(short_tag(tiff, TIFFTAG_BITSPERSAMPLE)) {
    const unsigned samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL);
    const unsigned most_samples = has_palette_ ? 1 : 4;
    if (samples < 1 || samples > most_samples) {
      throw InputError(
          "it has {} samples a pixel; convert it to grey or RGB, with alpha or without", samples);
    }
    const bool planar = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    planes_ = planar ? samples : 1;
    samples_together_ = planar ? 1 : samples;
    if (has_palette_) {
      const int found = TIFFGetField(tiff, TIFFTAG_COLORMAP, &reds_, &greens_, &blues_);
      if (found == 0) refuse_tiff();
      colour_shift_ = has_16_bit_colours() ? 8 : 0;
      shape_.channels = 3;
    } else {
      shape_.channels = samples;
      shape_.sample_bytes = bits_ > 8 ? 2 : 1;
      if (bits_ > 8 && bits_ < 16) shape_.max_value = (1U << bits_) - 1;
    }
  }

  Image read(Bytes limit) {
    Image image = allocate(shape_, limit);
    const std::size_t piece_width = tiled_ ? long_tag(tiff_, TIFFTAG_TILEWIDTH) : shape_.width;
    const std::size_t piece_height =
        long_tag(tiff_, tiled_ ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const tmsize_t piece_bytes = tiled_ ? TIFFTileSize(tiff_) : TIFFStripSize(tiff_);
    const bool is_empty = piece_width == 0 || piece_height == 0 || piece_bytes <= 0;
    if (is_empty || static_cast<Bytes>(piece_bytes) > limit) refuse_tiff();
    piece_.resize(piece_bytes);
    piece_stride_ = divide_up(piece_width * samples_together_ * bits_, 8);

    for (unsigned plane = 0; plane < planes_; ++plane) {
      for (std::size_t top = 0; top < shape_.height; top += piece_height) {
        for (std::size_t left = 0; left < shape_.width; left += piece_width) {
          const Piece piece{.plane = plane,
                            .left = left,
                            .top = top,
                            .width = std::min(piece_width, shape_.width - left),
                            .height = std::min(piece_height, shape_.height - top)};
          decode(piece);
          unpack(piece, image);
        }
      }
    }
    return image;
  }

 private:
  // As much of a strip or tile as lies within the image.
  struct Piece {
    unsigned plane;
    std::size_t left;
    std::size_t top;
    std::size_t width;
    std::size_t height;
  };

  void decode(const Piece& piece) {
    const auto room = static_cast<tmsize_t>(piece_.size());
    tmsize_t decoded = 0;
    if (tiled_) {
      const std::uint32_t tile = TIFFComputeTile(tiff_, piece.left, piece.top, 0, piece.plane);
      decoded = TIFFReadEncodedTile(tiff_, tile, piece_.data(), room);
    } else {
      const std::uint32_t strip = TIFFComputeStrip(tiff_, piece.top, piece.plane);
      decoded = TIFFReadEncodedStrip(tiff_, strip, piece_.data(), room);
    }
    if (decoded < 0 || static_cast<Bytes>(decoded) < piece.height * piece_stride_) refuse_tiff();
  }

  void unpack(const Piece& piece, Image& image) const {
    for (std::size_t y = 0; y < piece.height; ++y) {
      const std::uint8_t* stored = &piece_[y * piece_stride_];
      std::byte* row = image.row(piece.top + y);
      for (std::size_t x = 0; x < piece.width; ++x) {
        for (std::size_t sample = 0; sample < samples_together_; ++sample) {
          const unsigned value = stored_sample(stored, x * samples_together_ + sample);
          if (has_palette_) {
            put_colour(row, piece.left + x, value);
          } else {
            put_sample(row, piece.left + x, piece.plane + sample, value);
          }
        }
      }
    }
  }

  // libtiff has put 16-bit samples into the host's order. Other depths are packed, highest bit
  // first.
  unsigned stored_sample(const std::uint8_t* row, std::size_t index) const {
    if (bits_ == 8) return row[index];
    std::uint16_t value = 0;
    if (bits_ == 16) {
      std::memcpy(&value, row + 2 * index, sizeof(value));
      return value;
    }
    for (std::size_t bit = index * bits_; bit < (index + 1) * bits_; ++bit)
      value = (value << 1) | ((row[bit / 8] >> (7 - bit % 8)) & 1);
    return value;
  }

  // They should have, but some programs write 0 to 255. libtiff tells them apart in the same way.
  bool has_16_bit_colours() const {
    for (unsigned entry = 0; entry < 1U << bits_; ++entry) {
      if (std::max({reds_[entry], greens_[entry], blues_[entry]}) > UINT8_MAX) return true;
    }
    return false;
  }

  void put_colour(std::byte* row, std::size_t x, unsigned entry) const {
    row[3 * x] = static_cast<std::byte>(reds_[entry] >> colour_shift_);
    row[3 * x + 1] = static_cast<std::byte>(greens_[entry] >> colour_shift_);
    row[3 * x + 2] = static_cast<std::byte>(blues_[entry] >> colour_shift_);
  }

  void put_sample(std::byte* row, std::size_t x, std::size_t channel, unsigned value) const {
    const unsigned white = (1U << bits_) - 1;
    if (zero_is_white_ && channel == 0) value = white - value;
    if (bits_ < 8) value = value * UINT8_MAX / white;
    const std::size_t index = x * shape_.channels + channel;
    if (shape_.sample_bytes == 1) {
      row[index] = static_cast<std::byte>(value);
    } else {
      reinterpret_cast<std::uint16_t*>(row)[index] = static_cast<std::uint16_t>(value);
    }
  }

  TIFF* tiff_;
  ImageShape shape_;
  bool has_palette_;
  bool zero_is_white_;
  bool tiled_;
  unsigned bits_;
  unsigned planes_ = 1;
  unsigned samples_together_ = 1;
  // libtiff owns the palette.
  std::uint16_t* reds_ = nullptr;
  std::uint16_t* greens_ = nullptr;
  std::uint16_t* blues_ = nullptr;
  unsigned colour_shift_ = 0;
  std::vector<std::uint8_t> piece_;
  Bytes piece_stride_ = 0;
};

}  // namespace

Image read_tiff(std::FILE* file, Bytes limit) {
  // Without "m" libtiff maps the file, and one that shrinks meanwhile would end in SIGBUS.
  const Tiff owner = open_tiff(file, "rm");
  TIFF* tiff = owner.get();
  if (tiff == nullptr) refuse_tiff();
  if (has_lost_palette) refuse_as_corrupt("TIFF", "its palette is cut off");
  check_sample_format(tiff);
  const std::size_t width = long_tag(tiff, TIFFTAG_IMAGEWIDTH);
  const std::size_t height = long_tag(tiff, TIFFTAG_IMAGELENGTH);
  const unsigned photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (libtiff_converts(tiff, photometric)) return read_converted_tiff(tiff, width, height, limit);
  return TiffUnpacker(tiff, width, height, photometric).read(limit);
}

bool write_tiff(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  // A classic TIFF ends at 4 GiB, with its tables. Mode "w8" writes BigTIFF.
  constexpr Bytes kLargestClassicImage = 3 * kGiB;
  const Tiff owner = open_tiff(file, shape.bytes() > kLargestClassicImage ? "w8" : "w");
  TIFF* tiff = owner.get();
  if (tiff == nullptr) return false;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.width));
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.height));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(shape.channels));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * shape.sample_bytes));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               shape.is_grey() ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (shape.has_alpha()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);

  // libtiff may change the row that it is given.
  std::vector<std::byte> row(shape.row_bytes());
  for (std::size_t y = 0; y < shape.height; ++y) {
    std::copy_n(rows(y), row.size(), row.begin());
    const int status = TIFFWriteScanline(tiff, row.data(), y, 0);
    if (status < 0) return false;
  }
  return TIFFFlush(tiff) == 1;
}

}  // namespace numagauge::codecs
