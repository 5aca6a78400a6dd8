// What version 0.1.0 stored differently, or did not store at all. Its folders are read through
// these functions, so no other code needs to know the names of policies or the spelling of units.
#pragma once

#include <string_view>

#include "results/records/records.hpp"

namespace numagauge {

// Some of a case's facts as text, which 0.1.0 and users' scripts read from the key "tags".
Strings released_tags(const CaseFacts& facts);
// All the facts of a case that has only tags. Throws InputError for an unknown class of distance.
CaseFacts facts_of_released(const Strings& tags, const Coordinates& axes);

// The direction of a measure that was stored without one.
Better direction_of_released(std::string_view name, std::string_view unit);

}  // namespace numagauge
