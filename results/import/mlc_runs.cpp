#include "results/import/mlc_runs.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/health/survey.hpp"
#include "results/import/mlc_traffic.hpp"

namespace numagauge::mlc {
namespace {

using Tests = std::vector<Test>;

constexpr std::size_t kMostRuns = 100;
constexpr double kMegabytesPerGigabyte = 1000;
constexpr double kSecondsPerNanosecond = 1e-9;

// What sets a test apart from others of its kind: "1:1, ordinary stores, random, -b1g".
std::string variant_of(const Test& test) {
  const bool has_traffic =
      test.kind == Test::Kind::bandwidth_matrix || test.kind == Test::Kind::loaded_latency;
  const Traffic traffic = traffic_of(test);
  const bool has_mix = has_traffic && !traffic.only_reads();
  return join_present({has_mix ? fmt::format("{}, {} stores", traffic.mix, traffic.stores) : "",
                       traffic.is_random ? axis_value::kRandom : "", notable_options(test)});
}

// Two tests with one identity cannot be in one run.
std::string identity_of(const Test& test) {
  return with_remark(kTestNames(test.kind), variant_of(test));
}

// If every test occurs equally often, the first of each are one run, the second another, and so on.
// That holds whether the text goes run by run or test by test. Otherwise this gives nothing.
std::vector<Tests> deal_by_occurrence(const Tests& tests) {
  std::map<std::string, std::size_t> seen;
  std::vector<Tests> runs;
  for (const Test& test : tests) {
    std::size_t& earlier = seen[identity_of(test)];
    if (earlier == runs.size()) runs.emplace_back();
    runs[earlier].push_back(test);
    ++earlier;
  }
  const bool is_even = runs.back().size() == runs.front().size();
  if (!is_even || !std::ranges::all_of(runs, agree_on_nodes)) return {};
  return runs;
}

// Nothing then says which commands belong together, so each is a run of its own.
std::vector<Tests> deal_by_invocation(const Tests& tests) {
  std::vector<Tests> runs;
  for (const Test& test : tests) {
    const bool goes_on = !runs.empty() && runs.back().front().invocation == test.invocation &&
                         std::ranges::count(runs.back(), identity_of(test), identity_of) == 0;
    if (!goes_on) runs.emplace_back();
    runs.back().push_back(test);
    if (agree_on_nodes(runs.back())) continue;
    throw InputError(
        "line {}: the {} has other nodes than the matrices before it; restore the rows that are "
        "missing, or put each machine's output in a file of its own",
        test.line, kTestNames(test.kind));
  }
  return runs;
}

class RunBuilder {
 public:
  RunBuilder(const Tests& tests, const KnownFacts& facts)
      : cluster_nodes_(describe_machine(tests, facts, run_.context)) {
    run_.context.repetitions = 1;
    run_.context.imported = "Intel MLC";
    if (!tests.front().version.empty()) run_.context.imported += " v" + tests.front().version;
    run_.complete = true;
    Tests in_order = tests;
    std::ranges::sort(in_order, {},
                      [](const Test& test) { return std::pair(test.kind, test.line); });
    for (const Test& test : in_order) add(test);
  }

  const Run& run() const { return run_; }

 private:
  void add(const Test& test) {
    switch (test.kind) {
      case Test::Kind::latency_matrix:
        return add_latency_matrix(test);
      case Test::Kind::idle_latency:
        return add_idle_latency(test);
      case Test::Kind::bandwidth_matrix:
        return add_bandwidth_matrix(test);
      case Test::Kind::peak_injection:
      case Test::Kind::max_bandwidth:
        return add_mixes(test);
      case Test::Kind::loaded_latency:
        return add_loaded_latency(test);
      case Test::Kind::cache_to_cache:
        return add_transfers(test);
    }
  }

  // Tests come sorted by kind, so those of one benchmark follow each other.
  void start_section(const Test& test, const char* benchmark, const Metric& main, Section section) {
    if (run_.benchmarks.empty() || run_.benchmarks.back().name != benchmark)
      run_.benchmarks.push_back({benchmark, "as Intel MLC measured it", main});
    section.title = "MLC's " + identity_of(test);
    run_.benchmarks.back().sections.push_back(section);
  }

  static AxisRole role_of(const std::string& axis) {
    if (axis == axis_name::kCluster || axis == axis_name::kWriter) return AxisRole::row;
    if (axis == axis_name::kBank || axis == axis_name::kReader) return AxisRole::column;
    return axis == diagnosis::kDelayAxis ? AxisRole::scale : AxisRole::category;
  }

