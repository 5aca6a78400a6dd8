#include "harness/host/doctor.hpp"

#include "base/json.hpp"
#include "cli/command.hpp"
#include "topology/describe.hpp"

namespace numagauge::cli {
namespace {

std::string status_word(const Checkup& check) { return check.fine ? "ok" : "warning"; }

std::string checkups_json(const std::vector<Checkup>& checks) {
  Json entries = Json::array();
  for (const Checkup& check : checks) {
    entries.push_back({{"name", check.name},
                       {"status", status_word(check)},
                       {"finding", check.finding},
                       {"fix", check.fix}});
  }
  return dump({{"checks", entries}}, 2) + '\n';
}

std::string checkups_text(const Machine& machine, const std::vector<Checkup>& checks) {
  std::string text = describe_machine(machine) + "\n\n";
  for (const Checkup& check : checks) {
    const std::string label = fmt::format("  {:<8} {:<10}", status_word(check), check.name);
    const std::string indent(label.size(), ' ');
    text += label + wrap(check.finding, indent) + '\n';
    if (check.fix.empty()) continue;
    for (const std::string& command : split(check.fix, '\n')) {
      text += fmt::format("{}$ {}\n", indent, command);
    }
  }
  return text + "\nNothing was changed.\n";
}

int doctor(const Arguments& arguments) {
  const Machine machine = Machine::host();
  const std::vector<Checkup> checks = examine(machine);
  print(arguments.has("json") ? checkups_json(checks) : checkups_text(machine, checks));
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
