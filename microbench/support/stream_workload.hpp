#pragma once

#include "harness/application/application.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {

// A traffic kernel as an application, so that it runs under every placement.
Workload stream_workload(Operation operation, Bytes size, const Seating& seats);

}  // namespace numagauge::microbench
