// The JSON library copies a value by recursion, so a deeply nested file would overflow the stack.
#pragma once

#include <string_view>

namespace numagauge {

// Throws InputError for text with more than 100 levels of brackets. Our files have under ten.
void check_json_depth(std::string_view text);

}  // namespace numagauge
