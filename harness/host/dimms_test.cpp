#include "harness/host/dimms.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/testing.hpp"

namespace numagauge {
namespace {

// Writes files as udev's dmi_memory_id and the kernel's edac_mc_sysfs.c do.
class Dimms : public testing::Test {
 protected:
  // A size of 0 makes an empty slot.
  void add_dmi(const std::string& bank, const std::string& locator, Bytes gib,
               const std::string& more = "CONFIGURED_SPEED_MTS=3200") {
    std::vector<std::string> properties{"BANK_LOCATOR=" + bank, "LOCATOR=" + locator, "TYPE=DDR4",
                                        "DATA_WIDTH=64", "SPEED_MTS=3600"};
    properties.push_back(gib == 0 ? "PRESENT=0" : fmt::format("SIZE={}", gib * kGiB));
    for (const std::string& property : split(more, ';')) properties.push_back(property);
    for (const std::string& property : properties)
      udev_ += fmt::format("E:MEMORY_DEVICE_{}_{}\n", devices_, property);
    ++devices_;
    write_file(sources_.udev_file, udev_);
  }

  void add_edac(const std::string& entry, const std::string& label, const std::string& location,
                Bytes gib, const std::string& type = "Registered-DDR4") const {
    const std::string folder = fmt::format("{}/{}", sources_.edac_folder, entry);
    std::filesystem::create_directories(folder);
    write_file(folder + "/dimm_label", label + '\n');
    write_file(folder + "/dimm_location", location + " \n");
    write_file(folder + "/size", fmt::format("{}\n", gib * 1024));
    write_file(folder + "/dimm_mem_type", type + '\n');
  }

  MemoryRecord read(int sockets) const { return read_memory_modules(sockets, sources_); }

