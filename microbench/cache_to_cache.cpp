// Cache-to-cache latency: the time to load a line that another core's cache holds, by the line's
// state and by the node that is its home.
//
// Why this is sound: the lines are evicted from all caches, and then only the writer touches them.
// The reader meets each line once, in a shuffled chain that takes one line in four, so neither its
// own cache nor a prefetcher has it. The writer is idle while the reader is timed.
#include "microbench/support/chase.hpp"
#include "microbench/support/eviction.hpp"
#include "microbench/support/handover.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::cache_to_cache {
namespace {

constexpr double kBudgetSeconds = 4;
// For estimates: the turn before the window, and the one that its end falls into.
constexpr double kExtraTurnsSeconds = 0.001;
// A brief preset takes only some writers where there are more pairs of clusters than this.
constexpr std::size_t kMostBriefPairs = 64;

enum class Home { writer, reader };
const Names<LineState> kLineNames{"state of a line", {axis_value::kClean, axis_value::kModified}};
const Names<Home> kHomeNames{"home", {axis_value::kHomeAtWriter, axis_value::kHomeAtReader}};

const Axis<LineState> kLine = choice_axis(
    axis_name::kLine, "the writer has only read the lines, or changed them", kLineNames);
const Axis<Home> kHome =
    choice_axis(axis_name::kHome, "whose bank holds the lines' memory", kHomeNames);
const Axis<int> kWriter = cluster_axis(
    axis_name::kWriter, "the clusters whose core holds the lines first (all)", AxisRole::row);
const Axis<int> kReader = cluster_axis(
    axis_name::kReader, "the clusters whose core then loads them (all)", AxisRole::column);

void measure(Trial& trial, const Seating& seats, const BufferSpec& buffer, LineState state,
             double window) {
  ProbeBuffer& lines = linked_buffer(trial, buffer);
  double latency_ns = 0;
  trial.measure({
      .threads = seats,
      .body =
          [&](Team& team) { latency_ns = handover_ns(team, lines, state, trial.window(window)); },
  });
  trial.report(metric::kLatency, latency_ns);
}

std::vector<int> usual_writers(const Probe& probe) {
  std::vector<int> writers = ids_below(probe.mapping.clusters());
  if (!probe.brief() || probe.request.given(kWriter) || probe.request.given(kReader))
    return writers;
  const std::size_t every_nth = divide_up(writers.size() * writers.size(), kMostBriefPairs);
  if (every_nth == 1) return writers;
  std::erase_if(writers, [&](int cluster) { return cluster % every_nth != 0; });
  probe.plan.note(
      fmt::format("to keep its time, {} takes {} of the {} clusters as writers; "
                  "--preset full takes all",
                  probe.request.preset.name, writers.size(), probe.mapping.clusters()));
  return writers;
}

// The reader comes first. Within one cluster, the writer takes the second core.
Seating reader_and_writer(const Probe& probe, const Point& point) {
  const Seating writers = probe.mapping.seat_cluster(point[kWriter]);
  const bool takes_second = point[kWriter] == point[kReader] && writers.size() > 1;
  return {probe.one_core(point[kReader]).front(), writers[takes_second ? 1 : 0]};
}

std::optional<std::string> obstacle(const Machine& machine, const Seating& seats, LineState state) {
  if (machine.count_cores(cpus_of(seats)) < 2)
    return "it needs two different cores; widen the affinity mask";
  if (state == LineState::clean && !kCanEvict)
    return "numagauge cannot empty this processor's caches; use --line modified";
  return std::nullopt;
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const std::vector<Home> homes = request.values(kHome, every(kHomeNames));
  const Sweep sweep = Sweep()
                          .over(kProbePages, probe.pages())
                          .over(kLine, request.values(kLine, every(kLineNames)))
                          .over(kHome, homes)
                          .over(kWriter, request.values(kWriter, usual_writers(probe)))
                          .over(kReader, request.values(kReader, ids_below(mapping.clusters())));
  const double window = probe.window(sweep.size(), kBudgetSeconds);

  for (const Point& point : sweep) {
    // Cores of one node have the same home either way.
    const bool share_node =
        mapping.node_of_cluster(point[kWriter]) == mapping.node_of_cluster(point[kReader]);
    if (share_node && point[kHome] != homes.front()) continue;
    const int home_cluster = point[kHome] == Home::writer ? point[kWriter] : point[kReader];
    const BufferSpec buffer{probe.on_bank(mapping.bank_of(home_cluster)), kHandoverBytes,
                            point[kProbePages]};
    const Seating seats = reader_and_writer(probe, point);
    Case& added = probe.add(point, seats, buffer.demand(), window + kExtraTurnsSeconds);
    added.skip_if(obstacle(probe.machine, seats, point[kLine]));
    added.batch = point.name_by({&kProbePages});
    added.facts.distance = distance_between(probe.machine, seats[0].cpu, seats[1].cpu);
    added.run = [=](Trial& trial) { measure(trial, seats, buffer, point[kLine], window); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = probe_name::kCacheToCache,
     .summary = "the time to load a clean or modified line from another core's cache, by its home",
     .metric = metric::kLatency,
     .order = 75,
     .flags = {&kLine, &kHome, &kWriter, &kReader, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::cache_to_cache
