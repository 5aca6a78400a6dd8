// The page of `numagauge profile`, as draw.py reads it.
#pragma once

#include <string>

#include "base/json_fwd.hpp"

namespace numagauge {

// From the content of profile.json.
std::string profile_page(const Json& profile);
// The same, from the file. Throws InputError if it is damaged.
std::string page_of_profile_file(const std::string& path);

}  // namespace numagauge
