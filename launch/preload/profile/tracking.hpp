// Enters the program's large allocations into the table of blocks. These run in the program's own
// code, and leave errno alone.
#pragma once

#include "launch/preload/profile/blocks.hpp"

namespace numagauge::preload {

// Until the library's constructor has called this, the others do nothing.
void allow_tracking();
// Starts the machinery and the budget, unless they run already. Returns is_tracking().
bool start_tracking();
// False in the child of a fork, which shares its parent's ledger. It is false too once the
// machinery has given up, since the program may have forbidden itself the system calls that we
// make.
bool is_tracking();

// `caller` is the return address of the function that the program has called. The name is a file's.
void track_allocation(Span span, ledger::Origin origin, const void* caller,
                      std::string_view name = {});
// This only enters it; arm_new_blocks follows the last.
void track_variable(Span span, std::string_view name);
void track_free(Address start);
void track_release(Span span);
void track_move(Span from, Span to);
void track_huge_page_advice(Span span, bool wants_them);

}  // namespace numagauge::preload
