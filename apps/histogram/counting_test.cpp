#include "apps/histogram/counting.hpp"

#include <span>

#include "apps/testing.hpp"
#include "base/random.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge::histogram {
namespace {

// It counts two items of these rows. Only the bits of `varying` differ from sample to sample, so
// that all can fall into one bin, or one quarter of the bins.
void expect_right_counts(const ImageShape& shape, std::uint8_t varying) {
  // The row ends where the mapping does, so that reading past it crashes.
  const Buffer memory(shape.row_bytes(), PageKind::base);
  const std::span<std::byte> row = memory.bytes().last(shape.row_bytes());
  Random random(shape.row_bytes());
  const std::uint64_t fixed = random.next() & ~std::uint64_t{varying};
  for (std::byte& byte : row) byte = static_cast<std::byte>(fixed | (random.next() & varying));
  Counts expected{};
  for (std::size_t sample = 0; sample < shape.row_samples(); ++sample) {
    const std::byte upper_byte = row[(sample + 1) * shape.sample_bytes - 1];
    expected[sample % shape.channels][std::to_integer<int>(upper_byte)] += 2 * shape.height;
  }

  on_every_instruction_set([&] {
    Tally tally(shape);
    Counts counts{};
    for (int item = 0; item < 2; ++item) {
      for (std::size_t y = 0; y < shape.height; ++y) tally.count_row(row.data());
      tally.move_into(counts);
    }
    EXPECT_TRUE(counts == expected) << shape.width << " pixels of " << shape.channels << " x "
                                    << shape.sample_bytes << " bytes, varying " << int{varying};
  });
}

TEST(Tally, CountsEveryKindOfPixelByChannel) {
  for (const std::size_t width : {1, 12, 47, 48, 49, 64, 255, 1001, 4096, 4288, 9001}) {
    for (const std::size_t channels : {1, 2, 3, 4}) {
      for (const std::size_t sample_bytes : {1, 2}) {
        for (const std::uint8_t varying : {0xff, 0x3f, 0})
          expect_right_counts({width, 5, channels, sample_bytes}, varying);
      }
    }
  }
}

}  // namespace
}  // namespace numagauge::histogram
