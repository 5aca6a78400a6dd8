#include <algorithm>

#include "base/toml_table.hpp"
#include "cli/command.hpp"

namespace numagauge::cli {
namespace {

using Words = std::vector<std::string>;

Words words_for(const std::string& key, const TomlValue& value) {
  if (value.is_boolean()) return value.boolean() ? Words{"--" + key} : Words{};
  Words items;
  for (const TomlValue& item : value.is_list() ? value.list() : std::vector{value})
    items.push_back(item.scalar_text());
  const std::string text = join(items, ",");
  if (text.empty() || text.find_first_of("\t\n\r") != std::string::npos)
    value.fail("must not be empty, or hold a tab or a line break");
  return key == "benchmarks" ? split(text, ' ') : Words{"--" + key, text};
}

int sweep(const Arguments& arguments) {
  constexpr std::size_t kMostTasks = 1000;  // Slurm's usual limit for an array
  if (arguments.operands.size() != 1)
    throw InputError("name one sweep file: numagauge sweep FILE.toml");
  const TomlValue file = TomlValue::load(arguments.operands.front());
  const TomlValue table = file.has("sweep") && file.keys().size() == 1 ? file["sweep"] : file;
  Words known{"benchmarks"};
  for (const Command& command : commands()) {
    for (const Option& option : command.name == "run" || command.name == "advise"
                                    ? command.options
                                    : std::vector<Option>{}) {
      if (option.name != "out" && option.name != "resume") known.push_back(option.name);
    }
  }
  table.allow(known);
  if (table.keys().empty())
    table.fail("it has no keys; write flags with their values, as in layout = [\"auto\", \"l3\"]");
  std::vector<Words> tasks{{}};
  for (const std::string& key : table.keys()) {
    const std::vector<TomlValue> values =
        table[key].is_list() ? table[key].list() : std::vector{table[key]};
    if (values.empty()) table[key].fail("the list is empty; give a value or remove the key");
    if (tasks.size() * values.size() > kMostTasks)
      table[key].fail(fmt::format("this makes more than {} tasks; split the sweep", kMostTasks));
    for (const Words& task : std::exchange(tasks, {})) {
      for (const TomlValue& value : values) {
        const Words more = words_for(key, value);
        tasks.push_back(task);
        tasks.back().insert(tasks.back().end(), more.begin(), more.end());
      }
    }
  }
  for (std::size_t task = 0; task < tasks.size(); ++task)
    print(fmt::format("task{:03}\t{}\n", task + 1, join(tasks[task], "\t")));
  return kDone;
}

}  // namespace

Command sweep_command() {
  return {"sweep", "List a sweep file's tasks, each with its arguments for run", "FILE", {}, sweep};
}

}  // namespace numagauge::cli
