#include "base/text.hpp"

#include <csignal>

#include "base/checksum.hpp"
#include "base/random.hpp"
#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Text, SizesKeepBinaryAndDecimalUnitsApart) {
  EXPECT_EQ(parse_size("64KiB"), 65536);
  EXPECT_EQ(parse_size("10 MB"), 10'000'000);
  EXPECT_EQ(parse_size("1.5g"), 3 * kGiB / 2);
  for (const char* bad : {"", "-1", "0", "12 parsecs", "1e9", "1..2", "99999PiB"})
    EXPECT_NE(refusal_of([&] { parse_size(bad); }), "") << bad;
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Bytes size = (1 + random.below(5000)) << random.below(30);
    EXPECT_EQ(parse_size(exact_size(size)), size);
  }
}

TEST(Text, Durations) {
  EXPECT_EQ(parse_duration("90"), 90);
  EXPECT_EQ(parse_duration("1.5m"), 90);
  EXPECT_EQ(parse_duration("1:30:05"), 5405);
  EXPECT_THAT(refusal_of([] { parse_duration("soon"); }), HasSubstr("not a duration"));
}

TEST(Text, Figures) {
  EXPECT_EQ(format_seconds(0.012345), "12.3 ms");
  EXPECT_EQ(format_figure(9.996), "10.0");
  EXPECT_EQ(format_ids({8, 0, 1, 2, 2, 250}), "0-2,8,250");
  EXPECT_EQ(shell_word("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(Text, SuggestsOnlyNearNames) {
  EXPECT_THAT(unknown_name("kernel", "smid", {"naive", "simd"}), HasSubstr("did you mean 'simd'"));
  EXPECT_THAT(unknown_name("kernel", "zzzzzzzzzz", {"naive", "simd"}),
              testing::Not(HasSubstr("did you mean")));
}

TEST(Files, TableValuesMatchWholeKeys) {
  EXPECT_EQ(table_value("inactive_file 7\nactive_file 9\n", "active_file"), 9);
  EXPECT_EQ(table_value("Node 0 MemFree:   12 kB\n", "MemFree"), 12);
  EXPECT_EQ(table_value("numa_hint_faults_local 3", "numa_hint_faults"), std::nullopt);
}

TEST(Files, AFailedReplacementLeavesTheOldFile) {
  const ScratchFolder folder;
  const std::string path = folder.put("kept", "old");
  EXPECT_THROW(replace_file(path,
                            [](const std::string& temporary) {
                              write_file(temporary, "half");
                              throw Error("full");
                            }),
               Error);
  EXPECT_EQ(read_input(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);
}

TEST(FilesDeathTest, ASignalWaitsUntilTheFileIsReplaced) {
  const ScratchFolder folder;
  const std::string path = folder.put("kept", "old");
  const auto write_and_be_ended = [](const std::string& temporary) {
    write_file(temporary, "new");
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(replace_file(path, write_and_be_ended), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(read_input(path), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);
}

TEST(Checksum, SeesEveryByte) {
  std::vector<std::uint8_t> bytes(77);
  const std::uint64_t clean = checksum(bytes.data(), bytes.size());
  for (std::uint8_t& byte : bytes) {
    byte = 0x80;
    EXPECT_NE(checksum(bytes.data(), bytes.size()), clean);
    byte = 0;
  }
}

}  // namespace
}  // namespace numagauge
