#include "apps/blur/kernels.hpp"

#include <algorithm>
#include <cstring>

#include "apps/testing.hpp"
#include "base/random.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge::blur {
namespace {

struct Sample {
  ImageShape shape;
  Bytes stride = round_up(shape.row_bytes(), 64);
  Buffer in{stride * shape.height, PageKind::base};

  // The last row ends where the mapping does, so that reading past it crashes.
  std::byte* row(std::ptrdiff_t y) const {
    return in.data() + in.size() - shape.row_bytes() -
           (shape.height - 1 - std::clamp<std::ptrdiff_t>(y, 0, shape.height - 1)) * stride;
  }

  bool agrees(Kernel kernel, bool stream) const {
    const Buffer out(stride * shape.height, PageKind::base);
    std::vector<const std::byte*> from;
    std::vector<std::byte*> to;
    for (std::size_t y = 0; y < shape.height + 2; ++y) from.push_back(row(y - 1));
    for (std::size_t y = 0; y < shape.height; ++y) to.push_back(out.data() + y * stride);
    run_kernel(kernel,
               {from, to, shape.width, shape.channels, shape.sample_bytes, true, true, stream});
    std::vector<std::byte> expected(stride);
    for (std::size_t y = 0; y < shape.height; ++y) {
      reference_row(shape, from[y], from[y + 1], from[y + 2], expected.data());
      if (std::memcmp(expected.data(), to[y], stride) != 0) return false;
    }
    return true;
  }
};

TEST(BlurKernels, TheReferenceReplicatesEdgesAndRounds) {
  const std::vector<std::uint8_t> top{9, 0, 255};
  const std::vector<std::uint8_t> bottom{0, 4, 255};
  std::vector<std::uint8_t> out(3);
  const auto bytes = [](auto& row) { return std::as_bytes(std::span(row)).data(); };
  reference_row({3, 2}, bytes(top), bytes(top), bytes(bottom),
                reinterpret_cast<std::byte*>(out.data()));
  EXPECT_THAT(out, ElementsAre((40 + 4) / 9, (787 + 4) / 9, (1534 + 4) / 9));
}

TEST(BlurKernels, AllAgreeWithTheReference) {
  expect_always([] {
    const Sample sample{{pick(1, pick(1, 200)), pick(1, 11), pick(1, 4), pick(1, 2)}};
    Random random(pick(0, 1000));
    const std::uint64_t brighter = pick(0, 1) * 0xf8;
    for (std::byte& byte : sample.in.bytes())
      byte = static_cast<std::byte>(random.next() | brighter);
    RC_ASSERT(sample.agrees(Kernel::naive, false) && sample.agrees(Kernel::optimal, false));
    RC_ASSERT(sample.agrees(Kernel::simd, false) && sample.agrees(Kernel::simd, true));
  });
}

// A ramp on which the sum of nine rises by one from pixel to pixel.
TEST(BlurKernels, TheMultipliersAreExactForEverySum) {
  for (const std::size_t bytes : {1, 2}) {
    const Sample sample{{(std::size_t{9} << (8 * bytes)) - 6, 3, 1, bytes}};
    for (std::size_t y = 0; y < 3; ++y) {
      for (std::size_t x = 0; x < sample.shape.width; ++x) {
        const std::size_t value = std::min((x + 3 * y) / 9, (std::size_t{1} << (8 * bytes)) - 1);
        std::memcpy(sample.row(y) + x * bytes, &value, bytes);
      }
    }
    on_every_instruction_set([&] { EXPECT_TRUE(sample.agrees(Kernel::simd, false)); });
  }
}

}  // namespace
}  // namespace numagauge::blur
