#include "launch/exec/thread_plan.hpp"

#include <algorithm>
#include <set>

namespace numagauge {
namespace {

// A layout that is larger than the machine names a CPU several times.
Seating distinct_usable_seats(const Mapping& mapping, const std::vector<int>& usable,
                              Binding binding) {
  std::set<int> left(usable.begin(), usable.end());
  Seating seats;
  for (const Seat& seat : mapping.seat_order(binding)) {
    if (!left.contains(seat.cpu)) continue;
    left.erase(seat.cpu);
    seats.push_back(seat);
  }
  return seats;
}

// A cluster's seats follow the hardware's order, so that SMT siblings are neighbours too.
void sort_into_neighbours(Seating& seats, const Machine& machine) {
  std::ranges::sort(seats, {}, [&](const Seat& seat) {
    return std::pair(seat.cluster, machine.cpu_index.at(seat.cpu));
  });
}

}  // namespace

ThreadPlan plan_threads(const Mapping& mapping, const std::vector<int>& usable,
                        std::optional<int> threads, Binding binding) {
  const Seating order = distinct_usable_seats(mapping, usable, binding);
  if (order.empty()) return {};
  const auto cores = std::ranges::count(order, true, &Seat::on_layout_core);
  const std::size_t expected = threads ? *threads : std::max<std::ptrdiff_t>(cores, 1);

  // With more threads than CPUs, neighbours share one.
  Seating chosen;
  for (std::size_t thread = 0; thread < expected; ++thread)
    chosen.push_back(order[thread % order.size()]);
  sort_into_neighbours(chosen, mapping.machine());
  Seating rest(order.begin() + std::min(expected, order.size()), order.end());
  // Here too, whole cores come before their siblings.
  sort_into_neighbours(rest, mapping.machine());
  std::ranges::stable_partition(rest, &Seat::on_layout_core);
  Seating all = chosen;
  all.insert(all.end(), rest.begin(), rest.end());

  ThreadPlan plan{.cpus = cpus_of(all)};
  const auto repeats = std::ranges::unique(plan.cpus);
  plan.cpus.erase(repeats.begin(), repeats.end());
  if (threads || binding == Binding::close) {
    plan.places = plan.cpus;
    plan.openmp_binding = "close";
  } else {
    sort_into_neighbours(all, mapping.machine());
    plan.places = cpus_of(all);
    plan.openmp_binding = "spread";
  }
  return plan;
}

}  // namespace numagauge
