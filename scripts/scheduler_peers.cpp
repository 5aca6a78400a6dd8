// Times our schedules, oneTBB and OpenMP on the same work, for peers_scheduler.py.
// Usage: scheduler_peers THREADS ROUNDS. It prints one line "job,side,variant,seconds" a sample.
//
// Why this is fair: all sides run the same compiled function on the same memory, from threads that
// are pinned to the same cores. They take turns in each round, and a side's threads have ended or
// gone to sleep before the next starts. The output is verified after every sample.
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "apps/srg/growth.hpp"
#include "base/clock.hpp"
#include "placement/placement.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

struct Cores {
  const Mapping& mapping;
  Seating seats;
};

// One of our schedules, or under the name "dynamic" OpenMP's own loop and tasks.
struct TeamSide {
  const char* name;
  const char* schedule;
  Runtime runtime;
};
constexpr std::array kTeamSides{
    TeamSide{"clustered-stealing", "clustered-stealing", Runtime::pthreads},
    TeamSide{"clustered-stealing on OpenMP's threads", "clustered-stealing", Runtime::openmp},
    TeamSide{"flat-stealing", "flat-stealing", Runtime::pthreads},
    TeamSide{"static", "static", Runtime::pthreads},
    TeamSide{"OpenMP", "dynamic", Runtime::openmp}};

// A oneTBB arena whose threads sit where a Team's would.
class PinnedArena {
 public:
  explicit PinnedArena(const Seating& seats)
      : caller_cpus_(thread_cpus()),
        arena_(static_cast<int>(seats.size())),
        pinner_(arena_, seats) {}
  PinnedArena(const PinnedArena&) = delete;
  PinnedArena& operator=(const PinnedArena&) = delete;
  ~PinnedArena() {
    pinner_.observe(false);
    bind_thread(caller_cpus_);
    // oneTBB's idle workers spin for well under this before they sleep.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

  void execute(const auto& action) { arena_.execute(action); }

 private:
  class Pinner : public tbb::task_scheduler_observer {
   public:
    Pinner(tbb::task_arena& arena, const Seating& seats)
        : tbb::task_scheduler_observer(arena), seats_(seats) {
      observe(true);
    }
    void on_scheduler_entry(bool /*is_worker*/) override {
      // A worker may enter again and again, and should pay for the system call only once. The
      // caller, in slot 0, is unpinned between arenas.
      thread_local int pinned_to = -1;
      const int slot = tbb::this_task_arena::current_thread_index();
      if (slot != 0 && pinned_to == seats_[slot].cpu) return;
      bind_thread({seats_[slot].cpu});
      pinned_to = seats_[slot].cpu;
    }

   private:
    const Seating& seats_;
  };

  std::vector<int> caller_cpus_;
  tbb::task_arena arena_;
  Pinner pinner_;
};

// One side's turn: the median of a few stretches of passes, after one that warms up. It is short,
// so that all sides of a round meet the same state of the machine.
double seconds_per_pass(const auto& pass) {
  constexpr int kStretches = 3;
  constexpr double kStretchSeconds = 0.003;
  std::vector<double> times;
  for (int stretch = 0; stretch <= kStretches; ++stretch) {
    const Stopwatch watch;
    int passes = 0;
    while (watch.seconds() < kStretchSeconds) {
      pass();
      ++passes;
    }
    if (stretch > 0) times.push_back(watch.seconds() / passes);
  }
  std::sort(times.begin(), times.end());
  return times[kStretches / 2];
}

void print_sample(std::string_view job, std::string_view side, std::string_view variant,
                  double seconds) {
  fmt::print("{},{},{},{}\n", job, side, variant, seconds);
}

// Known work so small that the schedule's own cost shows: add 1 to each of 65,536 floats. Our
// sides run it as numagauge::Placer does.
class SmallPass {
 public:
  explicit SmallPass(const Cores& cores) : cores_(cores) {}

  void run_round() {
    // The first is the grain that numagauge::Placer chooses for two threads.
    for (const std::size_t grain : {1024, 4096, 16384}) {
      for (const TeamSide& side : kTeamSides) time_team(side, grain);
      time_tbb(grain);
    }
  }

 private:
  static constexpr std::string_view kJob = "small pass";
  static constexpr std::size_t kCount = 65536;
  static constexpr std::size_t kPerUnit = 1024;  // a page, as in numagauge::Placer

  [[gnu::noinline]] static void add_one(float* values, std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) values[index] += 1;
  }

  double verified_seconds(const auto& pass) {
    std::fill_n(values_, kCount, 0.0F);
    float passes = 0;
    const double seconds = seconds_per_pass([&] {
      pass();
      ++passes;
    });
    if (std::count(values_, values_ + kCount, passes) != kCount)
      throw WrongOutput("an element was left out or done twice");
    return seconds;
  }

  void time_team(const TeamSide& side, std::size_t grain) {
    Team team(cores_.mapping, cores_.seats, side.runtime);
    Scheduler scheduler(team, Partition::even(kCount / kPerUnit, cores_.seats), grain / kPerUnit,
                        Schedules::named("schedule", side.schedule), {}, 1);
    const auto add_to_units = [values = values_](Worker& /*worker*/, Units units) {
      add_one(values, units.begin * kPerUnit, units.end * kPerUnit);
    };
    const double seconds = verified_seconds([&] {
      scheduler.begin_pass();
      scheduler.for_each(add_to_units, Scheduler::Portion::claim);
    });
    print_sample(kJob, side.name, fmt::format("grain {}", grain), seconds);
  }

