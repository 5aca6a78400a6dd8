// Files of every kind that the PNG standard allows, written here through libpng.
#include <png.h>

#include "apps/io/testing.hpp"

namespace numagauge {
namespace {

// Odd sizes leave part of a byte at a row's end, and part of an interlacing cell at both edges.
constexpr std::size_t kPngWidth = 13;
constexpr std::size_t kPngHeight = 11;

struct PngKind {
  int colour_type = PNG_COLOR_TYPE_GRAY;
  std::size_t channels = 1;  // as stored
  unsigned bits = 8;
  bool interlaced = false;
  bool transparency = false;  // a tRNS chunk: an alpha for each entry, or one transparent colour

  bool has_palette() const { return colour_type == PNG_COLOR_TYPE_PALETTE; }
};

png_color palette_colour(unsigned entry) {
  return {static_cast<png_byte>(entry), static_cast<png_byte>(255 - entry),
          static_cast<png_byte>(7 * entry)};
}
png_byte palette_alpha(unsigned entry) { return static_cast<png_byte>(3 * entry + 1); }

// The transparent colour is that of the first pixel.
void write_test_png(const std::string& path, const PngKind& kind, const Samples& samples) {
  const File file(std::fopen(path.c_str(), "wb"));
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file.get());
  png_set_IHDR(png, info, kPngWidth, kPngHeight, static_cast<int>(kind.bits), kind.colour_type,
               kind.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // Samples are taken as stored, whatever the gamma.
  png_set_gAMA(png, info, 0.35);

  std::vector<png_color> palette;
  std::vector<png_byte> alphas;
  if (kind.has_palette()) {
    for (unsigned entry = 0; entry < 1U << kind.bits; ++entry) {
      palette.push_back(palette_colour(entry));
      alphas.push_back(palette_alpha(entry));
    }
    png_set_PLTE(png, info, palette.data(), static_cast<int>(palette.size()));
  }
  const auto first = [&](std::size_t channel) {
    return static_cast<png_uint_16>(samples[channel]);
  };
  png_color_16 transparent{.red = first(0), .green = first(1), .blue = first(2), .gray = first(0)};
  if (kind.transparency)
    png_set_tRNS(png, info, alphas.data(), static_cast<int>(alphas.size()), &transparent);

  png_write_info(png, info);
  const std::size_t row_samples = kPngWidth * kind.channels;
  const int passes = png_set_interlace_handling(png);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t y = 0; y < kPngHeight; ++y)
      png_write_row(png, packed_row(&samples[y * row_samples], row_samples, kind.bits).data());
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
}

Samples expanded(const PngKind& kind, const Samples& stored) {
  const unsigned stored_white = (1U << kind.bits) - 1;
  const unsigned white = kind.bits == 16 ? UINT16_MAX : UINT8_MAX;
  Samples samples;
  for (std::size_t first = 0; first < stored.size(); first += kind.channels) {
    const unsigned* pixel = &stored[first];
    if (kind.has_palette()) {
      const png_color colour = palette_colour(*pixel);
      samples.insert(samples.end(), {colour.red, colour.green, colour.blue});
      if (kind.transparency) samples.push_back(palette_alpha(*pixel));
      continue;
    }
    for (std::size_t channel = 0; channel < kind.channels; ++channel)
      samples.push_back(pixel[channel] * (white / stored_white));
    const bool is_transparent = std::equal(pixel, pixel + kind.channels, stored.begin());
    if (kind.transparency) samples.push_back(is_transparent ? 0 : white);
  }
  return samples;
}

void expect_png(const PngKind& kind) {
  SCOPED_TRACE(fmt::format("colour type {}, {} bits, interlaced {}, tRNS {}", kind.colour_type,
                           kind.bits, kind.interlaced, kind.transparency));
  const ScratchFolder folder;
  const Samples stored = random_samples(kPngWidth * kPngHeight * kind.channels, kind.bits);
  write_test_png(folder / "in.png", kind, stored);
  const Samples samples = expanded(kind, stored);
  const ImageShape shape{.width = kPngWidth,
                         .height = kPngHeight,
                         .channels = samples.size() / (kPngWidth * kPngHeight),
                         .sample_bytes = divide_up(kind.bits, 8)};
  expect_image(folder / "in.png", shape, samples);
}

TEST(Png, EveryKindDecodesToItsSamples) {
  for (const bool interlaced : {false, true}) {
    for (const bool transparency : {false, true}) {
      for (const unsigned bits : {1, 2, 4, 8, 16})
        expect_png({PNG_COLOR_TYPE_GRAY, 1, bits, interlaced, transparency});
      for (const unsigned bits : {1, 2, 4, 8})
        expect_png({PNG_COLOR_TYPE_PALETTE, 1, bits, interlaced, transparency});
      for (const unsigned bits : {8, 16})
        expect_png({PNG_COLOR_TYPE_RGB, 3, bits, interlaced, transparency});
    }
    for (const unsigned bits : {8, 16}) {
      expect_png({PNG_COLOR_TYPE_GRAY_ALPHA, 2, bits, interlaced});
      expect_png({PNG_COLOR_TYPE_RGB_ALPHA, 4, bits, interlaced});
    }
  }
}

TEST(Png, ADamagedByteIsRefusedWithTheFilesName) {
  const ScratchFolder folder;
  write_test_png(folder / "in.png", {}, random_samples(kPngWidth * kPngHeight, 8));
  const std::string whole = read_input(folder / "in.png");
  for (const std::size_t at : {std::size_t{1}, whole.find("IHDR") + 7, whole.find("IDAT") + 20}) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    const std::string path = folder.put("damaged.png", damaged);
    EXPECT_THAT(refusal_of([&] { read_image(path, kMiB); }), HasSubstr("damaged.png")) << at;
  }
}

}  // namespace
}  // namespace numagauge
