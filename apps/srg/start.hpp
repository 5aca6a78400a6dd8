// A seed and a range for a user who gives none: the brighter tissue, from near the centre.
#pragma once

#include <optional>

#include "apps/srg/scan.hpp"

namespace numagauge::srg {

// Chooses what is not given. Throws InputError for a seed outside the volume or the range.
Start choose_start(const Scan& scan, std::optional<Triple> seed, std::optional<Range> range,
                   Criterion criterion);

}  // namespace numagauge::srg
