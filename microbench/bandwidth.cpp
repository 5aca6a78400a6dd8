// Bandwidth: payload bytes a second, as STREAM counts them.
#include "microbench/support/probe.hpp"
#include "microbench/support/stream_workload.hpp"
#include "microbench/support/traffic.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench::bandwidth {
namespace {

enum class Scope { matrix, all, threads, policies, weights };
const Axis<Scope> kScope =
    choice_axis("scope",
                "cluster by bank, all clusters at once, by thread count, by placement, or by the "
                "weights of memory tiers",
                Names<Scope>{"scope", {"matrix", "all", "threads", "policies", "weights"}});
const Axis<Placement> kPlacement = placement_axis(WorkKind::known);
const Axis<std::string> kWeights = label_axis("weights");

class Planner : Probe {
 public:
  using Probe::Probe;

  void plan_all() {
    std::vector<Scope> usual{Scope::matrix, Scope::all, Scope::threads};
    if (request.given(kPlacement)) usual.push_back(Scope::policies);
    if (!tiers().empty()) usual.push_back(Scope::weights);
    for (const Scope scope : request.values(kScope, usual)) {
      const bool few =
          scope == Scope::weights || scope == Scope::policies || (quick() && scope != Scope::all);
      const Sweep start =
          Sweep(Point().with(kScope, scope))
              .over(kOperation, request.values(kOperation, few ? std::vector{Operation::read}
                                                               : every(kOperationNames)));
      if (scope == Scope::matrix) cluster_by_bank(start);
      if (scope == Scope::all) all_at_once(start);
      if (scope == Scope::threads) by_threads(start);
      if (scope == Scope::policies) by_policy(start);
      if (scope == Scope::weights) by_weights(start);
    }
    finish();
  }

 private:
  Case& add_streams(const Point& point, const Seating& seats, std::vector<NodeWeights> nodes,
                    double seconds) {
    const TrafficSpec spec{point[kOperation], std::move(nodes), point[kSize], point[kPages],
                           !is_cache_resident(point[kSize], machine, seats)};
    Case& one = add(point, seats, spec.demand(), seconds);
    one.batch += one["operation"] + one["pages"] + one["size"];
    one.run = [&map = mapping, seats, spec, seconds,
               per_socket = point[kScope] == Scope::all](Trial& trial) {
      Team team(map, seats, Runtime::pthreads);
      Traffic traffic(trial, map.machine(), spec);
      const std::vector<Load> loads = traffic.streams();
      // A set that the caches can hold is measured from them.
      if (!spec.bypass_caches)
        stream_for(team, loads,
                   std::max(0.001, static_cast<double>(spec.size) / 5e9 /
                                       map.machine().count_cores(cpus_of(seats))));
      Flow flow;
      trial.timed(team, [&] {
        flow = stream_for(team, loads, trial.window(seconds));
        return 1;
      });
      trial.report(metric::kBandwidth, flow.gigabytes_per_second());
      const std::vector<int> found = traffic.finish();
      std::map<int, double> by_socket;
      for (std::size_t thread = 0; thread < seats.size(); ++thread)
        by_socket[map.machine().cpu(seats[thread].cpu).package] +=
            flow.bytes_per_second[thread] / 1e9;
      for (const auto& [socket, rate] : per_socket ? by_socket : std::map<int, double>{})
        trial.report(metric::kBandwidthSocket, socket, rate);
      if (spec.arena_sizes().size() > 1) return;
      trial.report(metric::kPageNode, found.front());
      trial.report(metric::kCpuNode, current_node());
    };
    return one;
  }

