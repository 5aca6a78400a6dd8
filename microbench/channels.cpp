// The thesis's section 5.3: all cores fetch through channels, which are assigned in three ways. A
// channel here is a lock or a helper thread that copies, not a DMA engine.
#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"

namespace numagauge::microbench::channel_probe {
namespace {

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

struct Setup {
  const Mapping& mapping;
  Point point;
  Seating seats;
  // Each thread has a slice of each bank that it visits; these lists go by slice.
  std::vector<int> banks = {};
  TrafficSpec spec = {};
  double window = 0;

  std::size_t visits() const { return banks.size() / seats.size(); }
};

Setup setup_at(const Mapping& mapping, const Point& point) {
  Setup setup{mapping, point, mapping.seat_all()};
  for (const Seat& seat : setup.seats) {
    const std::vector<int> one{point[kAccess] == Access::same ? 0 : mapping.bank_of(seat.cluster)};
    for (const int bank : point[kAccess] == Access::iterative ? mapping.near_banks() : one) {
      setup.banks.push_back(bank);
      setup.spec.nodes.push_back({{mapping.node_of_bank(bank), 1}});
    }
  }
  setup.spec.size = point[kSize];
  setup.spec.pages = point[kPages];
  return setup;
}

void run_channels(const Setup& setup, Trial& trial) {
  Team team(setup.mapping, setup.seats, Runtime::pthreads);
  Traffic traffic(trial, setup.mapping.machine(), setup.spec);
  const Bytes size = setup.point[kTransfer];
  const Assignment assignment = setup.point[kAssignment];
  const std::vector<Buffer> pads = make_scratchpads(setup.mapping, setup.seats, size);
  Channels channels(setup.mapping, setup.seats, setup.point[kChannel]);
  std::vector<Load> loads;
  for (int thread = 0; thread < team.size(); ++thread) {
    const int own = assignment == Assignment::paired ? thread * channels.count() / team.size()
                                                     : thread % channels.count();
    loads.push_back({[&, thread, own] {
      Bytes moved = 0;
      for (std::size_t visit = 0; visit < setup.visits() || moved < 16 * kKiB; ++visit) {
        const std::size_t slice = thread * setup.visits() + visit % setup.visits();
        const Run run = traffic.own_slice(slice).next(size);
        Transfer transfer{{CopyBlock{run.arrays[0], pads[thread].data(), run.bytes}}};
        channels.start(
            assignment == Assignment::by_bank ? channels.for_bank(setup.banks[slice], thread) : own,
            transfer);
        transfer.wait();
        check_transfer(pads[thread].data(), run);
        moved += run.bytes;
      }
      return moved;
    }});
  }
  stream_for(team, loads, setup.window / 8);
  trial.timed(team, [&] {
    trial.report(metric::kBandwidth,
                 stream_for(team, loads, trial.window(setup.window)).gigabytes_per_second());
    return 1;
  });
  const std::vector<int> found = traffic.finish();
  trial.report(metric::kNodesUsed,
               static_cast<double>(std::set<int>(found.begin(), found.end()).size()));
}

void plan_channels(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Sweep sweep = Sweep()
                          .over(kPages, probe.pages())
                          .over(kSize, probe.sizes(probe.memory_sized_by_node(mapping.seat_all())))
                          .over(kChannel, request.values(kChannel, {ChannelMode::inline_copy}))
                          .over(kTransfer, request.values(kTransfer, {kThesisTransfer}))
                          .over(kAssignment, request.values(kAssignment, every(kAssignmentNames)))
                          .over(kAccess, request.values(kAccess, every(kAccessNames)));
  plan.section({.also = {metric::kSpeedup}, .x = "access", .series = "assignment"});
  if (mapping.near_banks().size() == 1)
    plan.note(
        "with one bank the three kinds of access are alike; --layout 16-srp gives the thesis's "
        "channels");
  for (const Point& point : sweep) {
    Setup setup = setup_at(mapping, point);
    setup.window = probe.window(std::distance(sweep.begin(), sweep.end()), 10);
    Case& one = probe.add(point, Channels::all_seats(mapping, setup.seats, point[kChannel]),
                          setup.spec.demand(), setup.window * 9 / 8);
    one.batch = one["pages"] + one["size"];
    one.ratios = {{metric::kSpeedup, metric::kBandwidth, point.with(kAccess, Access::same).name()}};
    one.run = [setup](Trial& trial) { run_channels(setup, trial); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "channels",
     .summary = "copy channels shared between cores: how their assignment matters",
     .metric = metric::kBandwidth,
     .order = 50,
     .flags = {&kAssignment, &kAccess, &kTransfer, &kChannel, &kSize, &kPages},
     .plan = plan_channels});

}  // namespace
}  // namespace numagauge::microbench::channel_probe
