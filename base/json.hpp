// The JSON library takes seconds to compile. Include this only where JSON is read or written.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/json_depth.hpp"
#include "base/json_fwd.hpp"

namespace numagauge {

// For text from a file. It throws the library's errors, and those of check_json_depth.
inline Json parse_json(std::string_view text) {
  check_json_depth(text);
  return Json::parse(text);
}

// The value as text, on one line unless it is indented. File names and labels need not be UTF-8, so
// a stray byte is replaced and never makes a write fail.
inline std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace numagauge
