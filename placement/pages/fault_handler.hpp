// A SIGSEGV handler that stands in front of the program's own, and hands on what is not for it.
#pragma once

#include <cstddef>

namespace numagauge {

// Gets each access that a page's protection forbade, and returns whether it may be tried again. It
// runs with all signals blocked. `on_small_stack` is set on a stack that is only for signals.
using FaultResolver = bool (*)(const std::byte* address, bool on_small_stack);

// Only one thread at a time may call these. The first does nothing if ours is the present handler,
// and the second nothing if the program has replaced it since.
void install_fault_handler(FaultResolver resolver);
void remove_fault_handler();

}  // namespace numagauge
