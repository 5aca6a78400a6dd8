// Declares Json for headers, which should not include the whole library.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace numagauge {

using Json = nlohmann::ordered_json;

}  // namespace numagauge
