#include <limits>

#include "base/json.hpp"
#include "cli/command.hpp"
#include "launch/inspect/text.hpp"

namespace numagauge::cli {
namespace {

Json threads_json(const inspection::ProcessState& process, const inspection::Host& host) {
  Json threads = Json::array();
  for (const inspection::ThreadState& thread : process.threads) {
    threads.push_back({{"tid", thread.id},
                       {"name", thread.name},
                       {"cpus", thread.cpus},
                       {"node", host.node_of(thread.cpu)},
                       {"cpu", thread.cpu},
                       {"cpu_share", thread.cpu_share},
                       {"busy", thread.is_busy}});
  }
  return threads;
}

Json memory_json(const inspection::ProcessState& process) {
  Json memory = Json::array();
  for (const std::string& kind : inspection::kMemoryKindNames.names) {
    for (const auto& [node, bytes] :
         process.memory_of_kind(inspection::kMemoryKindNames.parse(kind)))
      memory.push_back({{"kind", kind}, {"node", node}, {"bytes", bytes}});
  }
  return memory;
}

Json areas_json(const inspection::ProcessState& process) {
  Json areas = Json::array();
  for (const inspection::Area& area : process.areas) {
    if (areas.size() == inspection::kListedAreas) break;
    Json nodes = Json::array();
    for (const auto& [node, bytes] : area.bytes)
      nodes.push_back({{"node", node}, {"bytes", bytes}});
    areas.push_back({{"address", fmt::format("{:#x}", area.address)},
                     {"name", area.name},
                     {"kind", inspection::kMemoryKindNames(area.kind)},
                     {"policy", area.policy},
                     {"nodes", nodes}});
  }
  return areas;
}

Json process_json(const inspection::ProcessState& process, const inspection::Snapshot& snapshot) {
  Json devices = Json::array();
  for (const auto& [kind, name, node] : process.devices)
    devices.push_back({{"kind", kind}, {"name", name}, {"node", node ? Json(*node) : Json()}});
  Json findings = Json::array();
  for (const auto& [kind, text, remedy] : inspection::findings_of(process, snapshot))
    findings.push_back({{"kind", kind}, {"text", text}, {"remedy", remedy}});
  return {{"pid", process.id},
          {"name", process.name},
          {"threads", threads_json(process, snapshot.host)},
          {"memory", memory_json(process)},
          {"mappings", areas_json(process)},
          {"devices", devices},
          {"findings", findings}};
}

// A quoted "$(pgrep NAME)" has line ends between its ids, and `pgrep -d,` has commas.
std::vector<int> process_ids_in(std::vector<std::string> operands) {
  std::vector<int> ids;
  for (std::string& operand : operands) {
    std::ranges::replace_if(
        operand, [](char letter) { return letter == '\n' || letter == ' '; }, ',');
    for (const std::string& word : split(operand, ',')) {
      if (word.empty()) continue;
      const std::int64_t id = to_integer(word).value_or(0);
      if (id < 1 || id > std::numeric_limits<int>::max()) {
        throw InputError("'{}' is no process id; for a name, write $(pgrep {})", word,
                         shell_word(word));
      }
      ids.push_back(static_cast<int>(id));
    }
  }
  if (ids.empty()) throw InputError("name at least one process: numagauge inspect $(pgrep NAME)");
  return ids;
}

int inspect(const Arguments& arguments) {
  const inspection::Snapshot snapshot =
      inspection::take_snapshot(process_ids_in(arguments.operands));
  for (const std::string& refusal : snapshot.refusals) warn(refusal);
  if (snapshot.processes.empty()) return kBadInput;
  if (arguments.has("json")) {
    Json processes = Json::array();
    for (const auto& process : snapshot.processes)
      processes.push_back(process_json(process, snapshot));
    print(dump({{"processes", processes}}, 2) + '\n');
  } else {
    std::vector<std::string> texts;
    for (const auto& process : snapshot.processes) texts.push_back(process_text(process, snapshot));
    print(join(texts, "\n"));
  }
  return snapshot.refusals.empty() ? kDone : kBadInput;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "Show where running processes have their threads and memory, and what is misplaced",
          "PID...",
          {kJsonOption},
          inspect};
}

}  // namespace numagauge::cli
