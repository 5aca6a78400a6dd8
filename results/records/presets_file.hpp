#pragma once

#include "base/toml_table.hpp"

namespace numagauge {

// presets.toml, which is built into the program. The harness takes the presets from it, and the
// report the papers' published figures.
const TomlValue& presets_file();

}  // namespace numagauge
