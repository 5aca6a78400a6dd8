// The interference paper's cases A1 to A4: what other cores' traffic does to one core's latency.
//
// Why this is sound: each repetition measures the victim alone and then disturbed, so drift in the
// machine cancels in their ratio, the slowdown. The victim is timed only while every aggressor is
// under way, and a case in which one stood idle is invalid.
#include <sched.h>

#include <algorithm>

#include "microbench/support/aggressors.hpp"

namespace numagauge::microbench::interference {
namespace {

constexpr double kBudgetSeconds = 10;
// The curves by size have hundreds of points, and need no finer ones than this gives.
constexpr double kLongestCurveWindow = 0.01;
constexpr std::size_t kUsualNeighbourCases = 10;
// A budget is granted millisecond by millisecond, and the part of one at either end of this window
// is a few percent.
constexpr double kBudgetWindow = 0.05;
// The victim alone is timed for this part of a window.
constexpr double kAloneShare = 0.5;

enum class Scenario { a1, a2, a3, a4 };
struct Roles {
  Reads victim;
  Reads aggressors;
};
const std::map<Scenario, Roles> kRoles{{Scenario::a1, {Reads::sequential, Reads::sequential}},
                                       {Scenario::a2, {Reads::random, Reads::sequential}},
                                       {Scenario::a3, {Reads::sequential, Reads::random}},
                                       {Scenario::a4, {Reads::random, Reads::random}}};

enum class Scope { sizes, neighbours, budget };
const Names<Scenario> kScenarioNames{"scenario", {"A1", "A2", "A3", "A4"}};
const Axis<Scenario> kScenario = choice_axis(
    "scenario",
    "the victim reads in order (A1, A3) or at random; aggressors copy (A1, A2) or read at random",
    kScenarioNames);
const Axis<Scope> kScope = choice_axis(
    axis_name::kScope, "by the victim's working set, by the aggressor's place, or by its budget",
    Names<Scope>{"scope", {"sizes", "neighbours", "budget"}});
const Axis<Neighbour> kNeighbour =
    choice_axis("neighbour", "where the aggressors run and allocate", kNeighbourNames);
// A setting of presets, and no flag.
const Axis<SizeSteps> kSizeSteps = choice_axis(
    "size-steps", "", Names<SizeSteps>{"steps", {"half-octaves", "doubling", "quadrupling"}});

// A bare number is in GB/s.
double parse_budget(std::string_view text, const Mapping& /*mapping*/) {
  if (text.ends_with("/s")) text.remove_suffix(2);
  const std::optional<double> number = to_number(text);
  const double rate = number ? *number : static_cast<double>(parse_size(text)) / 1e9;
  if (rate < 0.01 || rate > 1e4)
    throw InputError("a budget is from 0.01 to 10000 GB/s; write it like 2 or 500MB/s");
  return rate;
}
const Axis<double> kBudget{
    {"budget", "holds each aggressor to so many GB/s, millisecond by millisecond", Flag::Form::list,
     AxisRole::scale},
    parse_budget,
    [](double rate) { return fmt::format("{}", rate); }};

// The first thread is the victim, and the others are aggressors.
struct Setup {
  Seating seats;
  Roles roles;
  BufferSpec chain;
  TrafficSpec traffic;
  double budget_bytes_per_second;
  double window;
};

void report_last_aggressor(Trial& trial, Team& team, const Traffic& traffic) {
  trial.report(metric::kAggressorPageNode, traffic.page_nodes().back());
  team.run([&](int thread) {
    if (thread != team.size() - 1) return;
    trial.report(metric::kAggressorCpu, sched_getcpu());
    trial.report(metric::kAggressorCpuNode, current_node());
  });
}

void measure(Trial& trial, const Setup& setup) {
  const auto aggressors = static_cast<double>(setup.seats.size() - 1);
  Chase chase(trial, setup.chain, stride_of(setup.roles.victim));
  Traffic traffic(trial, setup.traffic);
  const std::vector<Load> loads =
      aggressor_loads(traffic, setup.roles.aggressors, setup.budget_bytes_per_second);
  Latency alone;
  Latency disturbed;
  Flow flow;
  const Foreground victim{.settle = [&] { chase.warm_up(); },
                          .measure = [&] { disturbed = chase.sample(trial.window(setup.window)); }};
  trial.measure({
      .threads = setup.seats,
      .warm_up =
          [&](Team&) {
            if (aggressors == 0) return;
            chase.warm_up();
            alone = chase.sample(kAloneShare * setup.window);
          },
      .body = [&](Team& team) { flow = disturb(team, loads, victim); },
      .verify =
          [&](Team& team) {
            chase.verify();
            traffic.finish(team);
            if (aggressors > 0) report_last_aggressor(trial, team, traffic);
          },
  });
  trial.report(metric::kLatency, disturbed.mean_ns);
  trial.report(metric::kLatencyP99, disturbed.p99_ns);
  if (aggressors == 0) return;
  trial.report(metric::kSlowdown, disturbed.mean_ns / alone.mean_ns);
  trial.report(metric::kAggressorBandwidth, flow.gigabytes_per_second());
  if (setup.budget_bytes_per_second > 0) {
    const double allowed = aggressors * setup.budget_bytes_per_second / 1e9;
    trial.report(metric::kBudgetUsed, flow.gigabytes_per_second() / allowed);
  }
}

class Planner : Probe {
 public:
  Planner(Request& user_request, Plan& its_plan)
      : Probe(user_request, its_plan),
        victim_(one_core(0)),
        node_(mapping.node_of_cluster(0)),
        sizes_(sizes_for_one_core()),
        largest_(*std::max_element(sizes_.begin(), sizes_.end())) {}

