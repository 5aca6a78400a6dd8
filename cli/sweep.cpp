// Expands a sweep file into tasks, one for each combination of its values.
#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/toml_table.hpp"
#include "cli/command.hpp"

namespace numagauge::cli {
namespace {

using Words = std::vector<std::string>;

// A value that is no list counts as a list of one.
std::vector<TomlValue> as_list(const TomlValue& value) {
  if (value.is_list()) return value.list();
  return {value};
}

// The words of a command line that give a key this value. A nested list becomes a comma list.
Words words_for(const std::string& key, const TomlValue& value) {
  if (value.is_boolean()) return value.boolean() ? Words{"--" + key} : Words{};
  Words items;
  for (const TomlValue& item : as_list(value)) items.push_back(item.scalar_text());
  const std::string text = join(items, ",");
  // Each task is printed as one line of words with tabs between them.
  if (text.empty() || text.find_first_of("\t\n\r") != std::string::npos) {
    value.fail("must not be empty, or hold a tab or a line break");
  }
  if (key == "benchmarks") return split(text, ' ');
  return {"--" + key, text};
}

// The flags of run and advise, except those that the job script sets itself.
Words sweep_keys() {
  Words keys{"benchmarks"};
  for (const Command& command : {run_command(), advise_command()}) {
    for (const Option& option : command.options) {
      if (option.name != "out" && option.name != "resume") keys.push_back(option.name);
    }
  }
  return keys;
}

// Repeats each task once for each of the key's values.
std::vector<Words> multiply_tasks(const std::vector<Words>& tasks, const std::string& key,
                                  const TomlValue& entry) {
  constexpr std::size_t kMostTasks = 9000;  // Slurm usually holds 10,000 jobs in all
  const std::vector<TomlValue> values = as_list(entry);
  if (values.empty()) entry.fail("the list is empty; give a value or remove the key");
  if (tasks.size() * values.size() > kMostTasks) {
    entry.fail(fmt::format("this makes more than {} tasks; split the sweep", kMostTasks));
  }
  std::vector<Words> multiplied;
  for (const Words& task : tasks) {
    for (const TomlValue& value : values) {
      Words extended = task;
      for (const std::string& word : words_for(key, value)) extended.push_back(word);
      multiplied.push_back(extended);
    }
  }
  return multiplied;
}

int sweep(const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw InputError("name one sweep file: numagauge sweep FILE.toml");
  }
  const TomlValue file = TomlValue::load(arguments.operands.front());
  const bool has_heading = file.keys() == Words{"sweep"};
  const TomlValue table = has_heading ? file["sweep"] : file;
  const Words known = sweep_keys();
  if (table.keys().empty()) {
    table.fail("it has no keys; write flags with their values, as in layout = [\"auto\", \"l3\"]");
  }
  std::vector<Words> tasks{Words{}};
  std::set<std::string> seen;
  for (const std::string& typed : table.keys()) {
    const std::string key = known_spelling(typed, known);
    if (std::ranges::count(known, key) == 0) table[typed].fail(unknown_name("key", typed, known));
    const bool is_new = seen.insert(key).second;
    if (!is_new) table[typed].fail("the key stands twice, in two spellings; keep one");
    tasks = multiply_tasks(tasks, key, table[typed]);
  }
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    print(fmt::format("task{:03}\t{}\n", index + 1, join(tasks[index], "\t")));
  }
  return kDone;
}

}  // namespace

Command sweep_command() {
  return {"sweep", "List a sweep file's tasks, each with its arguments for run", "FILE", {}, sweep};
}

}  // namespace numagauge::cli
