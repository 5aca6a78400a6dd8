#include "harness/application/application_case.hpp"

#include <algorithm>

#include "harness/application/placement_facts.hpp"

namespace numagauge {
namespace {

// Rough speeds in GB/s, for the dry run's estimate. Higher ones make it promise less time.
constexpr double kOneBankSpeed = 60;  // limits a pass on a large machine, where the cores do not
constexpr double kFirstWriteSpeedPerCore = 3;
constexpr double kFastestFirstWriteSpeed = 30;
constexpr double kCheckingSpeed = 20;  // of the census and the verification together
// A repetition's steady passes last at least this long.
constexpr double kSteadySeconds = 0.1;

double as_gigabytes(Bytes size) { return static_cast<double>(size) / 1e9; }

double guess_repetition_seconds(const ApplicationCase& setup, const Demand& demand) {
  const PagePolicy& policy = setup.placement.pages;
  const double gigabytes = as_gigabytes(setup.workload->data.bytes());
  const double cores = setup.mapping.machine().count_cores(cpus_of(setup.seats));

  const double writers = policy.serial_start ? 1 : cores;
  const double write_speed = std::min(kFirstWriteSpeedPerCore * writers, kFastestFirstWriteSpeed);
  const double start = as_gigabytes(total(demand)) / write_speed;
  const double moving = policy.mover ? policy.mover->guess_seconds(gigabytes) : 0;
  const double pass = std::max(setup.workload->serial_seconds / cores, gigabytes / kOneBankSpeed);
  // There is the first pass, and the last steady one may end late by a whole pass.
  return kSteadySeconds + 2 * pass + start + moving + gigabytes / kCheckingSpeed;
}

bool has_too_few_items_to_steal(const ApplicationCase& setup) {
  const Schedule& schedule = setup.placement.schedule;
  if (!schedule.steals()) return false;
  const std::vector<Units> own_items =
      items_by_thread(setup.workload->data.partition, setup.grain());
  return schedule.cannot_steal({.mapping = setup.mapping,
                                .seats = setup.seats,
                                .items = own_items.back().end,
                                .limits = setup.limits,
                                .own_items = own_items});
}

}  // namespace

Demand ApplicationCase::demand() const {
  return Data::demand(workload->data, placement.pages, pages, mapping, seats);
}

std::size_t ApplicationCase::grain() const {
  if (work == WorkKind::discovered) return 1;
  return std::max(workload->least_grain, usual_grain(workload->data.partition));
}

void describe_case(const ApplicationCase& setup, Case& planned) {
  planned.demand = setup.demand();
  planned.seconds = guess_repetition_seconds(setup, planned.demand);
  planned.demand[kNowhere] += setup.workload->other_bytes;
  // The kernel's allocations are recorded for every node that is listed, and pages may move to any.
  for (const int node : setup.mapping.near_nodes()) planned.demand.try_emplace(node, 0);

  describe_placement(setup.placement, planned.facts);
  if (has_too_few_items_to_steal(setup)) planned.warnings.insert(Warning::cannot_steal);
  if (const auto& mover = setup.placement.pages.mover) {
    planned.fresh_process = mover->needs_fresh_process;
    if (setup.mapping.machine().is_host) planned.skip_if(refusal_of_mover(*mover));
  }
}

}  // namespace numagauge
