#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/json_fwd.hpp"

namespace numagauge {

// File names and labels need not be UTF-8, and must not make a write fail.
inline std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace numagauge
