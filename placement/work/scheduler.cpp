#include "placement/work/scheduler.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "base/stop.hpp"

namespace numagauge {

Scheduler::Scheduler(Team& team, const Partition& partition, std::size_t grain, Schedule schedule,
                     const QueueLimits& limits, std::uint64_t seed)
    : team_(team),
      schedule_(std::move(schedule)),
      setup_{.mapping = team.mapping(),
             .seats = team.seats(),
             .limits = limits,
             .seed = seed,
             .own_items = items_by_thread(partition, grain)},
      members_(team.size()) {
  std::map<int, int> threads_on_cpu;
  for (const Seat& seat : team.seats()) ++threads_on_cpu[seat.cpu];
  for (int thread = 0; thread < team.size(); ++thread) {
    const Seat& seat = team.seats()[thread];
    members_[thread].worker = {thread, seat.cluster};
    members_[thread].shares_cpu = threads_on_cpu[seat.cpu] > 1;
    const Units slice = partition.slices[thread];
    for (std::size_t unit = slice.begin; unit < slice.end; unit += grain) {
      units_.push_back({unit, std::min(unit + grain, slice.end)});
      owners_.push_back(thread);
    }
  }
  setup_.items = units_.size();
  dealer_ = schedule_.make_dealer(setup_);
  make_queues();
}

void Scheduler::make_queues() {
  queues_ = schedule_.make_queues(setup_);
  termination_ = std::make_unique<Termination>(team_.size());
}

bool Scheduler::leaves_it_to_openmp() const {
  return schedule_.is_openmp_dynamic && team_.runtime() == Runtime::openmp;
}

Scheduler::Member& Scheduler::enter_job(int thread) {
  Member& member = members_[thread];
  if (member.log_pass != orders_.pass) {
    member.log.clear();
    member.log_pass = orders_.pass;
  }
  return member;
}

Units Scheduler::units_of(Item first, Item count) const {
  return {units_[first].begin, units_[first + count - 1].end};
}

void Scheduler::run_items(Member& member, Item first, Item count, const Body& body) {
  check_stop();
  member.worker.found.clear();
  member.worker.arrays = kAllArrays;
  body(member.worker, units_of(first, count));
  member.log.push_back({first, count, member.worker.arrays});
}

void Scheduler::for_each(const Body& body, Portion portion) {
  if (leaves_it_to_openmp()) {
    run_openmp_loop(body);
    return;
  }
  orders_.portion = portion;
  orders_.body = body;
  team_.run(dealing_job_);
}

void Scheduler::run_dealt_items(int thread) {
  Member& member = enter_job(thread);
  dealer_->enter_pass(thread);
  Backoff backoff;
  while (!team_.failed()) {
    const std::optional<Units> items = dealer_->next(thread);
    if (!items) return;
    if (items->size() == 0) {
      backoff.wait();
      continue;
    }
    const Item step = orders_.portion == Portion::item ? 1 : items->size();
    for (Item item = items->begin; item < items->end; item += step)
      run_items(member, item, step, orders_.body);
    backoff.reset();
    // Threads that share a CPU take turns. One time slice could otherwise do most of a pass, and
    // the counts would show the kernel's scheduler instead of ours.
    if (member.shares_cpu) sched_yield();
  }
}

void Scheduler::grow(Item seed, const Body& body) {
  if (leaves_it_to_openmp()) {
    run_openmp_tasks(seed, body);
    return;
  }
  termination_->count_seed();
  queues_->push_seed(seed, owners_[seed]);
  try {
    team_.run([this, &body](int thread) { run_queued_items(thread, body); });
  } catch (...) {
    // The old queues still hold items of this pass.
    make_queues();
    throw;
  }
}

void Scheduler::run_queued_items(int thread, const Body& body) {
  Member& member = enter_job(thread);
  Backoff backoff;
  while (!team_.failed()) {
    const std::optional<Item> item = queues_->take(thread);
    if (!item) {
      if (termination_->is_over(thread)) return;
      backoff.wait();
      continue;
    }
    run_items(member, *item, 1, body);
    termination_->count_item(thread, member.worker.found.size());
    for (const Item found : member.worker.found) queues_->push(thread, found, owners_[found]);
    backoff.reset();
    if (member.shares_cpu) sched_yield();
  }
}

std::vector<Visit> Scheduler::visits() const {
  std::vector<Visit> visits;
  for (const Member& member : members_) {
    if (member.log_pass != orders_.pass) continue;
    for (const LogEntry& entry : member.log)
      visits.push_back({units_of(entry.first, entry.count), member.worker.cluster, entry.arrays});
  }
  return visits;
}

std::vector<std::uint64_t> Scheduler::items_by_cluster() const {
  std::vector<std::uint64_t> counts(team_.mapping().clusters());
  for (const Member& member : members_) {
    if (member.log_pass != orders_.pass) continue;
    for (const LogEntry& entry : member.log) counts[member.worker.cluster] += entry.count;
  }
  return counts;
}

Raids Scheduler::raids() const {
  Raids raids = dealer_->raids();
  raids.add(queues_->raids());
  return raids;
}

std::size_t usual_grain(const Partition& partition) {
  constexpr std::size_t kItemsPerThread = 32;
  return std::max<std::size_t>(1, partition.units() / (kItemsPerThread * partition.slices.size()));
}

std::vector<Units> items_by_thread(const Partition& partition, std::size_t grain) {
  std::vector<Units> items;
  std::size_t first = 0;
  for (const Units& slice : partition.slices) {
    items.push_back({first, first + divide_up(slice.size(), grain)});
    first = items.back().end;
  }
  return items;
}

double imbalance(const std::vector<std::uint64_t>& items_by_cluster, const Seating& seats) {
  const double all_items = std::accumulate(items_by_cluster.begin(), items_by_cluster.end(), 0.0);
  if (all_items == 0) return 0;
  double worst = 0;
  for (const Part& part : empty_parts(seats)) {
    const double fair_share =
        all_items * static_cast<double>(part.threads.size()) / static_cast<double>(seats.size());
    const auto items = static_cast<double>(items_by_cluster[part.cluster]);
    worst = std::max(worst, std::abs(items - fair_share) / fair_share);
  }
  return worst;
}

}  // namespace numagauge