  static std::string case_name(const Test& test, Coordinates& axes) {
    const std::string options = notable_options(test);
    if (!options.empty()) axes.emplace_back("options", options);
    std::vector<std::string> parts;
    for (const auto& [axis, value] : axes) parts.push_back(fmt::format("{}={}", axis, value));
    return join(parts, "/");
  }

  CaseInfo& add_case(const Test& test, Coordinates axes, const std::vector<Measure>& measures) {
    BenchmarkInfo& benchmark = run_.benchmarks.back();
    CaseInfo info{case_name(test, axes), benchmark.sections.back().title, axes};
    info.facts.judged = is_usual(test);
    if (has_small_buffer(test)) info.warnings.insert(Warning::partly_cached);
    for (const auto& [axis, value] : axes) {
      if (std::ranges::count(benchmark.axes, axis, &AxisInfo::name) == 0)
        benchmark.axes.push_back({axis, role_of(axis)});
    }
    // Google Benchmark's times are for one load, or one gigabyte.
    const Measure& main = measures.front();
    const double seconds =
        main.better == Better::higher ? 1 / main.value : main.value * kSecondsPerNanosecond;
    run_.repetitions.push_back({.benchmark = benchmark.name,
                                .name = info.name,
                                .metrics = measures,
                                .real_seconds = seconds,
                                .cpu_seconds = seconds});
    return benchmark.cases.emplace_back(std::move(info));
  }

  // Null for a node without CPUs.
  const ClusterRecord* cluster_on(int node) const {
    const auto found = std::ranges::find(cluster_nodes_, node);
    if (found == cluster_nodes_.end()) return nullptr;
    return &run_.context.mapping.clusters[found - cluster_nodes_.begin()];
  }

  const BankRecord& bank_on(int node) const {
    return *std::ranges::find(run_.context.mapping.banks, node, &BankRecord::node);
  }

  static Distance::Span span_between(int socket, int other) {
    return socket == other ? Distance::Span::same_socket : Distance::Span::other_socket;
  }

  // A case for each cell, with the cluster and the bank after the given axes.
  void add_cells(const Test& test, const Coordinates& start, const Metric& measured, double scale) {
    for (const auto& [row, cells] : test.grids.begin()->second.rows) {
      for (const auto& [column, value] : cells) {
        const ClusterRecord& cluster = *cluster_on(row);
        const BankRecord& bank = bank_on(column);
        Coordinates axes = start;
        axes.emplace_back(axis_name::kCluster, std::to_string(cluster.id));
        axes.emplace_back(axis_name::kBank, std::to_string(bank.id));
        Distance distance{span_between(cluster.socket, bank.socket)};
        if (row == column) distance.span = Distance::Span::local;
        if (cluster_on(column) == nullptr) distance.memory_kind = "CPU-less";
        add_case(test, axes, {measured.of(value * scale)}).facts.distance = distance;
      }
    }
  }

  void add_latency_matrix(const Test& test) {
    start_section(test, probe_name::kLatency, metric::kLatency, {});
    add_cells(test, order_axis(test), metric::kLatency, 1);
  }

  // MLC takes it on the first CPU, from that CPU's own node.
  void add_idle_latency(const Test& test) {
    start_section(test, probe_name::kLatency, metric::kLatency, {});
    Coordinates axes = order_axis(test);
    axes.emplace_back("test", "idle");
    axes.emplace_back(axis_name::kCluster, "0");
    axes.emplace_back(axis_name::kBank, std::to_string(run_.context.mapping.clusters.front().bank));
    add_case(test, axes, {metric::kLatency.of(test.figures.front().second)});
  }

  static Coordinates order_axis(const Test& test) {
    if (!traffic_of(test).is_random) return {};
    return {{axis_name::kOrder, axis_value::kRandom}};
  }

  // Our own matrices and curves have no axes for the order and the stores, so the usual ones get
  // none here either.
  static Coordinates traffic_axes(const Test& test, Coordinates axes) {
    const Traffic traffic = traffic_of(test);
    axes.emplace_back(axis_name::kOperation, traffic.mix);
    if (!traffic.only_reads()) axes.emplace_back(axis_name::kStores, traffic.stores);
    for (const auto& order : order_axis(test)) axes.push_back(order);
    return axes;
  }

