// Bandwidth: payload bytes a second, as STREAM counts them.
//
// Why this is sound: each thread streams through a slice of its own, in a buffer that dwarfs the
// caches. Stores are non-temporal, so the payload is also the traffic. All threads' bytes are
// counted over one common window (support/window.hpp), and what they read and write is verified.
#include <algorithm>
#include <array>

#include "microbench/support/probe.hpp"
#include "microbench/support/stream_workload.hpp"
#include "microbench/support/traffic.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench::bandwidth {
namespace {

enum class Scope { matrix, all, threads, policies, weights };
const Axis<Scope> kScope = choice_axis(
    axis_name::kScope,
    "cluster by bank, all clusters at once, by thread count, by placement, or by the "
    "weights of memory tiers",
    Names<Scope>{"scope",
                 {axis_value::kMatrix, axis_name::kScopeAll, "threads", "policies", "weights"}});
const Axis<std::string> kWeights = label_axis("weights");

constexpr double kMatrixBudgetSeconds = 20;
constexpr double kScopeBudgetSeconds = 10;
constexpr std::size_t kUsualLocalCases = 16;

// How pages are dealt out between a cluster's own bank and a tier without CPUs.
struct Weights {
  int own;
  int tier;
};
constexpr std::array<Weights, 9> kTriedWeights{
    {{1, 0}, {7, 1}, {4, 1}, {3, 1}, {2, 1}, {1, 1}, {1, 2}, {1, 4}, {0, 1}}};

void report_by_socket(Trial& trial, const Seating& seats, const Flow& flow) {
  std::map<int, double> by_socket;
  for (std::size_t thread = 0; thread < seats.size(); ++thread) {
    const int socket = trial.machine().cpu(seats[thread].cpu).package;
    by_socket[socket] += flow.gigabytes_per_second(thread, thread + 1);
  }
  for (const auto& [socket, rate] : by_socket) trial.report(metric::kBandwidthSocket, socket, rate);
}

Flow measure(Trial& trial, const Seating& seats, const TrafficSpec& spec, double window) {
  Traffic traffic(trial, spec);
  const std::vector<Load> loads = traffic.streams();
  Flow flow;
  trial.measure({
      .threads = seats,
      .warm_up = [&](Team& team) { traffic.warm_up(team, loads); },
      .body = [&](Team& team) { flow = stream_for(team, loads, trial.window(window)); },
      .verify = [&](Team& team) { traffic.finish(team); },
  });
  trial.report(metric::kBandwidth, flow.gigabytes_per_second());
  trial.report(kBytesMoved, traffic.bytes_moved());
  return flow;
}

class Planner : Probe {
 public:
  using Probe::Probe;

  void plan_cases() {
    for (const Scope scope : request.values(kScope, usual_scopes())) {
      const Sweep start =
          Sweep(Point().with(kScope, scope))
              .over(kOperation, request.values(kOperation, usual_operations(scope)));
      if (scope == Scope::matrix) cluster_by_bank(start);
      if (scope == Scope::all) all_at_once(start);
      if (scope == Scope::threads) by_threads(start);
      if (scope == Scope::policies) by_policy(start);
      if (scope == Scope::weights) by_weights(start);
    }
    finish();
  }

 private:
  std::vector<Scope> usual_scopes() const {
    std::vector<Scope> scopes{Scope::matrix, Scope::all, Scope::threads};
    if (request.given({axis_name::kPlacement})) scopes.push_back(Scope::policies);
    if (!tier_banks().empty()) scopes.push_back(Scope::weights);
    return scopes;
  }

  std::vector<Operation> usual_operations(Scope scope) const {
    const bool is_sweep = scope == Scope::matrix || scope == Scope::threads;
    if (scope == Scope::all || (is_sweep && !brief())) return every(kOperationNames);
    return {Operation::read};
  }

  Case& add_streams(const Point& point, const Seating& seats, std::vector<NodeWeights> nodes,
                    double seconds) {
    const TrafficSpec spec{.operation = point[kOperation],
                           .nodes = std::move(nodes),
                           .size = point[kSize],
                           .pages = point[kProbePages],
                           .bypass_caches = !is_cache_resident(point[kSize], machine, seats)};
    Case& added = add(point, seats, spec.demand(), seconds);
    added.batch += point.name_by({&kOperation, &kProbePages, &kSize});
    added.run = [=](Trial& trial) {
      const Flow flow = measure(trial, seats, spec, seconds);
      if (point[kScope] == Scope::all) report_by_socket(trial, seats, flow);
    };
    return added;
  }

  // Every thread on its own cluster's bank. These cases are few, so they get a longer window.
  void add_local(const Sweep& sweep, Binding binding) {
    const std::vector<int> own_banks = pattern_banks(mapping, Pattern::nearest);
    for (const Point& point : sweep) {
      const Seating seats = mapping.seat(point[kThreads], binding);
      add_streams(point, seats, nodes_by_cluster(seats, mapping, own_banks),
                  2 * window(kUsualLocalCases, kScopeBudgetSeconds));
    }
  }

  // All of the cluster's cores, or as many as a single --threads says.
  Seating cores_of(int cluster) {
    Seating seats = mapping.seat_cluster(cluster);
    const std::vector<int> asked = thread_counts(request, {kMostThreads});
    if (asked.size() == 1) seats.resize(std::min<std::size_t>(seats.size(), asked.front()));
    return seats;
  }

