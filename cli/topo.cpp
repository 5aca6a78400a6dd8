#include "base/files.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "results/records/folder.hpp"
#include "topology/describe.hpp"
#include "topology/devices.hpp"

namespace numagauge::cli {
namespace {

std::string topo_json(const Mapping& mapping, const IoDevices& devices) {
  Json whole = Json::parse(mapping_json(mapping));
  Json& listed = whole["devices"] = Json::array();
  for (const IoDevice& device : devices) {
    listed.push_back({{"kind", kIoKindNames(device.kind)},
                      {"names", device.names},
                      {"pci", device.pci},
                      {"model", device.model},
                      {"nodes", device.nodes}});
  }
  return dump(whole, 2) + '\n';
}

int topo(const Arguments& arguments) {
  const Mapping mapping = mapping_from(arguments);
  if (arguments.has("pin")) {
    const std::string path = arguments.get("pin");
    check_writable(path);
    check_not_input(path, arguments.get("machine"));
    check_not_run_file(path);
    write_file(path, mapping.layout().to_toml());
    warn(fmt::format("pinned; use it with --layout {}", shell_word(path)));
  }
  const IoDevices devices =
      arguments.has("machine") ? devices_in_xml(arguments.get("machine")) : host_devices();
  print(arguments.has("json") ? topo_json(mapping, devices)
                              : draw_mapping(mapping) + describe_devices(devices));
  return kDone;
}

}  // namespace

Command topo_command() {
  return {"topo",
          "Show how a layout's clusters and banks map onto the machine",
          "",
          {kLayoutOption,
           kMachineOption,
           kJsonOption,
           {"pin", "FILE", "save the mapping with its CPU and node ids, for --layout FILE"}},
          topo};
}

}  // namespace numagauge::cli