 private:
  ScratchFolder folder_;
  DimmSources sources_{folder_ / "udev", folder_ / "edac"};
  std::string udev_ = "I:1234\nE:MEMORY_ARRAY_NUM_DEVICES=8\n";
  int devices_ = 0;
};

TEST_F(Dimms, WithoutASourceThereIsNoPeakButARemedy) {
  EXPECT_FALSE(read(2).peak_gigabytes_per_second());
  EXPECT_THAT(read(2).missing, HasSubstr("--memory-channels"));
}

TEST_F(Dimms, CountsFilledChannelsAndTakesTheSlowestSpeed) {
  add_dmi("P0 CHANNEL A", "DIMM 0", 32);
  add_dmi("P0 CHANNEL A", "DIMM 1", 32, "CONFIGURED_SPEED_MTS=2933");
  add_dmi("P0 CHANNEL B", "DIMM 0", 0);
  add_dmi("P1 CHANNEL A", "DIMM 0", 32);
  add_dmi("", "SYSTEM ROM", 1, "TYPE=Flash");
  add_dmi("P1 CHANNEL B", "DIMM 0", 128, "TYPE_DETAIL=Synchronous Non-Volatile");
  const MemoryRecord memory = read(2);
  EXPECT_EQ(memory.peak_gigabytes_per_second(), 8.0 * 2 * 2933 / 1000);
  EXPECT_EQ(memory.missing, "");
  ASSERT_EQ(memory.slots.size(), 4U);
  EXPECT_EQ(memory.slots[2].bytes, 0U);
  const DimmRecord last{
      "P1 CHANNEL A DIMM 0", 1, "P1 CHANNEL A", 32 * kGiB, "DDR4", 3200, 3600, 64};
  EXPECT_TRUE(memory.slots[3] == last);
}

TEST_F(Dimms, ControllersAndSocketsKeepChannelsOfOneNameApart) {
  add_dmi("CPU1", "Controller0-ChannelA-DIMM0", 16);
  add_dmi("CPU1", "Controller1-ChannelA-DIMM0", 16);
  add_dmi("CPU2", "Controller0-ChannelA-DIMM0", 16);
  add_dmi("CPU2", "Controller0-ChannelA-DIMM1", 16);
  EXPECT_EQ(read(2).channels, 3);
  EXPECT_EQ(read(2).slots[2].socket, 1);
  EXPECT_EQ(read(4).slots[2].socket, -1);
}

TEST_F(Dimms, NamesThatRepeatAreNoChannels) {
  add_dmi("P0_Channel0_Dimm0", "P1-DIMMA1", 16);
  add_dmi("P0_Channel0_Dimm0", "P1-DIMMD1", 16);
  EXPECT_EQ(read(1).channels, 0);
}

TEST_F(Dimms, ARatedSpeedGivesNoPeak) {
  add_dmi("P0 CHANNEL A", "DIMM 0", 32, "RANK=2");
  EXPECT_FALSE(read(1).peak_gigabytes_per_second());
  EXPECT_THAT(read(1).missing, HasSubstr("at what speed"));
}

TEST_F(Dimms, NarrowModulesGiveNoPeak) {
  add_dmi("BANK 0", "Controller0-ChannelA", 4, "CONFIGURED_SPEED_MTS=6400;DATA_WIDTH=16");
  EXPECT_FALSE(read(1).peak_gigabytes_per_second());
}

TEST_F(Dimms, EdacSuppliesTheChannelsThatTheFirmwareDoesNotName) {
  for (const char* locator : {"A1", "A7", "B1"}) add_dmi("Not Specified", locator, 16);
  EXPECT_THAT(read(2).missing, HasSubstr("names the DIMMs' channels"));
  add_edac("mc0/dimm0", "CPU_SrcID#0_MC#0_Chan#0_DIMM#0", "channel 0 slot 0", 16);
  add_edac("mc0/dimm1", "CPU_SrcID#0_MC#0_Chan#0_DIMM#1", "channel 0 slot 1", 16);
  // So far EDAC has missed a DIMM.
  EXPECT_FALSE(read(2).peak_gigabytes_per_second());
  add_edac("mc2/dimm0", "CPU_SrcID#1_MC#0_Chan#0_DIMM#0", "channel 0 slot 0", 16);
  add_edac("mc3/dimm0", "CPU_SrcID#1_HBMC#0_Chan#0", "channel 0 slot 0", 2);
  const MemoryRecord memory = read(2);
  EXPECT_EQ(memory.source, "udev and EDAC");
  EXPECT_EQ(memory.peak_gigabytes_per_second(), 51.2);
  EXPECT_EQ(memory.slots.back().socket, 1);
}

TEST_F(Dimms, SourcesThatDisagreeGiveNoPeak) {
  add_dmi("P0 CHANNEL A", "DIMM 0", 16);
  add_dmi("P0 CHANNEL A", "DIMM 1", 16);
  add_edac("mc0/dimm0", "first", "channel 0 slot 0", 16);
  add_edac("mc0/dimm2", "second", "channel 1 slot 0", 16);
  EXPECT_FALSE(read(1).peak_gigabytes_per_second());
  EXPECT_THAT(read(1).missing, HasSubstr("different channels"));
}

TEST_F(Dimms, RanksAddUpByChannel) {
  add_edac("mc0/rank0", "mc#0csrow#0channel#0", "csrow 0 channel 0", 16);
  add_edac("mc0/rank8", "mc#0csrow#1channel#0", "csrow 1 channel 0", 16);
  add_edac("mc1/rank3", "mc#1csrow#0channel#3", "csrow 0 channel 3", 16);
  const MemoryRecord memory = read(2);
  EXPECT_EQ(memory.channels, 2);
  EXPECT_EQ(memory.type, "DDR4");
  EXPECT_EQ(memory.slots.front().bytes, 32 * kGiB);
  EXPECT_EQ(memory.slots.back().socket, 1);
  EXPECT_THAT(memory.missing, HasSubstr("EDAC gives no speed"));
}

TEST_F(Dimms, EdacThatOnlyRepeatsTheFirmwareHasNoChannels) {
  add_edac("mc0/dimm0", "PROC 1 DIMM 3", "memory 0", 16);
  EXPECT_EQ(read(1).slots.size(), 1U);
  EXPECT_EQ(read(1).channels, 0);
}

}  // namespace
}  // namespace numagauge
