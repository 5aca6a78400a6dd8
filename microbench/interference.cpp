// The interference paper's cases A1 to A4: what other cores' traffic does to one core's latency.
// Each repetition measures the victim alone and then disturbed, and their ratio is the slowdown.
#include "microbench/support/aggressors.hpp"

namespace numagauge::microbench::interference {
namespace {

enum class Scenario { a1, a2, a3, a4 };
enum class Scope { sizes, neighbours, budget };
const Names<Scenario> kScenarioNames{"scenario", {"A1", "A2", "A3", "A4"}};
const Axis<Scenario> kScenario = choice_axis(
    "scenario",
    "the victim reads in order (A1, A3) or at random; aggressors copy (A1, A2) or read at random",
    kScenarioNames);
const Axis<Scope> kScope =
    choice_axis("scope", "by the victim's working set, by the aggressor's place, or by its budget",
                Names<Scope>{"scope", {"sizes", "neighbours", "budget"}});
const Axis<Neighbour> kNeighbour =
    choice_axis("neighbour", "where the aggressors run and allocate", kNeighbourNames);

double parse_budget(std::string_view text, const Mapping& /*mapping*/) {
  if (text.ends_with("/s")) text.remove_suffix(2);
  const double rate =
      to_number(text) ? to_number(text).value_or(0) : static_cast<double>(parse_size(text)) / 1e9;
  if (rate < 0.01 || rate > 1e4)
    throw InputError("a budget is from 0.01 to 10000 GB/s; write it like 2 or 500MB/s");
  return rate;
}
const Axis<double> kBudget{
    {"budget", "holds each aggressor to so many GB/s, millisecond by millisecond", Flag::Form::list,
     AxisRole::scale},
    parse_budget,
    [](double rate) { return fmt::format("{}", rate); }};

struct Setup {
  const Mapping& mapping;
  Seating seats;
  BufferSpec site;
  Reads victim;
  Reads aggressors;
  TrafficSpec traffic;
  double budget;  // bytes a second
  double window;
};

void run_interference(const Setup& setup, Trial& trial) {
  const Machine& machine = setup.mapping.machine();
  Team team(setup.mapping, setup.seats, Runtime::pthreads);
  Chase chase(trial, machine, setup.site, stride_of(setup.victim));
  Traffic traffic(trial, machine, setup.traffic);
  chase.arena().check();
  const auto warm = [&] { chase.warm(machine.cache_reach({setup.seats.front().cpu})); };
  double alone = 0;
  if (team.size() > 1) {
    warm();
    alone = chase.sample(setup.window / 2).mean_ns;
  }
  const std::vector<Load> loads = aggressor_loads(traffic, setup.aggressors, setup.budget);
  Latency latency;
  Flow flow;
  trial.timed(team, [&] {
    flow = disturb(team, loads, warm, [&] { latency = chase.sample(trial.window(setup.window)); });
    return 1;
  });
  trial.report(metric::kLatency, latency.mean_ns);
  trial.report(metric::kLatencyP99, latency.p99_ns);
  trial.report(metric::kPageNode, chase.arena().check());
  if (team.size() == 1) return;
  trial.report(metric::kSlowdown, latency.mean_ns / alone);
  trial.report(metric::kAggressorBandwidth, flow.gigabytes_per_second());
  if (setup.budget > 0)
    trial.report(metric::kBudgetUsed,
                 flow.gigabytes_per_second() * 1e9 / setup.budget / (team.size() - 1));
  trial.report(metric::kAggressorPageNode, traffic.finish().back());
  team.run([&](int thread) {
    if (thread + 1 != team.size()) return;
    trial.report(metric::kAggressorCpu, sched_getcpu());
    trial.report(metric::kAggressorCpuNode, current_node());
  });
}

class Planner : Probe {
 public:
  Planner(Request& user_request, Plan& its_plan)
      : Probe(user_request, its_plan),
        victim_(one_core(0)),
        node_(mapping.node_of_cluster(0)),
        sizes_(sizes(memory_sized(machine, victim_))),
        largest_(*std::max_element(sizes_.begin(), sizes_.end())) {}

  void plan_all() {
    std::vector<Scope> scopes =
        request.values(kScope, {Scope::sizes, Scope::neighbours, Scope::budget});
    if (request.given(kBudget) && !request.given(kScope)) scopes = {Scope::budget};
    if (const auto refusal = request.room.refusal({{node_, largest_}}))
      throw InputError("--size {} does not fit the victim's bank: {}; choose a smaller size",
                       exact_size(largest_), *refusal);
    if (largest_ > kLongestAscent)
      throw InputError("interference takes a --size of at most {}", exact_size(kLongestAscent));
    for (const Scope scope : scopes) {
      const std::vector<Scenario> usual =
          scope == Scope::sizes ? every(kScenarioNames) : std::vector{Scenario::a2};
      const Sweep start = Sweep(Point().with(kScope, scope))
                              .over(kPages, pages())
                              .over(kScenario, request.values(kScenario, usual));
      if (scope == Scope::sizes) by_size(start);
      if (scope == Scope::neighbours) by_neighbour(start);
      if (scope == Scope::budget) by_budget(start);
    }
  }

