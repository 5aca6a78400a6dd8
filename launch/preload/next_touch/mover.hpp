// Finds and moves pages for the thread that has touched them. Safe in a signal handler.
#pragma once

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

inline constexpr Bytes kPage = 4 * kKiB;
inline constexpr Bytes kHugePage = 2 * kMiB;

// All three are 0 where the kernel refuses to tell.
struct Whereabouts {
  Bytes resident = 0;
  Bytes near = 0;  // on the caller's node, in the end
  Bytes moved = 0;
};

// The span must be accessible: Linux 6.1 neither finds nor moves a page that is not.
Whereabouts find_pages(Span span);
Whereabouts move_to_caller(Span span);

}  // namespace numagauge::preload