  void plan_cases() {
    if (const auto refusal = request.room.refusal({{node_, largest_}})) {
      throw InputError("--size {} does not fit the victim's bank: {}; choose a smaller size",
                       exact_size(largest_), *refusal);
    }
    if (largest_ > kLongestAscent)
      throw InputError("interference takes a --size of at most {}", exact_size(kLongestAscent));
    for (const Scope scope : scopes()) {
      const std::vector<Scenario> usual =
          scope == Scope::sizes ? every(kScenarioNames) : std::vector{Scenario::a2};
      const Sweep start = Sweep(Point().with(kScope, scope))
                              .over(kProbePages, pages())
                              .over(kScenario, request.values(kScenario, usual));
      if (scope == Scope::sizes) by_size(start);
      if (scope == Scope::neighbours) by_neighbour(start);
      if (scope == Scope::budget) by_budget(start);
    }
  }

 private:
  std::vector<Scope> scopes() {
    if (request.given(kBudget) && !request.given(kScope)) return {Scope::budget};
    return request.values(kScope, {Scope::sizes, Scope::neighbours, Scope::budget});
  }

  Neighbourhood place_at(const Point& point) const {
    const int cpu = victim_.front().cpu;
    if (!point.has(kNeighbour)) return node_mates(machine, cpu, node_);
    return neighbours_of(machine, cpu, node_, point[kNeighbour]);
  }

  void add_case(const Point& point, double seconds) {
    const Neighbourhood place = place_at(point);
    const int count = point[kAggressors];
    if (count > place.size()) {
      Case& added = add(point, victim_, {}, 0);
      if (place.cpus.empty()) added.skip_if(place.lacking);
      added.skip_if(fmt::format("there is room for only {} there; lower --aggressors",
                                count_of(place.cpus.size(), "aggressor")));
      return;
    }
    const Roles roles = kRoles.at(point[kScenario]);
    const Setup setup{
        .seats = place.seats_beside(victim_, count),
        .roles = roles,
        .chain = {on_node(node_), point[kSize], point[kProbePages]},
        .traffic = aggressor_traffic(*this, roles.aggressors, place, count, point[kProbePages]),
        .budget_bytes_per_second = point.has(kBudget) ? point[kBudget] * 1e9 : 0,
        .window = seconds};
    Demand demand = setup.traffic.demand();
    demand[node_] += point[kSize];
    const double warming = warming_seconds(point[kSize], machine, victim_);
    Case& added = add(point, setup.seats, demand, (1 + kAloneShare) * seconds + 2 * warming);
    added.set_working_set(point[kSize], victim_);
    added.batch += point.name_by({&kScenario, &kProbePages});
    added.run = [setup](Trial& trial) { measure(trial, setup); };
  }

