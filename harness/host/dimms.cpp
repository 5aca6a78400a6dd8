#include "harness/host/dimms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/host/dimm_slots.hpp"

namespace numagauge {
namespace {

using Slots = std::vector<DimmRecord>;

constexpr int kChannelBits = 64;

Slots filled_slots(Slots slots) {
  std::erase_if(slots, [](const DimmRecord& slot) { return slot.bytes == 0; });
  return slots;
}

Bytes capacity_of(const Slots& slots) {
  Bytes bytes = 0;
  for (const DimmRecord& slot : slots) bytes += slot.bytes;
  return bytes;
}

// It is 0 unless every DIMM has a channel.
int count_channels(const Slots& dimms) {
  std::set<std::string> channels;
  for (const DimmRecord& dimm : dimms) channels.insert(dimm.channel);
  return channels.contains("") ? 0 : static_cast<int>(channels.size());
}

// All channels run at the speed of the slowest DIMM. It is 0 unless every DIMM has one. A rated
// speed will not do, since a processor often runs its DIMMs slower.
int common_speed(const Slots& dimms) {
  return dimms.empty() ? 0 : std::ranges::min(dimms, {}, &DimmRecord::speed_mts).speed_mts;
}

std::string common_type(const Slots& dimms) {
  std::set<std::string> types;
  for (const DimmRecord& dimm : dimms) types.insert(dimm.type);
  return types.size() == 1 ? *types.begin() : "";
}

MemoryRecord record_of_slots(const std::string& source, const Slots& slots) {
  const Slots dimms = filled_slots(slots);
  return {.source = source,
          .slots = slots,
          .channels = count_channels(dimms),
          .speed_mts = common_speed(dimms),
          .type = common_type(dimms)};
}

MemoryRecord without_peak(MemoryRecord record, std::string_view cause) {
  record.missing = fmt::format(
      "{}; give the filled channels of all sockets and their speed, as in "
      "--{} 16xDDR5-4800",
      cause, kMemoryChannelsFlag);
  return record;
}

// Only the firmware knows the speed. Where it names no channels, the kernel's are taken, provided
// that both describe the same memory.
MemoryRecord combine(MemoryRecord firmware, MemoryRecord kernel) {
  const Slots dimms = filled_slots(firmware.slots);
  const bool is_narrow = std::ranges::any_of(dimms, [](const DimmRecord& dimm) {
    return dimm.width_bits > 0 && dimm.width_bits < kChannelBits;
  });
  // Each channel needs a DIMM. With more, the driver counts the halves of DDR5's channels.
  const bool kernel_fits = kernel.channels > 0 && kernel.channels <= std::ssize(dimms) &&
                           capacity_of(kernel.slots) == capacity_of(dimms);
  const bool disagree =
      kernel_fits && firmware.channels > 0 && firmware.channels != kernel.channels;
  if (is_narrow || disagree) {
    firmware.channels = 0;
    return without_peak(firmware, is_narrow ? "the memory modules are not 64 bits wide"
                                            : "the firmware and EDAC count different channels");
  }
  if (firmware.speed_mts == 0)
    return without_peak(firmware, "the firmware does not say at what speed the DIMMs run");
  if (firmware.channels > 0) return firmware;
  if (!kernel_fits)
    return without_peak(firmware, "neither the firmware nor EDAC names the DIMMs' channels");

  kernel.source = "udev and EDAC";
  kernel.speed_mts = firmware.speed_mts;
  for (DimmRecord& slot : kernel.slots) slot.speed_mts = firmware.speed_mts;
  return kernel;
}

}  // namespace

MemoryRecord read_memory_modules(int sockets, const DimmSources& sources) {
  const MemoryRecord firmware =
      record_of_slots("udev", slots_from_udev(sources.udev_file, sockets));
  const MemoryRecord kernel =
      record_of_slots("EDAC", slots_from_edac(sources.edac_folder, sockets));
  if (capacity_of(firmware.slots) > 0) return combine(firmware, kernel);
  if (!kernel.slots.empty())
    return without_peak(kernel, "EDAC gives no speed, and udev does not describe the DIMMs");
  return without_peak({}, "neither udev nor EDAC describes the DIMMs");
}

}  // namespace numagauge
