#include <fmt/ranges.h>

#include "apps/io/testing.hpp"

namespace numagauge {
namespace {

constexpr std::size_t kNetpbmWidth = 13;
constexpr std::size_t kNetpbmHeight = 5;

void expect_netpbm(std::string_view magic, bool is_plain, std::size_t channels, unsigned bits) {
  SCOPED_TRACE(fmt::format("{} with {} bits", magic, bits));
  const bool is_bitmap = bits == 1;
  const ImageShape shape{kNetpbmWidth, kNetpbmHeight, channels, divide_up(bits, 8)};
  Samples samples = random_samples(shape.samples(), bits);

  std::string file = fmt::format("{}\n{} {}\n", magic, shape.width, shape.height);
  if (!is_bitmap) file += fmt::format("{}\n", (1U << bits) - 1);
  if (is_plain) {
    file += fmt::format("{}\n", fmt::join(samples, " "));
  } else {
    const unsigned stored_bits = is_bitmap ? 1 : round_up(bits, 8);
    for (std::size_t y = 0; y < shape.height; ++y) {
      const auto row =
          packed_row(&samples[y * shape.row_samples()], shape.row_samples(), stored_bits);
      file.append(row.begin(), row.end());
    }
  }
  if (is_bitmap) {
    for (unsigned& sample : samples) sample = sample == 1 ? 0 : UINT8_MAX;
  }
  const ScratchFolder folder;
  expect_image(folder.put("in", file), shape, samples);
}

TEST(Netpbm, EveryKindDecodesToItsSamples) {
  expect_netpbm("P1", /*is_plain=*/true, 1, 1);
  expect_netpbm("P4", /*is_plain=*/false, 1, 1);
  for (const unsigned bits : {6, 8, 12, 16}) {
    expect_netpbm("P2", /*is_plain=*/true, 1, bits);
    expect_netpbm("P3", /*is_plain=*/true, 3, bits);
    expect_netpbm("P5", /*is_plain=*/false, 1, bits);
    expect_netpbm("P6", /*is_plain=*/false, 3, bits);
  }
}

TEST(Netpbm, IsReadAsPeopleSaveIt) {
  using namespace std::string_literals;
  const ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return samples_of(read_image(folder.put("misnamed.png", text), kMiB));
  };
  EXPECT_THAT(read("\xef\xbb\xbfP2\r\n# by hand\r\n2 1\r\n9\r\n4\t5"), ElementsAre(4, 5));
  EXPECT_THAT(read("P5\r\n2 1\r\n255\r\n\x01\x02"), ElementsAre(1, 2));
  EXPECT_THAT(read("P5 2 1 255\r\n\x02"), ElementsAre('\n', 2));
  EXPECT_THAT(read("P1 3 1 010"), ElementsAre(255, 0, 255));
  EXPECT_THAT(refusal_of([&] { read("P2 1 1 9 10"); }), HasSubstr("above 9"));
  EXPECT_THAT(refusal_of([&] { read("P6 2000000000 2000000000 65535 "); }),
              HasSubstr("header claims"));
  EXPECT_THAT(refusal_of([&] { read("P5 0 0 255 \0"s); }), HasSubstr("no pixels"));
}

}  // namespace
}  // namespace numagauge
