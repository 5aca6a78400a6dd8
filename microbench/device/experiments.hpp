// The measurements of the probe `device-interference`.
#pragma once

#include "microbench/device/device.hpp"
#include "microbench/support/aggressors.hpp"

namespace numagauge::microbench {

// The first thread is the victim, or the one that times the device. Then come the aggressors. Where
// the device disturbs a core, a last thread keeps the device busy.
struct DeviceSetup {
  Seating seats;
  int device = 0;
  Activity activity = Activity::fill;
  BufferSpec device_buffer;
  Reads aggressors = Reads::sequential;
  TrafficSpec traffic;
  double window = 0;
  // Only where a core is the victim.
  Reads victim = Reads::sequential;
  BufferSpec chain;
};

// The time of the device's work, alone and under the aggressors.
void measure_device_under_cores(Trial& trial, const DeviceSetup& setup);
// The victim's latency, alone and under the device. With `each_source_too`, it also measures the
// aggressors and the device on their own, to see whether their delays add up.
void measure_core_under_device(Trial& trial, const DeviceSetup& setup, bool each_source_too);

}  // namespace numagauge::microbench
