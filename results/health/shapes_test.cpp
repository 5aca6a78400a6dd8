#include "results/health/shapes.hpp"

#include "results/health/testing.hpp"

namespace numagauge {
namespace {

// The lines of each file in a folder of the corpus's measurements, by the file's name.
std::map<std::string, std::vector<std::string>> recorded(const std::string& folder) {
  std::map<std::string, std::vector<std::string>> files;
  for (const auto& row : corpus_index("measurements")) {
    if (!row.at("file").starts_with(folder)) continue;
    files[file_name(row.at("file"))] = split(trim(read_input(row.at("path"))), '\n');
  }
  return files;
}

TEST(Knee, IsWhereLatencyStartsToGrowFasterThanBandwidth) {
  // A queue's latency is 1 / (1 - load), and that has its knee at half the load.
  std::vector<LoadPoint> curve;
  for (int tenths = 9; tenths >= 0; --tenths)
    curve.push_back({tenths * 1.0, 1 / (1 - tenths / 10.0)});
  EXPECT_EQ(curve.at(find_knee(curve).value()).bandwidth, 5);
  EXPECT_EQ(find_knee({{0, 90}, {10, 96}, {20, 91}, {30, 93}}), std::nullopt);
  EXPECT_EQ(find_knee({}), std::nullopt);
}

TEST(Knee, IsFoundOnTheCurvesOfMess) {
  const auto files = recorded("mess/");
  if (files.empty()) GTEST_SKIP() << "no corpus";
  std::map<std::string, std::map<double, std::vector<LoadPoint>>> curves;
  for (const auto& [name, lines] : files) {
    for (std::size_t line = 1; line < lines.size(); ++line) {
      const std::vector<std::string> cells = split(lines[line], ',');
      curves[name][std::stod(cells[0])].push_back({std::stod(cells[2]), std::stod(cells[5])});
    }
  }
  const auto knee_of = [&](const std::string& name, double read_percent) {
    const std::vector<LoadPoint>& curve = curves.at(name).at(read_percent);
    return curve.at(find_knee(curve).value()).bandwidth;
  };
  EXPECT_NEAR(knee_of("epyc-7742.csv", 94), 128, 1);
  EXPECT_NEAR(knee_of("xeon-8480.csv", 100), 205, 1);
  EXPECT_NEAR(knee_of("xeon-8480.csv", 57), 138, 1);
  EXPECT_NEAR(knee_of("grace.csv", 100), 413, 1);

  // Every curve whose latency doubles has a knee, in the upper half of its bandwidths.
  for (const auto& [name, by_reads] : curves) {
    for (const auto& [read_percent, curve] : by_reads) {
      SCOPED_TRACE(fmt::format("{} at {}% reads", name, read_percent));
      const auto [idle, loaded] = std::ranges::minmax(curve, {}, &LoadPoint::latency);
      const std::optional<std::size_t> knee = find_knee(curve);
      EXPECT_TRUE(knee || loaded.latency < 2 * idle.latency);
      if (!knee) continue;
      EXPECT_GT(curve[*knee].bandwidth,
                std::ranges::max(curve, {}, &LoadPoint::bandwidth).bandwidth / 2);
      EXPECT_LT(curve[*knee].latency, loaded.latency);
    }
  }
}

TEST(Classes, AreFoundInRealMatrices) {
  const auto files = recorded("core-to-core/");
  if (files.empty()) GTEST_SKIP() << "no corpus";
  // The pairs in each class follow from the processors' build: SMT siblings, cores that share an L3
  // cache, the rest of a socket or die, and the other one. That tool keeps its cache line on one
  // node, so on AMD's processors the pairs within the other node are as slow as those across.
  const std::map<std::string, std::vector<std::size_t>> expected{
      {"epyc-7742-2s.csv", {128, 768, 7680, 7680 + 16384}},
      {"kunpeng-920.csv", {992, 1024}},
      {"threadripper-1950x.csv", {16, 96, 64, 64 + 256}},
      {"xeon-6242-2s.csv", {32, 960, 1024}}};
  for (const auto& [name, pairs] : expected) {
    std::vector<double> latencies;
    for (const std::string& line : files.at(name)) {
      for (const std::string& cell : split(line, ',')) {
        if (!cell.empty()) latencies.push_back(std::stod(cell));
      }
    }
    std::vector<std::size_t> found;
    for (const std::vector<double>& group : split_at_leaps(latencies))
      found.push_back(group.size());
    EXPECT_EQ(found, pairs) << name;
  }
}

TEST(Classes, FollowTheTopologyAndSplitWhereItHidesALeap) {
  Random random(2);
  auto run = made_up_run(2);
  run.benchmarks.push_back({probe_name::kCoreToCore, "", metric::kLatency, {}, {{}}});
  // Each socket has eight cores on two dies, which the topology does not show.
  for (int from = 0; from < 16; ++from) {
    for (int to = from + 1; to < 16; ++to) {
      const bool shares_socket = from / 8 == to / 8;
      const double within_socket = from / 4 == to / 4 ? 25 : 100;
      add_case(run, {{"from", std::to_string(from)}, {"to", std::to_string(to)}},
               {metric::kLatency.of(shares_socket ? within_socket : 110)}, random, 0)
          .facts.distance =
          Distance{shares_socket ? Distance::Span::same_node : Distance::Span::other_socket};
    }
  }
  const Summary summary = summarise(run);
  std::vector<std::string> classes;
  for (const DistanceClass& found : distance_classes(summary.benchmarks[0].all_cases()))
    classes.push_back(fmt::format("{}: {} of {:g} ns", found.label, found.pairs, found.median_ns));
  EXPECT_THAT(classes,
              ElementsAre("same node, group 1 of 2: 24 of 25 ns",
                          "same node, group 2 of 2: 32 of 100 ns", "other socket: 64 of 110 ns"));
  EXPECT_EQ(health_of(run).find("farthest_core_latency")->level.median, 110);
}

}  // namespace
}  // namespace numagauge
