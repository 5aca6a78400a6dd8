// Made-up runs, for tests of what is concluded from them.
#pragma once

#include "base/random.hpp"
#include "base/testing.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {

using testing::AllOf;
using testing::IsEmpty;
using testing::Not;

// Roughly normal, with this relative deviation.
inline double noisy(double value, double deviation, Random& random) {
  double sum = -6;
  for (int draw = 0; draw < 12; ++draw) sum += random.unit();
  return value * (1 + deviation * sum);
}

inline Run made_up_run(int nodes, const std::string& host = "host") {
  Run run{.complete = true};
  run.context.host_name = host;
  run.context.repetitions = 9;
  MappingRecord& mapping = run.context.mapping = {
      "auto",
      Fidelity::exact,
      4,
      65536,
      {"A processor", nodes, 4 * nodes, 4 * nodes, 4 * nodes, nodes, nodes, true}};
  for (int id = 0; id < nodes; ++id) {
    mapping.banks.push_back({id, id, "DRAM", 64 * kGiB, id});
    mapping.clusters.push_back({id,
                                id,
                                {4 * id, 4 * id + 1, 4 * id + 2, 4 * id + 3},
                                {},
                                {},
                                id,
                                std::vector<int>(nodes, 21),
                                {0, id}});
    mapping.clusters.back().distances[id] = 10;
  }
  return run;
}

// Adds a case to the run's last benchmark; the first measure gets the noise.
inline CaseInfo& add_case(Run& run, const Coordinates& axes, std::vector<Measure> measures,
                          Random& random, double deviation = 0.02) {
  BenchmarkInfo& benchmark = run.benchmarks.back();
  CaseInfo& info =
      benchmark.cases.emplace_back(CaseInfo{"", benchmark.sections.back().title, axes});
  for (const auto& [axis, value] : axes)
    info.name += fmt::format("{}{}={}", info.name.empty() ? "" : "/", axis, value);
  const double centre = measures.front().value;
  for (int round = 0; round < run.context.repetitions; ++round) {
    measures.front().value = noisy(centre, deviation, random);
    run.repetitions.push_back(
        {benchmark.name, info.name, round, false, Status::ok, "", measures, 0.5, 1});
  }
  return info;
}

inline void add_application(Run& run) {
  run.benchmarks.push_back(
      {"blur", "", metric::kTime, {{axis_name::kPlacement, AxisRole::rival}}, {{}}});
}

inline CaseInfo& add_placement(Run& run, const std::string& pages, const std::string& schedule,
                               std::vector<Measure> measures, Random& random) {
  const std::size_t effort = run.benchmarks.back().cases.size();
  CaseInfo& info = add_case(
      run, {{axis_name::kPlacement, schedule == "static" ? pages : pages + "+" + schedule}},
      std::move(measures), random);
  info.facts = {.pages = pages,
                .schedule = schedule,
                .effort = static_cast<int>(effort),
                .pages_advice = "place pages as " + pages,
                .schedule_advice = "schedule as " + schedule};
  return info;
}

struct HostTraits {
  int nodes = 4;
  int slow_bank = -1;
  double speed = 1;
};

// Local cells have 100 GB/s and 90 ns, the others 40 GB/s and 150 ns; hosts differ by about 1.5%.
inline Run host_run(const std::string& name, const HostTraits& traits, Random& random) {
  Run run = made_up_run(traits.nodes, name);
  const double speed = noisy(traits.speed, name.starts_with("node") ? 0.015 : 0, random);
  for (const Metric& measured : {metric::kLatency, metric::kBandwidth}) {
    run.benchmarks.push_back({std::string(measured.name),
                              "",
                              measured,
                              {{"cluster", AxisRole::row}, {"bank", AxisRole::column}},
                              {{}}});
    for (int cell = 0; cell < traits.nodes * traits.nodes; ++cell) {
      const int bank = cell % traits.nodes;
      const bool local = bank == cell / traits.nodes;
      const Measure latency = metric::kLatency.of((local ? 90 : 150) / speed);
      const Measure bandwidth =
          metric::kBandwidth.of((local ? 100 : 40) * speed * (bank == traits.slow_bank ? 0.62 : 1));
      add_case(run,
               {{"cluster", std::to_string(cell / traits.nodes)}, {"bank", std::to_string(bank)}},
               {measured.name == latency.name ? latency : bandwidth}, random)
          .facts.distance = Distance{local ? Distance::Span::local : Distance::Span::other_socket};
    }
  }
  return run;
}

}  // namespace numagauge
