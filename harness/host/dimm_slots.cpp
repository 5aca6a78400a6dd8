#include "harness/host/dimm_slots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>

#include "base/files.hpp"

namespace numagauge {
namespace {

// No board has more DIMMs on a channel, so a label that more slots share names something larger.
constexpr int kMostSlotsPerChannel = 3;

bool is_letter(char character) { return std::isalpha(static_cast<unsigned char>(character)) != 0; }

// The number or letter that follows a word in a locator, and where it ends.
struct Designation {
  std::string id;
  std::size_t end = 0;
};

// Finds "0" for the word "cpu" in "CPU0_DIMM_A1", and "a" for "channel" in "P0 CHANNEL A".
std::optional<Designation> designation_after(std::string_view word, std::string_view locator) {
  const std::string text = lower_case(locator);
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (at > 0 && is_letter(text[at - 1])) continue;
    const std::size_t begin = text.find_first_not_of(" _#-", at + word.size());
    if (begin == std::string::npos) continue;
    std::size_t end = std::min(text.find_first_not_of("0123456789", begin), text.size());
    const bool is_lone_letter = is_letter(text[begin]) && !is_letter(text[begin + 1]);
    if (is_lone_letter) end = begin + 1;
    if (end > begin) return Designation{text.substr(begin, end - begin), end};
  }
  return std::nullopt;
}

// The firmware's own number for the socket, or -1.
int socket_number_in(std::string_view locator) {
  for (const std::string_view word : {"srcid", "socket", "proc", "cpu", "p"}) {
    const std::optional<Designation> found = designation_after(word, locator);
    const std::optional<std::int64_t> number = found ? to_integer(found->id) : std::nullopt;
    if (number) return static_cast<int>(*number);
  }
  return -1;
}

// Firmware counts sockets from 0 or from 1, so its numbers hold only if every socket has one.
void renumber_sockets(std::vector<DimmRecord>& slots, int sockets) {
  std::set<int> numbers;
  for (const DimmRecord& slot : slots) numbers.insert(slot.socket);
  const bool all_named = !numbers.contains(-1) && std::ssize(numbers) == sockets;
  const int unnamed = sockets == 1 ? 0 : -1;
  for (DimmRecord& slot : slots) {
    const auto rank = std::distance(numbers.begin(), numbers.find(slot.socket));
    slot.socket = all_named ? static_cast<int>(rank) : unnamed;
  }
}

// udev's properties of one memory device, without their prefix MEMORY_DEVICE_N_.
class DmiDevice {
 public:
  void set(const std::string& key, const std::string& value) { properties_[key] = value; }

  // The firmware also lists its own flash chip, persistent memory and HBM.
  bool is_dram_slot() const {
    const std::string type = text("TYPE");
    const bool is_other = mentions(type, "flash") || mentions(type, "rom") ||
                          mentions(type, "hbm") || mentions(type, "non-volatile");
    return !is_other && !mentions(text("TYPE_DETAIL"), "non-volatile");
  }
  bool has_known_size() const { return text("PRESENT") == "0" || number("SIZE") > 0; }

  // The text that names the channel. Letters alone are never trusted: in "DIMM_A1", some makers
  // mean a channel by the A, and others a socket.
  std::string channel_locator() const {
    return text(designation_after("channel", text("LOCATOR")) ? "LOCATOR" : "BANK_LOCATOR");
  }

  DimmRecord record() const {
    DimmRecord slot;
    slot.locator = trim(fmt::format("{} {}", text("BANK_LOCATOR"), text("LOCATOR")));
    slot.socket = socket_number_in(slot.locator);
    const std::string locator = channel_locator();
    if (const auto channel = designation_after("channel", locator))
      slot.channel = locator.substr(0, channel->end);
    slot.bytes = number("SIZE");
    if (slot.bytes == 0) return slot;
    // An older udev calls the types that it does not know, such as DDR5, "<OUT OF SPEC>".
    if (mentions(text("TYPE"), "ddr")) slot.type = text("TYPE");
    slot.speed_mts = speed("CONFIGURED_SPEED_MTS");
    slot.rated_speed_mts = speed("SPEED_MTS");
    slot.width_bits = static_cast<int>(number("DATA_WIDTH"));
    return slot;
  }

 private:
  std::string text(const std::string& key) const {
    return properties_.contains(key) ? properties_.at(key) : "";
  }
  std::int64_t number(const std::string& key) const {
    return std::max<std::int64_t>(0, to_integer(text(key)).value_or(0));
  }
  // The largest value only says that the speed stands in a field that udev does not read.
  int speed(const std::string& key) const {
    return number(key) < UINT16_MAX ? static_cast<int>(number(key)) : 0;
  }

  std::map<std::string, std::string> properties_;
};

std::vector<DmiDevice> read_dmi_devices(const std::string& file) {
  constexpr std::string_view kPrefix = "E:MEMORY_DEVICE_";
  std::map<std::int64_t, DmiDevice> by_number;
  for (const std::string& line : split(read_setting(file).value_or(""), '\n')) {
    if (!line.starts_with(kPrefix)) continue;
    const std::size_t key = line.find('_', kPrefix.size());
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos || key > equals) continue;
    const auto number = to_integer(line.substr(kPrefix.size(), key - kPrefix.size()));
    if (!number) continue;
    by_number[*number].set(line.substr(key + 1, equals - key - 1), line.substr(equals + 1));
  }
  std::vector<DmiDevice> devices;
  for (const auto& [number, device] : by_number) {
    if (device.is_dram_slot()) devices.push_back(device);
  }
  return devices;
}

