#include "apps/io/image.hpp"

#include <cstring>

#include "base/testing.hpp"

namespace numagauge {
namespace {

using namespace std::string_literals;

std::uint64_t sum_of(const Image& image) {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < image.shape.bytes(); ++index) {
    sum += static_cast<std::uint64_t>(image.pixels[index])
           << (8 * (index % image.shape.sample_bytes));
  }
  return sum;
}

TEST(Images, TheCorpusDecodesAndSurvivesEveryOutputFormat) {
  auto rows = corpus_index("images");
  if (rows.empty()) GTEST_SKIP() << "no corpus";
  const ScratchFolder folder;
  for (auto& row : rows) {
    SCOPED_TRACE(row["file"]);
    const Image image = read_image(row["path"], kGiB);
    const ImageShape& shape = image.shape;
    EXPECT_EQ(fmt::format("{} {} {} {} {}", shape.width, shape.height, shape.channels,
                          8 * shape.sample_bytes, sum_of(image)),
              join({row["width"], row["height"], row["channels"], row["bits"], row["sum"]}, " "));
    for (const char* name :
         {"out.png", "out.TIF", shape.channels % 2 == 0 ? "out.tiff" : "out.pnm"}) {
      write_image(folder / name, shape, [&](std::size_t y) { return image.row(y); });
      const Image again = read_image(folder / name, kGiB);
      ASSERT_EQ(again.shape.bytes(), shape.bytes());
      EXPECT_EQ(std::memcmp(again.row(0), image.row(0), shape.bytes()), 0) << name;
    }
    const std::string whole = read_input(row["path"]);
    const std::string cut =
        folder.put("cut", whole.substr(0, row["file"].starts_with("seq") ? 100 : whole.size() / 2));
    EXPECT_THAT(refusal_of([&] { read_image(cut, kGiB); }), HasSubstr("truncated or corrupt"));
    EXPECT_THAT(refusal_of([&] { read_image(row["path"], shape.bytes() - 1); }),
                HasSubstr("header claims"));
  }
  for (auto& row : corpus_index("images/refused"))
    EXPECT_THAT(refusal_of([&] { read_image(row["path"], kGiB); }), HasSubstr(row["file"]));
}

TEST(Images, NetpbmAsPeopleSaveIt) {
  const ScratchFolder folder;
  const auto sum = [&](const std::string& text) {
    return sum_of(read_image(folder.put("image.png", text), kMiB));
  };
  EXPECT_EQ(sum("\xef\xbb\xbfP2\r\n# by hand\r\n2 1\r\n9\r\n4\t5"), 9);
  EXPECT_EQ(sum("P5\r\n2 1\r\n255\r\n\x01\x02"), 3);
  EXPECT_EQ(sum("P5 2 1 255\r\n\x02"), 12);
  EXPECT_EQ(sum("P1 3 1 010"), 510);
  EXPECT_THAT(refusal_of([&] { sum("P2 1 1 9 10"); }), HasSubstr("above 9"));
  EXPECT_THAT(refusal_of([&] { sum("P6 2000000000 2000000000 65535 "); }),
              HasSubstr("header claims"));
  EXPECT_THAT(refusal_of([&] { sum("P5 0 0 255 \0"s); }), HasSubstr("no pixels"));
}

}  // namespace
}  // namespace numagauge
