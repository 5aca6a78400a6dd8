#include "launch/inspect/open_devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <netinet/in.h>

#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "launch/inspect/host.hpp"

namespace numagauge::inspection {
namespace {

using OpenDevices = std::set<OpenDevice>;

// A kind of device file, and the class in sysfs that lists such files under the same names.
struct DeviceClass {
  std::string_view prefix;
  std::string_view sysfs_class;
  std::string_view kind;
};
constexpr DeviceClass kDeviceClasses[] = {{"/dev/dri/", "drm", "gpu"},
                                          {"/dev/accel/", "accel", "gpu"},
                                          {"/dev/infiniband/uverbs", "infiniband_verbs", "nic"},
                                          {"/dev/hfi1_", "infiniband", "nic"},
                                          {"/dev/cxi", "cxi", "nic"}};

std::string link_target(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored);
}

// A virtio card has no node of its own, but its parent on the PCI bus has.
std::optional<int> node_of_device(const std::string& folder) {
  auto text = read_setting(folder + "/numa_node");
  if (!text) text = read_setting(folder + "/../numa_node");
  const std::int64_t node = to_integer(text.value_or("")).value_or(-1);
  if (node < 0) return std::nullopt;
  return static_cast<int>(node);
}

// NVIDIA's driver has no class in sysfs. It lists its GPUs by their PCI addresses.
void add_nvidia_gpu(const std::string& path, const std::string& root, OpenDevices& devices) {
  constexpr std::string_view kPrefix = "/dev/nvidia";
  if (!path.starts_with(kPrefix)) return;
  const auto minor = to_integer(path.substr(kPrefix.size()));
  if (!minor) return;
  OpenDevice gpu{"gpu", file_name(path)};
  const std::string listing = root + "/proc/driver/nvidia/gpus/";
  for (const std::string& address : names_in(listing)) {
    const std::string facts = read_setting(listing + address + "/information").value_or("");
    if (table_value(facts, "Minor") == static_cast<std::uint64_t>(*minor))
      gpu.node = node_of_device(root + "/sys/bus/pci/devices/" + address);
  }
  devices.insert(gpu);
}

void add_device_file(const std::string& path, const std::string& root, OpenDevices& devices) {
  add_nvidia_gpu(path, root, devices);
  for (const DeviceClass& known : kDeviceClasses) {
    if (!path.starts_with(known.prefix)) continue;
    const std::string name = file_name(path);
    const std::string folder = fmt::format("{}/sys/class/{}/{}", root, known.sysfs_class, name);
    devices.insert({std::string(known.kind), read_setting(folder + "/ibdev").value_or(name),
                    node_of_device(folder + "/device")});
  }
}

// A bond or a VLAN stands for the cards below it, and the loopback for none.
void add_interface(const std::string& name, const std::string& root, OpenDevices& devices) {
  constexpr std::string_view kLower = "lower_";
  const std::string folder = root + "/sys/class/net/" + name;
  for (const std::string& entry : names_in(folder)) {
    if (entry == "device") devices.insert({"nic", name, node_of_device(folder + "/device")});
    if (entry.starts_with(kLower)) add_interface(entry.substr(kLower.size()), root, devices);
  }
}

// Each of the links reads "socket:[INODE]".
std::set<std::string> local_addresses(const std::string& process,
                                      const std::set<std::string>& links) {
  constexpr std::size_t kAddressField = 1;
  constexpr std::size_t kInodeField = 9;
  std::set<std::string> addresses;
  for (const char* table : {"tcp", "tcp6", "udp", "udp6"}) {
    const std::string text = read_setting(process + "/net/" + table).value_or("");
    for (const std::string& line : split(text, '\n')) {
      std::vector<std::string> fields = split(line, ' ');
      std::erase(fields, "");
      if (fields.size() > kInodeField && links.contains("socket:[" + fields[kInodeField] + "]"))
        addresses.insert(split(fields[kAddressField], ':').front());
    }
  }
  return addresses;
}

}  // namespace

InterfaceNames interface_names() {
  InterfaceNames names;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return names;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr) continue;
    const std::string name = split(entry->ifa_name, ':').front();  // without an alias
    if (entry->ifa_addr->sa_family == AF_INET) {
      const in_addr_t word = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr;
      names[fmt::format("{:08X}", word)] = name;
      // This is the same address as an IPv6 socket has it.
      names[fmt::format("{:016X}{:08X}{:08X}", 0, htonl(0xffff), word)] = name;
    } else if (entry->ifa_addr->sa_family == AF_INET6) {
      const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(entry->ifa_addr)->sin6_addr;
      names[fmt::format("{:08X}", fmt::join(address.s6_addr32, ""))] = name;
    }
  }
  freeifaddrs(list);
  return names;
}

std::vector<OpenDevice> open_devices(const std::string& process, const InterfaceNames& interfaces,
                                     const std::string& root) {
  OpenDevices devices;
  std::set<std::string> sockets;
  for (const std::string& descriptor : names_in(process + "/fd")) {
    const std::string target = link_target(process + "/fd/" + descriptor);
    if (target.starts_with("socket:")) sockets.insert(target);
    if (target.starts_with("/dev/")) add_device_file(target, root, devices);
  }
  if (!sockets.empty()) {
    for (const std::string& address : local_addresses(process, sockets)) {
      if (interfaces.contains(address)) add_interface(interfaces.at(address), root, devices);
    }
  }
  return {devices.begin(), devices.end()};
}

}  // namespace numagauge::inspection
