// For headers: the full library takes seconds to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace numagauge {

using Json = nlohmann::ordered_json;

}  // namespace numagauge
