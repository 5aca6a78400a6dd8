#pragma once

#include "harness/application/application.hpp"

namespace numagauge {

struct ApplicationCase {
  const Mapping& mapping;
  Seating seats;
  Runtime runtime;
  Placement placement;
  PageKind pages;
  QueueLimits limits;
  WorkKind work;
  std::shared_ptr<const Workload> workload;

  Demand demand() const {
    return Data::demand(workload->data, placement.pages, pages, mapping, seats);
  }
};

// Maps and places afresh, then repeats passes for at least a tenth of a second.
void run_application(const ApplicationCase& one, Trial& trial);

}  // namespace numagauge
