#include "results/records/presets_file.hpp"

#include <map>

namespace numagauge {

const TomlValue& presets_file() {
  static const std::map<std::string, std::string_view> kFiles{
#include "presets.inc"
  };
  static const TomlValue file = TomlValue::parse(kFiles.at("presets"), "presets.toml");
  return file;
}

}  // namespace numagauge
