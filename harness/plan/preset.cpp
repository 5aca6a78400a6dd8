#include "harness/plan/preset.hpp"

#include <algorithm>

#include "results/records/presets_file.hpp"

namespace numagauge {
namespace {

Strings read_strings(const TomlValue& table) {
  Strings strings;
  for (const std::string& key : table.keys()) strings[key] = table[key].scalar_text();
  return strings;
}

PresetChoices read_choices(const TomlValue& entry) {
  PresetChoices choices;
  for (const std::string& key : entry.keys()) {
    const TomlValue value = entry[key];
    if (key == "note") {
      choices.note = value.text();
    } else if (key == "table") {
      value.allow({"title", "x", "series", "labels"});
      choices.table = Section{.x = value["x"].text(),
                              .series = value["series"].text(),
                              .pivot = value["title"].text(),
                              .labels = read_strings(value["labels"])};
    } else {
      choices.values[key] = value.scalar_text();
    }
  }
  return choices;
}

Preset read_preset(const TomlValue& entry) {
  entry.allow({"name", "layout", "brief", "benchmarks", "every", "for"});
  Preset preset;
  preset.name = entry["name"].text();
  if (entry.has("layout")) preset.layout = entry["layout"].text();
  if (entry.has("brief")) preset.brief = entry["brief"].boolean();
  if (entry.has("benchmarks")) preset.benchmarks = split(entry["benchmarks"].text(), ',');
  if (entry.has("every")) preset.common_values = read_strings(entry["every"]);
  if (entry.has("for")) {
    for (const std::string& benchmark : entry["for"].keys())
      preset.by_benchmark[benchmark] = read_choices(entry["for"][benchmark]);
  }
  return preset;
}

std::vector<Preset> read_presets() {
  std::vector<Preset> presets;
  for (const TomlValue& entry : presets_file()["preset"].list())
    presets.push_back(read_preset(entry));
  return presets;
}

}  // namespace

const std::vector<Preset>& Preset::all() {
  static const std::vector<Preset> presets = read_presets();
  return presets;
}

std::vector<std::string> Preset::names() {
  std::vector<std::string> known;
  for (const Preset& preset : all()) known.push_back(preset.name);
  return known;
}

const Preset& Preset::named(std::string_view name) {
  for (const Preset& preset : all()) {
    if (preset.name == plain_spelling(name)) return preset;
  }
  throw InputError("{}", unknown_name("preset", name, names()));
}

bool Preset::includes(const std::string& benchmark) const {
  return benchmarks.empty() || std::count(benchmarks.begin(), benchmarks.end(), benchmark) > 0;
}

PresetChoices Preset::choices_for(const std::string& benchmark) const {
  PresetChoices choices;
  if (by_benchmark.contains(benchmark)) choices = by_benchmark.at(benchmark);
  // `insert` leaves the benchmark's own values in place.
  choices.values.insert(common_values.begin(), common_values.end());
  return choices;
}

}  // namespace numagauge
