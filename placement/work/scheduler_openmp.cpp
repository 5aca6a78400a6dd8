// The side of Scheduler that leaves the schedule to OpenMP's own dynamic loop and tasks.
#include <omp.h>

#include "placement/work/scheduler.hpp"

namespace numagauge {

// No exception may leave an OpenMP loop or task, so it is kept and the other items are passed over.
void Scheduler::run_guarded(Member& member, Item item, const Body& body) noexcept {
  member.worker.found.clear();
  if (openmp_error_.happened()) return;
  openmp_error_.guard([&] { run_items(member, item, 1, body); });
}

void Scheduler::run_openmp_loop(const Body& body) {
  team_.run([this, &body](int thread) {
    Member& member = enter_job(thread);
    const auto count = static_cast<Item>(units_.size());
#pragma omp for schedule(dynamic) nowait
    for (Item item = 0; item < count; ++item) run_guarded(member, item, body);
  });
  openmp_error_.rethrow();
}

void Scheduler::run_openmp_tasks(Item seed, const Body& body) {
  team_.run([&](int thread) {
    enter_job(thread);
#pragma omp single
    run_task(seed, &body);
  });
  openmp_error_.rethrow();
}

// A runtime with many tasks waiting runs a new one at once, inside its parent. The parent takes
// such items over, or a long chain of them would overflow the stack.
void Scheduler::run_task(Item item, const Body* body) {
  Member& member = members_[omp_get_thread_num()];
  member.nested_tasks.push_back(item);
  if (member.in_task) return;

  member.in_task = true;
  while (!member.nested_tasks.empty()) {
    const Item next = member.nested_tasks.back();
    member.nested_tasks.pop_back();
    run_guarded(member, next, *body);
    for (const Item found : member.worker.found) {
#pragma omp task firstprivate(found, body)
      run_task(found, body);
    }
  }
  member.in_task = false;
}

}  // namespace numagauge
