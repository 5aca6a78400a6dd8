#include "apps/io/wide_floats.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "base/testing.hpp"

namespace numagauge {
namespace {

// Each number is its low word and then its high word.
std::vector<double> narrowed(std::vector<std::uint64_t> words) {
  std::vector<double> numbers(words.size() / 2);
  narrow_wide_floats(reinterpret_cast<std::byte*>(words.data()), numbers.size());
  std::memcpy(numbers.data(), words.data(), numbers.size() * sizeof(double));
  return numbers;
}

TEST(WideFloats, BothFormatsAreToldApartAndRead) {
  const auto expected = ElementsAre(0, 1.5, -2, 1.0 / 3, testing::IsNan());
  EXPECT_THAT(narrowed({0, 0,                                    //
                        0, 0x3fff800000000000,                   //
                        0, 0xc000000000000000,                   //
                        0x5555555555555555, 0x3ffd555555555555,  //
                        0, 0x7fff800000000000}),
              expected);
  EXPECT_THAT(narrowed({0, 0,                        //
                        0xc000000000000000, 0x3fff,  //
                        0x8000000000000000, 0xc000,  //
                        0xaaaaaaaaaaaaaaab, 0x3ffd,  //
                        0xc000000000000000, 0x7fff}),
              expected);
}

}  // namespace
}  // namespace numagauge
