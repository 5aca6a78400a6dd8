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
  EXPECT_EQ(parse_duration("10min"), 600);
  EXPECT_EQ(parse_duration("1h30m"), 5400);
  EXPECT_EQ(parse_duration(" 1 Hour 30 min 5s"), 5405);
  EXPECT_EQ(parse_duration("500ms"), 0.5);
  EXPECT_EQ(parse_duration("1-00:00:05"), 86405);
  EXPECT_EQ(parse_duration("1-01:30"), 86400 + 5400);
  for (const char* text : {"soon", "", "h", "1h30", "30m1h", "1m1m", "-1:00", "1-2-3:00", "1e3"})
    EXPECT_THAT(refusal_of([&] { parse_duration(text); }), HasSubstr("not a duration")) << text;
}

TEST(Text, Ranges) {
  EXPECT_THAT(expand_range("2-4"), ElementsAre("2", "3", "4"));
  EXPECT_THAT(expand_range("0 - 0"), ElementsAre("0"));
  for (const char* text : {"3", "-1", "2-", "1-2-3", "first-touch", "16-srp"})
    EXPECT_THAT(expand_range(text), ElementsAre(text));
  EXPECT_THAT(refusal_of([] { expand_range("4-2"); }), HasSubstr("write it as 2-4"));
  EXPECT_THAT(refusal_of([] { expand_range("0-9223372036854775807"); }), HasSubstr("shorter"));
}

TEST(Text, NamesAsPeopleTypeThem) {
  EXPECT_EQ(known_spelling("First_Touch", {"one-bank", "first-touch"}), "first-touch");
  EXPECT_EQ(known_spelling("a1", {"A1"}), "A1");
  EXPECT_EQ(known_spelling("mem", {"MEM", "mem"}), "mem");
  EXPECT_EQ(known_spelling("Other", {"A1"}), "Other");
  EXPECT_THAT(unknown_name("benchmark", "GB", {"A1", "blur"}), testing::Not(HasSubstr("mean")));
}

TEST(Text, Words) {
  EXPECT_EQ(capitalised("node 1 of Two"), "Node 1 of Two");
  EXPECT_EQ(capitalised(""), "");
  EXPECT_TRUE(mentions("AMD EPYC 7702", "Epyc"));
  EXPECT_FALSE(mentions("AMD EPYC 7702", "Xeon"));
  EXPECT_TRUE(starts_with_any("libomp.so", {"libgomp", "libomp."}));
  EXPECT_FALSE(starts_with_any("/lib/libomp.so", {"libgomp", "libomp."}));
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
