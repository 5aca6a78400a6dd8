// The thesis's baseline: a core hands every item to the next core.
#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/queues/ring.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class WaterfallQueues : public Queues {
 public:
  explicit WaterfallQueues(const QueueSetup& setup)
      : Queues(setup), rings_(memory_.make_queue_per_seat<Ring>(setup.seats, setup.items)) {}

  void push(int thread, Item item, int /*owner*/) override {
    rings_[(thread + 1) % threads()]->push(item);
  }
  // The waterfall starts on the first core, as in the thesis.
  void push_seed(Item item, int /*owner*/) override { rings_.front()->push(item); }
  std::optional<Item> take(int thread) override { return rings_[thread]->pop(); }

 private:
  std::vector<Ring*> rings_;
};

Schedule waterfall_schedule() {
  return {.name = "waterfall",
          .effort = 200,
          .summary = "the core after the one that found it",
          .advice = "give each thread a queue, and hand new items to the next thread",
          .make_dealer = new_dealer<FixedDealer, /*shift=*/1>,
          .make_queues = new_queues<WaterfallQueues>};
}
NUMAGAUGE_REGISTER(waterfall_schedule);

}  // namespace
}  // namespace numagauge
