// Every item runs on the thread whose slice holds its data.
#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/queues/ring.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class OwnersQueues : public Queues {
 public:
  explicit OwnersQueues(const QueueSetup& setup)
      : Queues(setup), rings_(memory_.make_queue_per_seat<Ring>(setup.seats, setup.items)) {}

  void push(int /*thread*/, Item item, int owner) override { rings_[owner]->push(item); }
  std::optional<Item> take(int thread) override { return rings_[thread]->pop(); }

 private:
  std::vector<Ring*> rings_;
};

Schedule static_schedule() {
  return {.name = "static",
          .effort = 0,
          .summary = "the thread whose slice holds its data",
          .advice = "use schedule(static)",
          .make_dealer = new_dealer<FixedDealer, /*shift=*/0>,
          .make_queues = new_queues<OwnersQueues>,
          .is_usual = true};
}
NUMAGAUGE_REGISTER(static_schedule);

}  // namespace
}  // namespace numagauge
