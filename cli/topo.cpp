#include "base/files.hpp"
#include "cli/command.hpp"
#include "topology/describe.hpp"

namespace numagauge::cli {
namespace {

int topo(const Arguments& arguments) {
  const Mapping mapping = mapping_from(arguments);
  if (arguments.has("pin")) {
    const std::string path = arguments.get("pin");
    check_writable(path);
    write_file(path, mapping.layout().to_toml());
    warn(fmt::format("pinned; use it with --layout {}", shell_word(path)));
  }
  print(arguments.has("json") ? mapping_json(mapping, 2) + '\n' : draw_mapping(mapping));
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