  // MLC counts bytes at the memory controllers, which only for reads are also the payload.
  static const Metric& rate_metric(const Test& test) {
    return traffic_of(test).only_reads() ? metric::kBandwidth : metric::kTraffic;
  }

  void add_bandwidth_matrix(const Test& test) {
    start_section(test, probe_name::kBandwidth, metric::kBandwidth, {.metric = rate_metric(test)});
    add_cells(test, traffic_axes(test, {{axis_name::kScope, axis_value::kMatrix}}),
              rate_metric(test), 1 / kMegabytesPerGigabyte);
  }

  void add_mixes(const Test& test) {
    start_section(test, probe_name::kMixes, metric::kTraffic, {.x = axis_name::kMix});
    for (const auto& [row, megabytes] : test.figures) {
      const Traffic traffic = traffic_of_row(test, row);
      add_case(
          test,
          {{axis_name::kPath, axis_value::kLocal},
           {axis_name::kOrder, traffic.is_random ? axis_value::kRandom : axis_value::kSequential},
           {diagnosis::kInjectionAxis, test.kind == Test::Kind::max_bandwidth ? "best" : "peak"},
           {axis_name::kMix, traffic.mix},
           {axis_name::kStores, traffic.stores}},
          {metric::kTraffic.of(megabytes / kMegabytesPerGigabyte)});
    }
  }

  void add_loaded_latency(const Test& test) {
    const Metric& rate = rate_metric(test);
    start_section(test, probe_name::kLoadedLatency, metric::kLatency,
                  {.also = {rate},
                   .x = diagnosis::kDelayAxis,
                   .series = axis_name::kOperation,
                   .x_metric = rate});
    for (const LoadStep& step : test.steps) {
      Coordinates axes = traffic_axes(test, {{axis_name::kPath, axis_value::kLocal}});
      axes.emplace_back(diagnosis::kDelayAxis, std::to_string(step.delay));
      add_case(test, axes,
               {metric::kLatency.of(step.latency_ns),
                rate.of(step.megabytes_per_second / kMegabytesPerGigabyte)});
    }
  }

  void add_transfers(const Test& test) {
    start_section(test, probe_name::kCacheToCache, metric::kLatency, {});
    const auto add_transfer = [&](const char* line, const std::string& home,
                                  const ClusterRecord& writer, const ClusterRecord& reader,
                                  double latency_ns) {
      Coordinates axes = order_axis(test);
      axes.insert(axes.end(), {{axis_name::kLine, line},
                               {axis_name::kHome, home},
                               {axis_name::kWriter, std::to_string(writer.id)},
                               {axis_name::kReader, std::to_string(reader.id)}});
      const Distance::Span span = &writer == &reader ? Distance::Span::same_node
                                                     : span_between(writer.socket, reader.socket);
      add_case(test, axes, {metric::kLatency.of(latency_ns)}).facts.distance = Distance{span};
    };
    const ClusterRecord& first = run_.context.mapping.clusters.front();
    for (const auto& [state, latency_ns] : test.figures) {
      const char* line = state == "HIT" ? axis_value::kClean : axis_value::kModified;
      add_transfer(line, axis_value::kHomeAtWriter, first, first, latency_ns);
    }
    for (const auto& [home, grid] : test.grids) {
      for (const auto& [row, cells] : grid.rows) {
        for (const auto& [column, latency_ns] : cells) {
          const ClusterRecord* reader = cluster_on(column);
          if (reader == nullptr || row == column) continue;
          add_transfer(axis_value::kModified, home, *cluster_on(row), *reader, latency_ns);
        }
      }
    }
  }

  Run run_;
  std::vector<int> cluster_nodes_;
};

}  // namespace

std::vector<ImportedRun> runs_of(const Output& output, const KnownFacts& facts) {
  std::vector<Tests> dealt = deal_by_occurrence(output.tests);
  if (dealt.empty()) dealt = deal_by_invocation(output.tests);
  if (dealt.size() > kMostRuns)
    throw InputError("it holds more than {} runs of MLC; split the file", kMostRuns);
  std::vector<ImportedRun> runs;
  for (const Tests& tests : dealt) {
    ImportedRun& imported = runs.emplace_back(ImportedRun{RunBuilder(tests, facts).run()});
    for (const Test& test : tests)
      imported.origins.push_back(fmt::format("{} at line {}", identity_of(test), test.line));
  }
  return runs;
}

}  // namespace numagauge::mlc
