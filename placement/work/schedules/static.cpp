// Every item runs on the thread whose slice holds its data.
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class OwnersQueues : public Queues {
 public:
  explicit OwnersQueues(const QueueSetup& setup)
      : Queues(setup), own_(add_ring_per_thread(setup.items)) {}
  void push(int /*thread*/, Item item, int owner) override { own_[owner]->push(item); }
  std::optional<Item> take(int thread) override { return own_[thread]->pop(); }

 private:
  std::vector<Ring*> own_;
};

Schedule static_schedule() {
  return {.name = "static",
          .effort = 0,
          .summary = "the thread whose slice holds its data",
          .advice = "use schedule(static)",
          .make_queues = new_queues<OwnersQueues>,
          .is_usual = true};
}
NUMAGAUGE_REGISTER(static_schedule);

}  // namespace
}  // namespace numagauge
