#include "apps/histogram/counting.hpp"

#include <vector>

#include "base/random.hpp"
#include "base/testing.hpp"

namespace numagauge::histogram {
namespace {

void expect_right_counts(const ImageShape& shape) {
  Random random(shape.row_bytes());
  std::vector<std::uint8_t> row(shape.row_bytes());
  for (std::uint8_t& byte : row) byte = random.next();
  Counts expected{};
  for (std::size_t sample = 0; sample < shape.row_samples(); ++sample) {
    const std::uint8_t upper_byte = row[(sample + 1) * shape.sample_bytes - 1];
    expected[sample % shape.channels][upper_byte] += 2;
  }

  Tally tally{};
  Counts counts{};
  for (int item = 0; item < 2; ++item) {
    tally.count_row(shape, reinterpret_cast<const std::byte*>(row.data()));
    tally.move_into(counts, shape.channels);
  }
  EXPECT_EQ(counts, expected) << shape.width << " pixels of " << shape.channels << " x "
                              << shape.sample_bytes << " bytes";
}

TEST(Tally, CountsEveryKindOfPixelByChannel) {
  for (const std::size_t width : {1, 12, 47, 48, 49, 1001}) {
    for (const std::size_t channels : {1, 2, 3, 4}) {
      for (const std::size_t sample_bytes : {1, 2})
        expect_right_counts({width, 1, channels, sample_bytes});
    }
  }
}

}  // namespace
}  // namespace numagauge::histogram
