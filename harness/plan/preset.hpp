// A preset is a set of defaults for a run. All of them are data, in presets.toml.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/records/records.hpp"

namespace numagauge {

// What a preset chooses for one benchmark.
struct PresetChoices {
  Strings values;  // by axis or setting, as a user would type them
  std::string note;
  std::optional<Section> table;  // how a paper prints the results: pivot, x, series and labels
};

struct Preset {
  // Throws InputError for a name that is none.
  static const Preset& named(std::string_view name);
  static const Preset& usual() { return all().front(); }
  static const std::vector<Preset>& all();
  static std::vector<std::string> names();

  // Whether it runs this benchmark when the user names none.
  bool includes(const std::string& benchmark) const;
  // The benchmark's own choices, on top of those for every benchmark.
  PresetChoices choices_for(const std::string& benchmark) const;

  std::string name;
  std::string layout = "auto";
  // A brief preset promises a time, so it takes short samples and thins large sweeps out.
  bool brief = false;
  std::vector<std::string> benchmarks;  // none for all
  Strings common_values;
  std::map<std::string, PresetChoices> by_benchmark;
};

}  // namespace numagauge
