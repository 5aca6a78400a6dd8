#include "apps/blur/kernels.hpp"

#include <algorithm>
#include <cstring>

#include "apps/testing.hpp"
#include "base/random.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge::blur {
namespace {

struct TestImage {
  ImageShape shape;
  Bytes stride = round_up(shape.row_bytes(), 64);
  Buffer memory{stride * shape.height, PageKind::base};

  // The last row ends where the mapping does, so that reading past it crashes.
  std::byte* row(std::ptrdiff_t y) const {
    const std::size_t rows_below =
        shape.height - 1 - std::clamp<std::ptrdiff_t>(y, 0, shape.height - 1);
    return memory.data() + memory.size() - shape.row_bytes() - rows_below * stride;
  }

  // The comparison takes in the padding, which a kernel must leave alone.
  bool blurs_as_the_reference(Kernel kernel, bool bypass_caches = false) const {
    const Buffer output(stride * shape.height, PageKind::base);
    std::vector<const std::byte*> in;
    std::vector<std::byte*> out;
    for (std::size_t y = 0; y < shape.height + 2; ++y) in.push_back(row(y - 1));
    for (std::size_t y = 0; y < shape.height; ++y) out.push_back(output.data() + y * stride);
    run_kernel(kernel, {.in = in,
                        .out = out,
                        .width = shape.width,
                        .channels = shape.channels,
                        .sample_bytes = shape.sample_bytes,
                        .bypass_caches = bypass_caches});
    std::vector<std::byte> expected(stride);
    for (std::size_t y = 0; y < shape.height; ++y) {
      reference_row(shape, in[y], in[y + 1], in[y + 2], expected.data());
      if (std::memcmp(expected.data(), out[y], stride) != 0) return false;
    }
    return true;
  }
};

TEST(BlurKernels, TheReferenceReplicatesEdgesAndRounds) {
  const std::vector<std::uint8_t> top{9, 0, 255};
  const std::vector<std::uint8_t> bottom{0, 4, 255};
  std::vector<std::uint8_t> out(3);
  const auto bytes = [](auto& row) { return std::as_bytes(std::span(row)).data(); };
  reference_row({.width = 3, .height = 2}, bytes(top), bytes(top), bytes(bottom),
                reinterpret_cast<std::byte*>(out.data()));
  EXPECT_THAT(out, ElementsAre((40 + 4) / 9, (787 + 4) / 9, (1534 + 4) / 9));
}

TEST(BlurKernels, AllAgreeWithTheReference) {
  expect_always([] {
    const std::size_t widest = pick(1, 300);
    const TestImage image{{.width = pick(1, widest),
                           .height = pick(1, 19),
                           .channels = pick(1, 4),
                           .sample_bytes = pick(1, 2)}};
    Random random(pick(0, 1000));
    // A nearly white image has the sums that could overflow.
    const std::uint64_t always_set = pick_either() ? 0xf8 : 0;
    for (std::byte& byte : image.memory.bytes())
      byte = static_cast<std::byte>(random.next() | always_set);
    RC_ASSERT(image.blurs_as_the_reference(Kernel::naive));
    RC_ASSERT(image.blurs_as_the_reference(Kernel::optimal));
    RC_ASSERT(image.blurs_as_the_reference(Kernel::simd));
    RC_ASSERT(image.blurs_as_the_reference(Kernel::simd, /*bypass_caches=*/true));
  });
}

// The image is a ramp on which the sum of nine rises by one from pixel to pixel.
TEST(BlurKernels, TheMultipliersAreExactForEverySum) {
  for (const std::size_t bytes : {1, 2}) {
    const std::size_t white = (std::size_t{1} << (8 * bytes)) - 1;
    const TestImage image{{.width = 9 * white + 3, .height = 3, .sample_bytes = bytes}};
    for (std::size_t y = 0; y < 3; ++y) {
      for (std::size_t x = 0; x < image.shape.width; ++x) {
        const std::size_t value = std::min((x + 3 * y) / 9, white);
        std::memcpy(image.row(y) + x * bytes, &value, bytes);
      }
    }
    on_every_instruction_set([&] { EXPECT_TRUE(image.blurs_as_the_reference(Kernel::simd)); });
  }
}

}  // namespace
}  // namespace numagauge::blur
