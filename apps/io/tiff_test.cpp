// Grey, RGB and palette files, written through libtiff.
#include <tiffio.h>

#include <algorithm>

#include "apps/io/testing.hpp"

namespace numagauge {
namespace {

// Neither is a whole number of tiles or strips.
constexpr std::uint32_t kTiffWidth = 37;
constexpr std::uint32_t kTiffHeight = 21;
constexpr std::uint32_t kPieceSide = 16;

struct TiffKind {
  unsigned photometric = PHOTOMETRIC_MINISBLACK;
  unsigned channels = 1;  // as stored
  unsigned bits = 8;
  bool tiled = false;
  bool planar = false;
  const char* mode = "w";  // "b" is big-endian, and "8" BigTIFF
  unsigned compression = COMPRESSION_NONE;
  unsigned format = SAMPLEFORMAT_UINT;
  unsigned map_factor = 257;  // 1 gives a colour map of 0 to 255
};

unsigned map_colour(unsigned entry, unsigned channel) {
  return (entry * (5 + 2 * channel) + 9) % 256;
}

void write_tags(TIFF* tiff, const TiffKind& kind) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, kTiffWidth);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, kTiffHeight);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, kind.photometric);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, kind.channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, kind.bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, kind.format);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, kind.compression);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
               kind.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  if (kind.tiled) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kPieceSide);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, kPieceSide);
  } else {
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, kPieceSide);
  }
  if (kind.photometric != PHOTOMETRIC_PALETTE) return;
  std::array<std::vector<std::uint16_t>, 3> map;
  for (unsigned channel = 0; channel < 3; ++channel) {
    for (unsigned entry = 0; entry < 1U << kind.bits; ++entry)
      map[channel].push_back(kind.map_factor * map_colour(entry, channel));
  }
  TIFFSetField(tiff, TIFFTAG_COLORMAP, map[0].data(), map[1].data(), map[2].data());
}

// A tile is stored whole, also where it reaches beyond the image.
void write_piece(TIFF* tiff, const TiffKind& kind, const Samples& samples, unsigned plane,
                 std::uint32_t left, std::uint32_t top) {
  const std::uint32_t right = kind.tiled ? left + kPieceSide : kTiffWidth;
  const std::uint32_t bottom =
      kind.tiled ? top + kPieceSide : std::min(top + kPieceSide, kTiffHeight);
  std::vector<std::uint8_t> piece;
  for (std::uint32_t y = top; y < bottom; ++y) {
    Samples row;
    for (std::uint32_t x = left; x < right; ++x) {
      const std::size_t pixel = x < kTiffWidth && y < kTiffHeight ? y * kTiffWidth + x : 0;
      for (unsigned channel = 0; channel < kind.channels; ++channel) {
        if (!kind.planar || channel == plane)
          row.push_back(samples[pixel * kind.channels + channel]);
      }
    }
    std::vector<std::uint8_t> bytes = packed_row(row.data(), row.size(), kind.bits);
    // libtiff takes 16-bit samples in the host's order.
    if (kind.bits == 16)
      TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(bytes.data()), std::ssize(row));
    piece.insert(piece.end(), bytes.begin(), bytes.end());
  }
  if (kind.tiled) {
    TIFFWriteEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), piece.data(),
                         std::ssize(piece));
  } else {
    TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), piece.data(),
                          std::ssize(piece));
  }
}

Samples write_test_tiff(const std::string& path, const TiffKind& kind) {
  Samples samples = random_samples(kTiffWidth * kTiffHeight * kind.channels, kind.bits);
  TIFF* tiff = TIFFOpen(path.c_str(), kind.mode);
  write_tags(tiff, kind);
  for (unsigned plane = 0; plane < (kind.planar ? kind.channels : 1); ++plane) {
    for (std::uint32_t top = 0; top < kTiffHeight; top += kPieceSide) {
      for (std::uint32_t left = 0; left < kTiffWidth; left += kind.tiled ? kPieceSide : kTiffWidth)
        write_piece(tiff, kind, samples, plane, left, top);
    }
  }
  TIFFClose(tiff);
  return samples;
}

void expect_tiff(const TiffKind& kind) {
  SCOPED_TRACE(fmt::format("photometric {}, {} x {} bits, tiled {}, planar {}, mode {}",
                           kind.photometric, kind.channels, kind.bits, kind.tiled, kind.planar,
                           kind.mode));
  const ScratchFolder folder;
  const unsigned white = (1U << kind.bits) - 1;
  const bool has_palette = kind.photometric == PHOTOMETRIC_PALETTE;
  Samples samples;
  for (const unsigned stored : write_test_tiff(folder / "in.tiff", kind)) {
    if (has_palette) {
      for (unsigned channel = 0; channel < 3; ++channel)
        samples.push_back(map_colour(stored, channel));
      continue;
    }
    const unsigned light = kind.photometric == PHOTOMETRIC_MINISWHITE ? white - stored : stored;
    samples.push_back(kind.bits < 8 ? light * UINT8_MAX / white : light);
  }
  const ImageShape shape{.width = kTiffWidth,
                         .height = kTiffHeight,
                         .channels = samples.size() / (kTiffWidth * kTiffHeight),
                         .sample_bytes = has_palette ? 1 : divide_up(kind.bits, 8)};
  expect_image(folder / "in.tiff", shape, samples);
  if (has_palette || kind.bits <= 8) return;
  EXPECT_DOUBLE_EQ(brightness_of(read_image(folder / "in.tiff", kMiB)).front(),
                   static_cast<double>(samples.front()) / white);
}

TEST(Tiff, EveryKindDecodesToItsSamples) {
  for (const bool tiled : {false, true}) {
    for (const unsigned bits : {1, 4, 8, 9, 10, 11, 12, 13, 14, 15, 16}) {
      expect_tiff({PHOTOMETRIC_MINISBLACK, 1, bits, tiled});
      expect_tiff({PHOTOMETRIC_MINISWHITE, 1, bits, tiled});
    }
    for (const unsigned bits : {1, 2, 4, 6, 8}) {
      for (const unsigned factor : {1, 257}) {
        expect_tiff({.photometric = PHOTOMETRIC_PALETTE,
                     .bits = bits,
                     .tiled = tiled,
                     .map_factor = factor});
      }
    }
    for (const bool planar : {false, true}) {
      expect_tiff({PHOTOMETRIC_MINISBLACK, 2, 8, tiled, planar});
      expect_tiff({PHOTOMETRIC_RGB, 3, 8, tiled, planar, "w", COMPRESSION_LZW});
      expect_tiff({PHOTOMETRIC_RGB, 3, 16, tiled, planar, "wb", COMPRESSION_ADOBE_DEFLATE});
      expect_tiff({PHOTOMETRIC_RGB, 3, 12, tiled, planar});
      expect_tiff({PHOTOMETRIC_RGB, 4, 16, tiled, planar, "w8"});
      expect_tiff({PHOTOMETRIC_RGB, 4, 8, tiled, planar, "wb8"});
    }
  }
}

TEST(Tiff, SignedSamplesAreRefusedWithARemedy) {
  const ScratchFolder folder;
  write_test_tiff(folder / "in.tiff", {.bits = 16, .format = SAMPLEFORMAT_INT});
  EXPECT_THAT(refusal_of([&] { read_image(folder / "in.tiff", kMiB); }),
              HasSubstr("16-bit signed; convert it"));
}

}  // namespace
}  // namespace numagauge
