// The thesis's baseline: a core hands every item to the next core.
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class WaterfallQueues : public Queues {
 public:
  explicit WaterfallQueues(const QueueSetup& setup)
      : Queues(setup), own_(add_ring_per_thread(setup.items)) {}
  // From the last core, so that the waterfall starts on the first, as in the thesis.
  void push_seed(Item item, int owner) override { push(threads() - 1, item, owner); }
  void push(int thread, Item item, int /*owner*/) override {
    own_[(thread + 1) % threads()]->push(item);
  }
  std::optional<Item> take(int thread) override { return own_[thread]->pop(); }

 private:
  std::vector<Ring*> own_;
};

Schedule waterfall_schedule() {
  return {.name = "waterfall",
          .effort = 200,
          .summary = "the core after the one that found it",
          .advice = "give each thread a queue, and hand new items to the next thread",
          .make_queues = new_queues<WaterfallQueues>};
}
NUMAGAUGE_REGISTER(waterfall_schedule);

}  // namespace
}  // namespace numagauge
