// --serial-limit caps what the program takes from the first node before it starts a thread.
#pragma once

namespace numagauge::preload {

// Starts a helper thread, which the program does not see.
void begin_serial_limit();
// Waits for that thread, if there is one, and gives the memory its default policy back.
void end_serial_limit();

}  // namespace numagauge::preload