  void add_local(const Sweep& sweep, Binding binding) {
    for (const Point& point : sweep) {
      const Seating seats = mapping.seat(point[kThreads], binding);
      add_streams(point, seats,
                  nodes_by_cluster(seats, mapping, pattern_banks(mapping, Pattern::nearest)),
                  2 * window(16, 10));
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
    for (int cluster = 0; cluster < mapping.clusters(); ++cluster)
      usual = std::max(usual, memory_sized(machine, cores_of(cluster)));
    const Sweep cells = matrix(start.over(kPages, pages()).over(kSize, sizes(usual)));
    const double seconds = window(std::distance(cells.begin(), cells.end()), 30);
    for (const Point& point : cells) {
      const Seating seats = cores_of(point[kCluster]);
      tag_path(add_streams(point, seats, {seats.size(), {{mapping.node_of_bank(point[kBank]), 1}}},
                           seconds),
               point[kCluster], point[kBank]);
    }
  }

  void all_at_once(const Sweep& start) {
    plan.section({.title = "all clusters at once, each on its own bank", .x = "operation"});
    const Bytes nodes = mapping.near_nodes().size();
    const std::vector<Bytes> usual = request.values(kSize);
    const std::vector<Bytes> chosen =
        usual.empty()
            ? std::vector{fitted(memory_sized_by_node(mapping.seat_all()) / nodes) * nodes}
            : usual;
    add_local(start.over(kPages, pages())
                  .over(kSize, chosen)
                  .over(kThreads, thread_counts(request, {mapping.layout().cores()})),
              Binding::spread);
  }

  void by_threads(const Sweep& start) {
    plan.section({.title = "by thread count, filling cluster 0 first",
                  .x = "threads",
                  .reading = Reading::saturation});
    const std::vector<int> counts =
        thread_counts(request, sweep_up_to(static_cast<int>(mapping.cluster(0).cpus.size())));
    const Seating most =
        mapping.seat(*std::max_element(counts.begin(), counts.end()), Binding::close);
    add_local(start.over(kPages, pages())
                  .over(kSize, sizes(memory_sized(machine, most)))
                  .over(kThreads, counts),
              Binding::close);
  }

  void by_policy(const Sweep& start) {
    ApplicationPlanner planner(request, plan, WorkKind::known);
    planner.section() = {.title = "by placement", .also = {metric::kLocalFraction, metric::kSetup}};
    const std::vector<Bytes> given = request.values(kSize);
    planner.add(start.over(kSize, given.empty() ? std::vector{planner.default_size()} : given),
                given.empty(), [](const Point& point, const Seating& seats) {
                  return stream_workload(point[kOperation], point[kSize], seats);
                });
  }

  // For each kind of memory that is no cluster's nearest, its bank and the closest cluster.
  std::map<std::string, std::pair<int, int>> tiers() const {
    std::map<std::string, std::pair<int, int>> found;
    const std::vector<int> near = mapping.near_nodes();
    for (int bank = 0; bank < mapping.banks(); ++bank) {
      const Node& node = machine.node(mapping.node_of_bank(bank));
      if (std::binary_search(near.begin(), near.end(), node.id) || node.kind == "DRAM" ||
          node.kind == "GPU")
        continue;
      found.try_emplace(node.kind, bank, cluster_beside(bank));
    }
    return found;
  }

  void by_weights(const Sweep& start) {
    plan.section({.title = "by interleave weights", .x = "weights", .reading = Reading::best});
    if (tiers().empty())
      add(*start.begin(), one_core(0), {}, 0)
          .skip_if(
              "it needs HBM, CXL or other memory without CPUs, and a layout with a bank for it "
              "(auto or l3)");
    for (const auto& [kind, path] : tiers()) {
      const auto [far, cluster] = path;
      const int own = mapping.bank_of(cluster);
      const Seating seats = cores_of(cluster);
      for (const Point& point : start.over(kPages, pages())
                                    .over(kSize, sizes(memory_sized(machine, seats)))
                                    .over(kCluster, {cluster})
                                    .over(kBank, {far})) {
        for (const auto& [here, there] :
             {std::pair(1, 0), {7, 1}, {4, 1}, {3, 1}, {2, 1}, {1, 1}, {1, 2}, {1, 4}, {0, 1}}) {
          NodeWeights nodes{{mapping.node_of_bank(own), here}, {mapping.node_of_bank(far), there}};
          std::erase_if(nodes, [](auto node) { return node.second == 0; });
          const std::string name =
              nodes.size() == 1 ? fmt::format("one-bank:{}", here == 0 ? far : own)
                                : fmt::format("interleave:{}={}/{}={}", own, here, far, there);
          add_streams(point.with(kWeights, name), seats, {seats.size(), nodes}, window(9, 10));
        }
      }
    }
  }
};

const Registration kRegistration(
    {.name = "bandwidth",
     .summary = "read, write, copy and triad bandwidth: by bank, by thread count and by placement",
     .metric = metric::kBandwidth,
     .order = 30,
     .flags = application_flags({&kScope, &kOperation, &kCluster, &kBank, &kSize}),
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan_all(); }});

}  // namespace
}  // namespace numagauge::microbench::bandwidth
