// The thesis's section 5.3: all cores fetch through channels, which are assigned in three ways.
//
// Why this is sound: a channel here is a lock or a helper thread that copies, one transfer at a
// time, so the figure shows what sharing such a path costs, and says nothing of a DMA engine. The
// cores read buffers that dwarf the caches, over one common window, and check each transfer.
#include <set>

#include "microbench/support/probe.hpp"
#include "microbench/support/scratchpads.hpp"
#include "microbench/support/traffic.hpp"

namespace numagauge::microbench::channel_probe {
namespace {

constexpr double kBudgetSeconds = 10;
// Helper threads fall asleep while the buffers are checked, and this part of a window wakes them.
constexpr double kWarmUpShare = 1.0 / 8;
// Small transfers are taken together up to this, so that reading the clock does not show.
constexpr Bytes kLeastStep = 16 * kKiB;

enum class Assignment { paired, modulo, by_bank };
enum class Access { same, iterative, nearest };
const Names<Assignment> kAssignmentNames{"assignment", {"paired", "modulo", "by-bank"}};
const Names<Access> kAccessNames{"access", {"same", "iterative", "nearest"}};
const Axis<Assignment> kAssignment =
    choice_axis("assignment",
                "a core's channel: its neighbour's, its number modulo the channels, or its bank's",
                kAssignmentNames);
const Axis<Access> kAccess =
    choice_axis("access", "all cores fetch from bank 0, from each bank in turn, or from their own",
                kAccessNames);

// Each thread has a slice of each bank that it visits. Slices are numbered thread by thread.
struct Setup {
  Point point;
  Seating seats;
  std::vector<int> bank_of_slice = {};
  TrafficSpec traffic = {};
  double window = 0;

  std::size_t slices_per_thread() const { return bank_of_slice.size() / seats.size(); }
};

std::vector<int> banks_to_visit(const Seat& seat, Access access, const Mapping& mapping) {
  if (access == Access::iterative) return mapping.near_banks();
  return {access == Access::same ? 0 : mapping.bank_of(seat.cluster)};
}

Setup setup_at(const Probe& probe, const Point& point, double window) {
  Setup setup{.point = point, .seats = probe.mapping.seat_all(), .window = window};
  for (const Seat& seat : setup.seats) {
    for (const int bank : banks_to_visit(seat, point[kAccess], probe.mapping)) {
      setup.bank_of_slice.push_back(bank);
      setup.traffic.nodes.push_back(probe.on_bank(bank));
    }
  }
  setup.traffic.size = point[kSize];
  setup.traffic.pages = point[kProbePages];
  setup.traffic.bypass_caches = !is_cache_resident(point[kSize], probe.machine, setup.seats);
  return setup;
}

int channel_for(const Setup& setup, const Channels& channels, int thread, int bank) {
  const Assignment assignment = setup.point[kAssignment];
  if (assignment == Assignment::by_bank) return channels.for_bank(bank, thread);
  if (assignment == Assignment::modulo) return thread % channels.count();
  return thread * channels.count() / static_cast<int>(setup.seats.size());
}

// One step takes a transfer from each of the thread's slices.
Load fetcher(const Setup& setup, Traffic& traffic, Channels& channels, int thread,
             std::byte* scratchpad) {
  struct Source {
    Slice* slice;
    int channel;
  };
  std::vector<Source> sources;
  for (std::size_t visit = 0; visit < setup.slices_per_thread(); ++visit) {
    const std::size_t slice = thread * setup.slices_per_thread() + visit;
    sources.push_back({&traffic.own_slice(slice),
                       channel_for(setup, channels, thread, setup.bank_of_slice[slice])});
  }
  const auto step = [sources, &channels, scratchpad, length = setup.point[kTransfer]] {
    Bytes moved = 0;
    while (moved < kLeastStep) {
      for (const Source& source : sources) {
        const Run run = source.slice->next(length);
        Transfer transfer{{CopyBlock{run.arrays[0], scratchpad, run.bytes}}};
        channels.start(source.channel, transfer);
        transfer.wait();
        check_transfer(scratchpad, run);
        moved += run.bytes;
      }
    }
    return moved;
  };
  return {step};
}

void measure(Trial& trial, const Setup& setup) {
  Traffic traffic(trial, setup.traffic);
  const Scratchpads scratchpads(trial.mapping(), setup.seats, setup.point[kTransfer]);
  Channels channels(trial.mapping(), setup.seats, setup.point[kChannel]);
  std::vector<Load> loads;
  for (int thread = 0; thread < std::ssize(setup.seats); ++thread)
    loads.push_back(fetcher(setup, traffic, channels, thread, scratchpads.of(thread)));
  Flow flow;
  trial.measure({
      .threads = setup.seats,
      .warm_up = [&](Team& team) { stream_for(team, loads, kWarmUpShare * setup.window); },
      .body = [&](Team& team) { flow = stream_for(team, loads, trial.window(setup.window)); },
      .verify = [&](Team& team) { traffic.finish(team); },
  });
  trial.report(metric::kBandwidth, flow.gigabytes_per_second());
  trial.report(kBytesMoved, traffic.bytes_moved());
  const std::vector<int> nodes = traffic.page_nodes();
  trial.report(metric::kNodesUsed,
               static_cast<double>(std::set(nodes.begin(), nodes.end()).size()));
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Sweep sweep = Sweep()
                          .over(kProbePages, probe.pages())
                          .over(kSize, probe.sizes(probe.memory_sized_by_node(mapping.seat_all())))
                          .over(kChannel, request.values(kChannel, {ChannelMode::inline_copy}))
                          .over(kTransfer, request.values(kTransfer, {kUsualTransfer}))
                          .over(kAssignment, request.values(kAssignment, every(kAssignmentNames)))
                          .over(kAccess, request.values(kAccess, every(kAccessNames)));
  const double window = probe.window(sweep.size(), kBudgetSeconds);

  plan.section({.also = {metric::kSpeedup}, .x = kAccess.name, .series = kAssignment.name});
  if (mapping.near_banks().size() == 1) {
    plan.note(
        "with one bank the three kinds of access are alike; --layout 16-srp gives the thesis's "
        "channels");
  }
  for (const Point& point : sweep) {
    const Setup setup = setup_at(probe, point, window);
    Case& added = probe.add(point, Channels::all_seats(mapping, setup.seats, point[kChannel]),
                            setup.traffic.demand(), window * (1 + kWarmUpShare));
    added.batch = point.name_by({&kProbePages, &kSize});
    added.ratios = {
        {metric::kSpeedup, metric::kBandwidth, point.with(kAccess, Access::same).name()}};
    added.run = [setup](Trial& trial) { measure(trial, setup); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "channels",
     .summary = "copy channels shared between cores: how their assignment matters",
     .metric = metric::kBandwidth,
     .order = 50,
     .flags = {&kAssignment, &kAccess, &kTransfer, &kChannel, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::channel_probe