  void time_tbb(std::size_t grain) {
    using Range = tbb::blocked_range<std::size_t>;
    const auto body = [values = values_](const Range& range) {
      add_one(values, range.begin(), range.end());
    };
    PinnedArena arena(cores_.seats);
    arena.execute([&] {
      tbb::affinity_partitioner affinity;
      const double seconds =
          verified_seconds([&] { tbb::parallel_for(Range(0, kCount, grain), body, affinity); });
      print_sample(kJob, "oneTBB", fmt::format("grain {}", grain), seconds);
    });
  }

  const Cores& cores_;
  Buffer buffer_{kCount * sizeof(float), PageKind::base};
  float* values_ = reinterpret_cast<float*>(buffer_.data());
};

// Discovered work: the blocks of seeded region growing, in one of the thesis's bodies.
class RegionGrowing {
 public:
  RegionGrowing(const Cores& cores, char body)
      : cores_(cores),
        job_(fmt::format("srg {}", body)),
        scan_(body, kSize),
        shape_(kEdge, srg::Criterion::range, scan_.shape().voxel_bytes()),
        blocks_(kSize, kEdge, cores.seats) {
    scan_.prepare();
    blocks_.prepare();
    const srg::Start start{scan_.body_seed(), srg::Scan::kBodyRange};
    test_.emplace(scan_, start, srg::Criterion::range);
    reference_ = srg::flood_fill(scan_, start, srg::Criterion::range);

    Team team(cores.mapping, cores.seats, Runtime::pthreads);
    const Placement placement = Placement::parse("clustered", cores.mapping, WorkKind::discovered);
    const PageKind pages = huge_page_refusal() ? PageKind::base : PageKind::huge;
    data_.emplace(srg::Growth::data(scan_, blocks_, shape_), placement.pages, pages, team);
    growth_.emplace(team, *data_, blocks_, *test_, srg::Method{shape_}, start.seed);
  }

  void run_round() {
    for (const TeamSide& side : kTeamSides) time_team(side);
    time_tbb();
  }

 private:
  static constexpr Triple kSize{512, 512, 512};
  static constexpr std::size_t kEdge = 32;

  void verify() const {
    for (std::size_t unit = 0; unit < blocks_.partition().units(); ++unit)
      growth_->check(unit, *reference_);
  }

  void time_team(const TeamSide& side) {
    Team team(cores_.mapping, cores_.seats, side.runtime);
    Scheduler scheduler(team, blocks_.partition(), 1, Schedules::named("schedule", side.schedule),
                        {}, 1);
    const double seconds = seconds_per_pass([&] {
      scheduler.begin_pass();
      const Item seed = growth_->begin_pass();
      scheduler.grow(seed,
                     [this](Worker& worker, Units block) { growth_->run(worker, block.begin); });
    });
    verify();
    print_sample(job_, side.name, "", seconds);
  }

  void time_tbb() {
    struct alignas(kLineGap) Slot {
      Worker worker;
    };
    std::vector<Slot> slots;
    for (const Seat& seat : cores_.seats)
      slots.push_back({{static_cast<int>(slots.size()), seat.cluster}});
    const auto run_block = [&](Item block, tbb::feeder<Item>& feeder) {
      Worker& worker = slots[tbb::this_task_arena::current_thread_index()].worker;
      worker.found.clear();
      growth_->run(worker, block);
      for (const Item found : worker.found) feeder.add(found);
    };
    PinnedArena arena(cores_.seats);
    arena.execute([&] {
      const double seconds = seconds_per_pass([&] {
        const std::array seed{growth_->begin_pass()};
        tbb::parallel_for_each(seed.begin(), seed.end(), run_block);
      });
      verify();
      print_sample(job_, "oneTBB", "", seconds);
    });
  }

  const Cores& cores_;
  std::string job_;
  srg::Scan scan_;
  srg::BlockShape shape_;
  srg::Blocks blocks_;
  std::optional<srg::VoxelTest> test_;
  std::optional<srg::Mask> reference_;
  std::optional<Data> data_;
  std::optional<srg::Growth> growth_;
};

void time_all_jobs(std::string_view threads_text, std::string_view rounds_text) {
  const Machine machine = Machine::host();
  const Mapping mapping(Layout::named("auto", machine), machine);
  const auto threads = static_cast<int>(parse_integer(threads_text, 1, mapping.layout().cores()));
  const std::int64_t rounds = parse_integer(rounds_text, 1, 100'000);
  const Cores cores{mapping, mapping.seat(threads, Binding::close)};

  SmallPass small_pass(cores);
  for (int round = 0; round < rounds; ++round) small_pass.run_round();
  for (const char body : {'A', 'B', 'C'}) {
    RegionGrowing growing(cores, body);
    for (int round = 0; round < rounds; ++round) growing.run_round();
  }
}

}  // namespace
}  // namespace numagauge

int main(int count, char** arguments) {
  try {
    if (count != 3) throw numagauge::InputError("usage: scheduler_peers THREADS ROUNDS");
    numagauge::time_all_jobs(arguments[1], arguments[2]);
  } catch (const std::exception& error) {
    fmt::print(stderr, "scheduler_peers: {}\n", error.what());
    return 1;
  }
}
