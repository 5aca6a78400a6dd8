// Whichever thread is free takes the next item, wherever its data lies.
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class SharedQueue : public Queues {
 public:
  explicit SharedQueue(const QueueSetup& setup)
      : Queues(setup), ring_(add_ring(cluster_of(0), setup.items)) {}
  void push(int /*thread*/, Item item, int /*owner*/) override { ring_->push(item); }
  std::optional<Item> take(int /*thread*/) override { return ring_->pop(); }

 private:
  Ring* ring_;
};

Schedule dynamic_schedule() {
  return {.name = "dynamic",
          .effort = 1,
          .summary = "OpenMP's dynamic loop or tasks; under pthreads, one shared queue",
          .advice = "use schedule(dynamic), or OpenMP tasks for work that is found on the way",
          .make_queues = new_queues<SharedQueue>,
          .is_openmp_dynamic = true};
}
NUMAGAUGE_REGISTER(dynamic_schedule);

}  // namespace
}  // namespace numagauge
