// What the tests of the image formats share.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "apps/io/image.hpp"
#include "base/random.hpp"
#include "base/testing.hpp"

namespace numagauge {

// All the samples of an image, row after row.
using Samples = std::vector<unsigned>;

inline Samples random_samples(std::size_t count, unsigned bits) {
  Random random(count + bits);
  Samples samples(count);
  for (unsigned& sample : samples) sample = random.below(1U << bits);
  return samples;
}

// As PNG, TIFF and PBM store a row: highest bit first, and padded to a whole byte.
inline std::vector<std::uint8_t> packed_row(const unsigned* samples, std::size_t count,
                                            unsigned bits) {
  std::vector<std::uint8_t> bytes(divide_up(count * bits, 8));
  for (std::size_t bit = 0; bit < count * bits; ++bit) {
    const unsigned value = (samples[bit / bits] >> (bits - 1 - bit % bits)) & 1;
    bytes[bit / 8] |= value << (7 - bit % 8);
  }
  return bytes;
}

inline Samples samples_of(const Image& image) {
  Samples samples(image.shape.samples());
  const std::size_t bytes = image.shape.sample_bytes;
  for (std::size_t index = 0; index < samples.size(); ++index)
    std::memcpy(&samples[index], &image.pixels[index * bytes], bytes);
  return samples;
}

// Each sample's share of white.
inline std::vector<double> brightness_of(const Image& image) {
  const unsigned full_range = (1U << (8 * image.shape.sample_bytes)) - 1;
  const double white = image.shape.max_value == 0 ? full_range : image.shape.max_value;
  std::vector<double> shares;
  for (const unsigned sample : samples_of(image)) shares.push_back(sample / white);
  return shares;
}

inline void expect_to_survive_every_output_format(const Image& image) {
  const ScratchFolder folder;
  for (const char* name :
       {"out.png", "out.TIF", image.shape.has_alpha() ? "out.tiff" : "out.pnm"}) {
    write_image(folder / name, image.shape, [&](std::size_t y) { return image.row(y); });
    const double half_a_step = 0.5 / ((1U << (8 * image.shape.sample_bytes)) - 1);
    EXPECT_THAT(brightness_of(read_image(folder / name, kGiB)),
                testing::Pointwise(testing::DoubleNear(half_a_step), brightness_of(image)))
        << name;
  }
}

// The file must decode to this, be refused when it is cut or too large, and survive being written.
inline void expect_image(const std::string& path, const ImageShape& shape, const Samples& samples) {
  const Image image = read_image(path, kGiB);
  EXPECT_EQ(image.shape.width, shape.width);
  EXPECT_EQ(image.shape.height, shape.height);
  EXPECT_EQ(image.shape.channels, shape.channels);
  EXPECT_EQ(image.shape.sample_bytes, shape.sample_bytes);
  EXPECT_EQ(samples_of(image), samples);
  expect_to_survive_every_output_format(image);

  EXPECT_THAT(refusal_of([&] { read_image(path, shape.bytes() - 1); }), HasSubstr("header claims"));
  const std::string whole = read_input(path);
  const ScratchFolder folder;
  const std::string cut = folder.put("cut", whole.substr(0, whole.size() / 2));
  EXPECT_THAT(refusal_of([&] { read_image(cut, kGiB); }), HasSubstr("truncated or corrupt"));
}

}  // namespace numagauge
