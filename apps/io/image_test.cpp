// Files that other programs wrote. The tests beside each format make their own.
#include "apps/io/image.hpp"

#include <numeric>

#include "apps/io/testing.hpp"

namespace numagauge {
namespace {

TEST(Images, TheCorpusDecodesAndSurvivesEveryOutputFormat) {
  auto rows = corpus_index("images");
  if (rows.empty()) GTEST_SKIP() << "no corpus";
  const ScratchFolder folder;
  for (auto& row : rows) {
    SCOPED_TRACE(row["file"]);
    const Image image = read_image(row["path"], kGiB);
    const ImageShape& shape = image.shape;
    const Samples samples = samples_of(image);
    const std::uint64_t sum = std::accumulate(samples.begin(), samples.end(), std::uint64_t{0});
    EXPECT_EQ(fmt::format("{} {} {} {} {}", shape.width, shape.height, shape.channels,
                          8 * shape.sample_bytes, sum),
              join({row["width"], row["height"], row["channels"], row["bits"], row["sum"]}, " "));
    expect_to_survive_every_output_format(image);

    // Half of a file with several pages still holds the first.
    const std::string whole = read_input(row["path"]);
    const bool has_pages = row["file"].find("multipage") != std::string::npos;
    const std::string cut = folder.put("cut", whole.substr(0, has_pages ? 100 : whole.size() / 2));
    EXPECT_THAT(refusal_of([&] { read_image(cut, kGiB); }), HasSubstr("truncated or corrupt"));
    EXPECT_THAT(refusal_of([&] { read_image(row["path"], shape.bytes() - 1); }),
                HasSubstr("header claims"));
  }
  for (auto& row : corpus_index("images/refused"))
    EXPECT_THAT(refusal_of([&] { read_image(row["path"], kGiB); }), HasSubstr(row["file"]));
}

}  // namespace
}  // namespace numagauge