// Some firmware starts its names anew for each socket or controller. Two slots then get one name,
// or a channel gets too many slots.
bool names_every_channel(const std::vector<DmiDevice>& devices,
                         const std::vector<DimmRecord>& slots) {
  std::set<std::string> names;
  std::map<std::string, int> slots_of_channel;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const DimmRecord& slot = slots[index];
    const std::string locator = devices[index].channel_locator();
    const std::string name = mentions(locator, "dimm") ? locator : slot.locator;
    const bool is_new = names.insert(fmt::format("{} {}", slot.socket, name)).second;
    ++slots_of_channel[slot.channel];
    if (slot.channel.empty() || !is_new || slots_of_channel[slot.channel] > kMostSlotsPerChannel)
      return false;
  }
  return true;
}

// The subfolders named PREFIX0, PREFIX1 and so on, by their numbers.
std::map<std::int64_t, std::string> numbered_folders(const std::string& parent,
                                                     std::string_view prefix) {
  std::map<std::int64_t, std::string> folders;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(parent, absent)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix)) continue;
    if (const auto number = to_integer(name.substr(prefix.size()))) folders[*number] = entry.path();
  }
  return folders;
}

// The location reads "channel 1 slot 0" on Intel's controllers, "csrow 2 channel 1" on AMD's, and
// "memory 5" where the firmware handles errors and the kernel knows no channels.
std::optional<DimmRecord> read_edac_entry(const std::string& folder, std::int64_t controller) {
  const auto file = [&](const char* name) { return read_setting(folder + name).value_or(""); };
  const std::string label = file("/dimm_label");
  const std::string type = file("/dimm_mem_type");
  const std::string location = file("/dimm_location");
  const std::int64_t mib = to_integer(file("/size")).value_or(0);
  const bool is_dram = !mentions(type, "non-volatile") && !mentions(type, "high-bandwidth") &&
                       !mentions(label, "hbm");
  if (mib <= 0 || !is_dram) return std::nullopt;

  DimmRecord slot{.locator = label, .socket = socket_number_in(label), .bytes = mib * kMiB};
  // The type reads "Registered-DDR4".
  if (const std::size_t at = type.find("DDR"); at != std::string::npos) slot.type = type.substr(at);
  if (const auto channel = designation_after("channel", location)) {
    const auto branch = designation_after("branch", location);
    slot.channel = fmt::format("mc{} {}channel {}", controller,
                               branch ? fmt::format("branch {} ", branch->id) : "", channel->id);
  }
  return slot;
}

// A driver that lists ranks does not say which of them share a DIMM, so a channel's make one entry.
std::vector<DimmRecord> ranks_by_channel(const std::string& folder, std::int64_t controller) {
  std::vector<DimmRecord> channels;
  for (const auto& [number, path] : numbered_folders(folder, "rank")) {
    std::optional<DimmRecord> rank = read_edac_entry(path, controller);
    if (!rank) continue;
    const auto known = std::ranges::find(channels, rank->channel, &DimmRecord::channel);
    if (known != channels.end()) {
      known->bytes += rank->bytes;
      continue;
    }
    rank->locator = rank->channel;
    // Such a driver has a controller for each socket, or else the sockets will not add up.
    rank->socket = static_cast<int>(controller);
    channels.push_back(*rank);
  }
  return channels;
}

}  // namespace

std::vector<DimmRecord> slots_from_udev(const std::string& file, int sockets) {
  const std::vector<DmiDevice> devices = read_dmi_devices(file);
  // A DIMM without a size would pass for an empty slot.
  if (!std::ranges::all_of(devices, &DmiDevice::has_known_size)) return {};
  std::vector<DimmRecord> slots;
  for (const DmiDevice& device : devices) slots.push_back(device.record());
  renumber_sockets(slots, sockets);
  for (DimmRecord& slot : slots) {
    const bool lacks_socket = socket_number_in(slot.channel) < 0 && slot.socket >= 0 && sockets > 1;
    if (lacks_socket && !slot.channel.empty())
      slot.channel = fmt::format("socket {} {}", slot.socket, slot.channel);
  }
  if (!names_every_channel(devices, slots)) {
    for (DimmRecord& slot : slots) slot.channel.clear();
  }
  return slots;
}

std::vector<DimmRecord> slots_from_edac(const std::string& folder, int sockets) {
  std::vector<DimmRecord> slots;
  for (const auto& [controller, path] : numbered_folders(folder, "mc")) {
    for (const auto& [number, dimm] : numbered_folders(path, "dimm")) {
      if (const auto slot = read_edac_entry(dimm, controller)) slots.push_back(*slot);
    }
    for (const DimmRecord& channel : ranks_by_channel(path, controller)) slots.push_back(channel);
  }
  renumber_sockets(slots, sockets);
  return slots;
}

}  // namespace numagauge
