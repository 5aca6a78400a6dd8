// Chooses the pages that a round arms.
//
// A block is cut into equal strata, a few for each thread. One page of each stands for it. A
// stratum of a new block that has no memory yet is armed as a whole, which costs nothing until its
// first touch, and catches that wherever it falls.
#pragma once

#include "launch/preload/next_touch/obstacle.hpp"

namespace numagauge::preload {

// Ends the present round, and begins one that watches the first touches of all new blocks. If
// `faults` is not 0, it also watches the uses of as many blocks as that pays for, and of at least
// one. The caller is in one of our handlers, and holds the blocks' lock; the ledger is open.
Obstacle begin_sampling(std::size_t faults);

// The threads that are alive and known.
int count_threads();

}  // namespace numagauge::preload