  void by_size(const Sweep& start) {
    plan.section({.title = "by working set",
                  .also = {metric::kSlowdown},
                  .x = kSize.name,
                  .series = kAggressors.name});
    const auto counts = [&](const Point& point) {
      return request.values(kAggressors, counts_up_to(place_at(point).size()));
    };
    const SizeSteps steps = request.value(kSizeSteps).value_or(SizeSteps::quadrupling);
    const Sweep sweep = start.over(kNeighbour, request.values(kNeighbour))
                            .over_each(kAggressors, counts)
                            .over(kSize, sizes_.size() > 1 ? sizes_ : sizes_up_to(largest_, steps));
    const double seconds = std::min(kLongestCurveWindow, window(sweep.size(), kBudgetSeconds));
    for (const Point& point : sweep) add_case(point, seconds);
  }

  // One, and the most that every place with room for several can take. Places could not be compared
  // at different numbers.
  std::vector<int> common_counts(const Sweep& places) const {
    std::vector<int> rooms;
    for (const Point& point : places) {
      const int room = place_at(point).size();
      if (room > 1) rooms.push_back(room);
    }
    if (rooms.empty()) return {1};
    return {1, *std::min_element(rooms.begin(), rooms.end())};
  }

  void by_neighbour(const Sweep& start) {
    plan.section({.title = "where a noisy neighbour does least harm",
                  .metric = metric::kSlowdown,
                  .also = {metric::kLatency, metric::kAggressorBandwidth},
                  .x = kNeighbour.name,
                  .series = kAggressors.name,
                  .reading = Reading::best});
    const Sweep places = start.over(kSize, {largest_})
                             .over(kNeighbour, request.values(kNeighbour, every(kNeighbourNames)));
    std::vector<int> counts = request.values(kAggressors, common_counts(places));
    std::erase(counts, 0);
    if (counts.empty()) return;
    for (const Point& point : places.over(kAggressors, counts))
      add_case(point, window(kUsualNeighbourCases, kBudgetSeconds));
  }

  void by_budget(const Sweep& start) {
    plan.section({.title = "by each aggressor's budget in GB/s",
                  .metric = metric::kSlowdown,
                  .also = {metric::kLatency, metric::kAggressorBandwidth, metric::kBudgetUsed},
                  .x = kBudget.name,
                  .reading = Reading::within_tenth});
    const auto counts = [&](const Point& point) {
      std::vector<int> asked = request.values(kAggressors);
      std::erase(asked, 0);
      return asked.empty() ? std::vector{std::max(1, place_at(point).size())} : asked;
    };
    const Sweep sweep = start.over(kSize, {largest_})
                            .over(kNeighbour, request.values(kNeighbour))
                            .over_each(kAggressors, counts)
                            .over(kBudget, request.values(kBudget, {0.25, 0.5, 1, 2, 4, 8, 16}));
    for (const Point& point : sweep) add_case(point, kBudgetWindow);
  }

  Seating victim_;
  int node_;
  std::vector<Bytes> sizes_;
  Bytes largest_;
};

const Registration kRegistration(
    {.name = "interference",
     .summary = "what other cores' traffic does to a core's latency, by their place and budget",
     .metric = metric::kLatency,
     .order = 90,
     .flags = {&kScenario, &kScope, &kNeighbour, &kAggressors, &kBudget, &kSize, &kProbePages},
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_cases(); },
     .aliases = aliases_for(kScenario, kScenarioNames.names)});

}  // namespace
}  // namespace numagauge::microbench::interference
