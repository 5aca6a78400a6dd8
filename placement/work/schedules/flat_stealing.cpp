// A core keeps what it finds; an idle one takes half of a random victim's queue.
#include "base/random.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class FlatStealing : public Queues {
 public:
  explicit FlatStealing(const QueueSetup& setup)
      : Queues(setup), own_(add_ring_per_thread(setup.items)) {
    for (int thread = 0; thread < threads(); ++thread)
      dice_.push_back({Random(setup.seed + thread)});
  }
  void push(int thread, Item item, int /*owner*/) override { own_[thread]->push(item); }
  std::optional<Item> take(int thread) override {
    if (const auto item = own_[thread]->pop(); item || threads() == 1) return item;
    const auto victim =
        static_cast<int>((thread + 1 + dice_[thread].random.below(threads() - 1)) % threads());
    return raid(thread, *own_[victim], cluster_of(victim), *own_[thread],
                [](std::size_t length) { return (length + 1) / 2; });
  }

 private:
  struct alignas(kLineGap) Die {
    Random random;
  };
  std::vector<Ring*> own_;
  std::vector<Die> dice_;
};

Schedule flat_stealing_schedule() {
  return {.name = "flat-stealing",
          .effort = 400,
          .summary = "the finder's queue; an idle core takes half of a random victim's",
          .advice = "use a work-stealing runtime such as oneTBB",
          .make_queues = new_queues<FlatStealing>,
          .steals = true};
}
NUMAGAUGE_REGISTER(flat_stealing_schedule);

}  // namespace
}  // namespace numagauge
