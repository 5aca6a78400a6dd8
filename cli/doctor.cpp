#include "harness/host/doctor.hpp"

#include "base/json.hpp"
#include "cli/command.hpp"
#include "topology/describe.hpp"

namespace numagauge::cli {
namespace {

int doctor(const Arguments& arguments) {
  const Machine machine = Machine::host();
  Json checks = Json::array();
  std::string text = describe_machine(machine) + "\n\n";
  const std::string indent(21, ' ');
  for (const Checkup& check : examine(machine)) {
    const std::string status = check.fine ? "ok" : "warning";
    checks.push_back(
        {{"name", check.name}, {"status", status}, {"finding", check.finding}, {"fix", check.fix}});
    text += fmt::format("  {:<8} {:<10}{}\n", status, check.name, wrap(check.finding, indent));
    if (!check.fix.empty()) text += fmt::format("{}$ {}\n", indent, check.fix);
  }
  print(arguments.has("json") ? dump({{"checks", checks}}, 2) + '\n'
                              : text + "\nNothing was changed.\n");
  return kDone;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Check what would spoil or block a measurement, and say how to fix it",
          "",
          {kJsonOption},
          doctor};
}

}  // namespace numagauge::cli