 private:
  Neighbourhood place_at(const Point& point) const {
    const int cpu = victim_.front().cpu;
    return point.has(kNeighbour) ? neighbours_of(machine, cpu, node_, point[kNeighbour])
                                 : node_mates(machine, cpu, node_);
  }
  int room_at(const Point& point) const { return static_cast<int>(place_at(point).cpus.size()); }

  void add_cases(const Sweep& sweep, double seconds) {
    for (const Point& point : sweep) {
      const Neighbourhood place = place_at(point);
      const int count = point[kAggressors];
      const auto number = static_cast<int>(point[kScenario]);
      Setup setup{mapping,
                  victim_,
                  {{{node_, 1}}, point[kSize], point[kPages]},
                  static_cast<Reads>(number % 2),
                  static_cast<Reads>(number / 2),
                  {},
                  point.has(kBudget) ? point[kBudget] * 1e9 : 0,
                  seconds};
      if (count > room_at(point)) {
        add(point, victim_, {}, 0)
            .skip_if(place.cpus.empty()
                         ? place.lacking
                         : fmt::format("there is room for only {} there; lower --aggressors",
                                       count_of(place.cpus.size(), "aggressor")));
        continue;
      }
      for (int index = 0; index < count; ++index)
        setup.seats.push_back({place.cpus[index], 0, false});
      setup.traffic =
          aggressor_traffic(*this, setup.aggressors, place, count, room_at(point), point[kPages]);
      Demand demand = setup.traffic.demand();
      demand[node_] += point[kSize];
      Case& one = add(point, setup.seats, demand,
                      1.5 * seconds + 2 * warming_seconds(point[kSize], machine, victim_));
      one.cache_resident = is_cache_resident(point[kSize], machine, victim_);
      one.batch += one["scenario"] + one["pages"];
      one.run = [setup](Trial& trial) { run_interference(setup, trial); };
    }
  }

  void by_size(const Sweep& start) {
    plan.section({.title = "by working set",
                  .also = {metric::kSlowdown},
                  .x = "size",
                  .series = "aggressors"});
    const Sweep sweep =
        start.over(kNeighbour, request.values(kNeighbour))
            .over_each(kAggressors,
                       [&](const Point& point) {
                         return request.values(kAggressors, counts_up_to(room_at(point)));
                       })
            .over(kSize,
                  sizes_.size() > 1
                      ? sizes_
                      : sizes_up_to(largest_,
                                    request.value(kSizeSteps).value_or(SizeSteps::quadrupling)));
    add_cases(sweep, std::min(0.01, window(std::distance(sweep.begin(), sweep.end()), 10)));
  }

  // The same number everywhere, or the places could not be compared.
  void by_neighbour(const Sweep& start) {
    plan.section({.title = "where a noisy neighbour does least harm",
                  .metric = metric::kSlowdown,
                  .also = {metric::kLatency, metric::kAggressorBandwidth},
                  .x = "neighbour",
                  .series = "aggressors",
                  .reading = Reading::best});
    const Sweep places = start.over(kSize, {largest_})
                             .over(kNeighbour, request.values(kNeighbour, every(kNeighbourNames)));
    int common = kMostThreads;
    for (const Point& point : places)
      common = room_at(point) > 1 ? std::min(common, room_at(point)) : common;
    std::vector<int> counts = request.values(
        kAggressors, common == kMostThreads ? std::vector{1} : std::vector{1, common});
    std::erase(counts, 0);
    if (!counts.empty()) add_cases(places.over(kAggressors, counts), window(10, 10));
  }

  void by_budget(const Sweep& start) {
    plan.section({.title = "by each aggressor's budget in GB/s",
                  .metric = metric::kSlowdown,
                  .also = {metric::kLatency, metric::kAggressorBandwidth, metric::kBudgetUsed},
                  .x = "budget",
                  .reading = Reading::within_tenth});
    const auto counts = [&](const Point& point) {
      std::vector<int> asked = request.values(kAggressors);
      std::erase(asked, 0);
      return asked.empty() ? std::vector{std::max(1, room_at(point))} : asked;
    };
    // Long enough that the part of a period at either end is a few percent.
    constexpr double kWindow = 0.05;
    add_cases(start.over(kSize, {largest_})
                  .over(kNeighbour, request.values(kNeighbour))
                  .over_each(kAggressors, counts)
                  .over(kBudget, request.values(kBudget, {0.25, 0.5, 1, 2, 4, 8, 16})),
              kWindow);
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
     .flags = {&kScenario, &kScope, &kNeighbour, &kAggressors, &kBudget, &kSize, &kPages},
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_all(); },
     .aliases = aliases_for(kScenario, kScenarioNames.names)});

}  // namespace
}  // namespace numagauge::microbench::interference