  void cluster_by_bank(const Sweep& start) {
    plan.section({.title = "each cluster to each bank"});
    Bytes usual = 0;
    for (const int cluster : ids_below(mapping.clusters()))
      usual = std::max(usual, memory_sized(machine, cores_of(cluster)));
    const Sweep cells = matrix(start.over(kProbePages, pages()).over(kSize, sizes(usual)));
    const double seconds = window(cells.size(), kMatrixBudgetSeconds);
    for (const Point& point : cells) {
      const Seating seats = cores_of(point[kCluster]);
      const std::vector<NodeWeights> nodes(seats.size(), on_bank(point[kBank]));
      Case& added = add_streams(point, seats, nodes, seconds);
      added.facts.distance = distance(point[kCluster], point[kBank]);
    }
  }

  void all_at_once(const Sweep& start) {
    plan.section({.title = "all clusters at once, each on its own bank", .x = kOperation.name});
    add_local(start.over(kProbePages, pages())
                  .over(kSize, sizes_for_all_cores())
                  .over(kThreads, thread_counts(request, {mapping.layout().cores()})),
              Binding::spread);
  }

  void by_threads(const Sweep& start) {
    plan.section({.title = "by thread count, filling cluster 0 first",
                  .x = kThreads.name,
                  .reading = Reading::saturation});
    const auto cluster_cores = static_cast<int>(mapping.cluster(0).cpus.size());
    const std::vector<int> counts = thread_counts(request, sweep_up_to(cluster_cores));
    const Seating most =
        mapping.seat(*std::max_element(counts.begin(), counts.end()), Binding::close);
    add_local(start.over(kProbePages, pages())
                  .over(kSize, sizes(memory_sized(machine, most)))
                  .over(kThreads, counts),
              Binding::close);
  }

  void by_policy(const Sweep& start) {
    ApplicationPlanner planner(request, plan, WorkKind::known);
    planner.section() = {.title = "by placement", .also = {metric::kLocalFraction, metric::kSetup}};
    const std::vector<Bytes> given = request.values(kSize);
    const bool default_sized = given.empty();
    planner.add(start.over(kSize, default_sized ? std::vector{planner.default_size()} : given),
                default_sized, [](const Point& point, const Seating& seats) {
                  return stream_workload(point[kOperation], point[kSize], seats);
                });
  }

  // For each kind of memory that is no cluster's nearest, such as HBM or CXL, its first bank.
  std::map<std::string, int> tier_banks() const {
    std::map<std::string, int> banks;
    const std::vector<int> near = mapping.near_nodes();
    for (const int bank : ids_below(mapping.banks())) {
      const Node& node = machine.node(mapping.node_of_bank(bank));
      const bool is_near = std::binary_search(near.begin(), near.end(), node.id);
      if (!is_near && node.kind != "DRAM" && node.kind != "GPU") banks.try_emplace(node.kind, bank);
    }
    return banks;
  }

  // The case is named as --placement would name it.
  void add_weighted(const Point& point, const Seating& seats, Weights weights) {
    const int own_bank = mapping.bank_of(point[kCluster]);
    const int tier_bank = point[kBank];
    std::string name =
        fmt::format("interleave:{}={}/{}={}", own_bank, weights.own, tier_bank, weights.tier);
    NodeWeights nodes{{mapping.node_of_bank(own_bank), weights.own},
                      {mapping.node_of_bank(tier_bank), weights.tier}};
    if (weights.own == 0 || weights.tier == 0) {
      const int only_bank = weights.own == 0 ? tier_bank : own_bank;
      name = fmt::format("one-bank:{}", only_bank);
      nodes = on_bank(only_bank);
    }
    Case& added = add_streams(point.with(kWeights, name), seats, std::vector(seats.size(), nodes),
                              window(kTriedWeights.size(), kScopeBudgetSeconds));
    if (point[kProbePages] == PageKind::hugetlb_1g && nodes.size() > 1)
      added.skip_if("pages of 1 GiB are too large to deal out by weights; choose smaller --pages");
  }

  void by_weights(const Sweep& start) {
    plan.section({.title = "by interleave weights", .x = kWeights.name, .reading = Reading::best});
    if (tier_banks().empty()) {
      Case& added = add(*start.begin(), one_core(0), {}, 0);
      added.skip_if(
          "it needs HBM, CXL or other memory without CPUs, and a layout with a bank for it "
          "(auto or l3)");
    }
    for (const auto& [kind, bank] : tier_banks()) {
      const int cluster = cluster_beside(bank);
      const Seating seats = cores_of(cluster);
      const Sweep sweep = start.over(kProbePages, pages())
                              .over(kSize, sizes(memory_sized(machine, seats)))
                              .over(kCluster, {cluster})
                              .over(kBank, {bank});
      for (const Point& point : sweep) {
        for (const Weights weights : kTriedWeights) add_weighted(point, seats, weights);
      }
    }
  }
};

// All scopes but `policies` can use reserved huge pages too.
std::vector<const Flag*> flags() {
  std::vector<const Flag*> all =
      application_flags({&kScope, &kOperation, &kCluster, &kBank, &kSize});
  std::ranges::replace(all, &kPages, &kProbePages);
  return all;
}

const Registration kRegistration(
    {.name = probe_name::kBandwidth,
     .summary = "read, write, copy and triad bandwidth: by bank, by thread count and by placement",
     .metric = metric::kBandwidth,
     .order = 30,
     .flags = flags(),
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_cases(); }});

}  // namespace
}  // namespace numagauge::microbench::bandwidth
