#include "results/records/memory_record.hpp"

#include "results/records/codec.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

TEST(MemoryRecord, ReadsChannelsAndSpeedAsPeopleTypeThem) {
  for (const char* text : {"16xDDR5-4800", "16x4800", "16 X ddr5 4800", "16 x 4800 MT/s"})
    EXPECT_EQ(parse_memory_channels(text).peak_gigabytes_per_second(), 614.4) << text;
  EXPECT_EQ(parse_memory_channels("8xddr4-3200").type, "DDR4");
  for (const char* text : {"", "16", "x4800", "0x4800", "4800x16", "16x4.8", "16x38400", "2x8x4800",
                           "16xDDR5", "16xHBM2-3200", "16x64GB"})
    EXPECT_THROW(parse_memory_channels(text), InputError) << text;
}

TEST(MemoryRecord, HasNoPeakWithoutBothChannelsAndSpeed) {
  EXPECT_FALSE(MemoryRecord{.channels = 8}.peak_gigabytes_per_second());
  EXPECT_FALSE(MemoryRecord{.speed_mts = 3200}.peak_gigabytes_per_second());
}

TEST(MemoryRecord, SurvivesTheRunFolder) {
  numagauge::Run run = made_up_run(1);
  run.context.memory = {.source = "udev",
                        .missing = "why",
                        .slots = {{"DIMM 0", 1, "P1 CHANNEL A", 16 * kGiB, "DDR4", 2933, 3200, 64}},
                        .channels = 1,
                        .speed_mts = 2933,
                        .type = "DDR4"};
  EXPECT_TRUE(parse_journal_header(journal_header(run)).context.memory == run.context.memory);
  EXPECT_TRUE(parse_results_json(results_json(run)).context.memory == run.context.memory);
}

}  // namespace
}  // namespace numagauge
