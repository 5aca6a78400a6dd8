#include "harness/counters/groups.hpp"

#include <algorithm>
#include <cmath>

#include "harness/counters/calibration.hpp"
#include "harness/run/markers.hpp"
#include "results/analysis/summary.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

using Figures = std::map<std::string, double>;

Figures figures_of(const std::vector<Measure>& measures) {
  Figures found;
  for (const Measure& measure : join_halves(measures)) found[measure.name] = measure.value;
  return found;
}

// What the groups in `counts` give, of those that a run would choose for the processor.
std::vector<Measure> derive_all(const std::string& likwid_name, const Platform& platform,
                                const std::map<std::string, GroupCounts>& counts,
                                const Machine& machine, const Span& span) {
  std::vector<std::string> offered;
  for (const auto& [name, group] : counts) offered.push_back(name);
  const Processor processor = find_processor(platform, likwid_name);
  std::vector<Measure> measures;
  for (const auto& [gives, sources] : {std::pair{Group::Gives::locality, processor.locality},
                                       {Group::Gives::memory, processor.memory},
                                       {Group::Gives::link, processor.link}}) {
    const SourceChoice choice = choose_source(sources, platform, "5.5", offered);
    if (!choice.source) continue;
    for (const Group& group : groups_of(*choice.source, gives, machine)) {
      if (!counts.contains(group.name)) continue;
      for (const Measure& measure : derive(group, counts.at(group.name), machine, span)) {
        measures.push_back(measure);
      }
    }
  }
  return measures;
}

// Two sockets of two CPUs; 1 and 2 work, for 2 seconds and 4 passes.
Figures figures(const std::string& likwid_name, const std::map<std::string, GroupCounts>& counts,
                const Platform& platform = {}) {
  const Machine machine = Machine::synthetic("pack:2 [numa] core:2 pu:1");
  return figures_of(derive_all(likwid_name, platform, counts, machine, {{1, 2}, 2, 4}));
}

std::map<int, double> per_cpu(double a, double b, double c, double d) {
  return {{0, a}, {1, b}, {2, c}, {3, d}};
}

const GroupCounts kLocality{{"Local data volume [GBytes]", per_cpu(99, 32, 16, 99)},
                            {"Remote data volume [GBytes]", per_cpu(99, 4, 12, 99)}};

TEST(CounterGroups, TwoAmdSocketsWithMemoryInHalves) {
  const Figures found = figures(
      "zen3",
      {{"NUMAGAUGE_FILLS", kLocality},
       {"MEM1", {{"Memory data volume (channels 0-3) [GBytes]", per_cpu(30, 0, 10, 0)}}},
       {"MEM2", {{"Memory data volume (channels 4-7) [GBytes]", per_cpu(20, NAN, 4, NAN)}}}});
  EXPECT_EQ(found, (Figures{{"local_accesses", 187.5e6},
                            {"remote_accesses", 62.5e6},
                            {"remote_share", 0.25},
                            {"inter_socket_traffic", 8},
                            {"memory_bandwidth", 32},
                            {"memory_bandwidth_socket_0", 25},
                            {"memory_bandwidth_socket_1", 7},
                            {"memory_volume", 16},
                            {"memory_volume_socket_0", 12.5},
                            {"memory_volume_socket_1", 3.5}}));
}

TEST(CounterGroups, TwoIntelSockets) {
  const Figures found = figures("ICX", {{"NUMAGAUGE_LOADS", kLocality},
                                        {"MEM",
                                         {{"Memory read data volume [GBytes]", per_cpu(1, 0, 1, 0)},
                                          {"Memory data volume [GBytes]", per_cpu(60, 0, 20, 0)}}},
                                        {"UPI",
                                         {{"Sent data volume [GByte]", per_cpu(7, 0, 3, 0)},
                                          {"Total data volume [GByte]", per_cpu(10, 0, 10, 0)}}}});
  EXPECT_EQ(found.at("memory_bandwidth"), 40);
  EXPECT_EQ(found.at("memory_volume_socket_1"), 5);
  EXPECT_EQ(found.at("inter_socket_traffic"), 5);
  EXPECT_EQ(found.at("remote_share"), 0.25);
}

TEST(CounterGroups, XeonMaxAddsHbmToDdr) {
  const GroupCounts both{{"DDR data volume [GBytes]", per_cpu(8, 0, 0, 0)},
                         {"HBM read data volume [GBytes]", per_cpu(30, 0, 30, 0)},
                         {"HBM data volume [GBytes]", per_cpu(40, 0, 32, 0)}};
  const Figures found =
      figures("SPR", {{"DDR_HBM", both}}, {.brand = "Intel(R) Xeon(R) CPU Max 9480"});
  EXPECT_EQ(found.at("memory_bandwidth"), 40);
  EXPECT_EQ(found.at("memory_bandwidth_socket_0"), 24);
}

TEST(CounterGroups, Zen4AddsWritesToReads) {
  const Figures found =
      figures("zen4", {{"MEMREAD", {{"Memory read data volume [GBytes]", per_cpu(8, 0, 6, 0)}}},
                       {"MEMWRITE", {{"Memory write data volume [GBytes]", per_cpu(4, 0, 2, 0)}}}});
  EXPECT_EQ(found.at("memory_volume"), 5);
}

TEST(CounterGroups, WhatWasNotCountedIsAbsent) {
  const auto zeros = per_cpu(0, 0, 0, NAN);
  const Figures found = figures(
      "zen2", {{"NUMAGAUGE_FILLS",
                {{"Local data volume [GBytes]", zeros}, {"Remote data volume [GBytes]", zeros}}},
               {"MEM", {{"Memory data volume [GBytes]", per_cpu(8, 0, 0, 0)}}}});
  EXPECT_EQ(found, (Figures{{"memory_bandwidth_socket_0", 4}, {"memory_volume_socket_0", 2}}));
}

TEST(CounterGroups, AnyOtherGroupSumsAmountsAndAveragesRatios) {
  const Machine machine = Machine::synthetic("pack:2 [numa] core:2 pu:1");
  const GroupCounts counts{{"CPI", per_cpu(9, 1, 2, 9)},
                           {"Energy [J]", per_cpu(30, NAN, 10, 0)},
                           {"Stalls", per_cpu(0, 0, 0, 0)}};
  const Figures found = figures_of(derive({"ENERGY"}, counts, machine, {{1, 2}, 2, 4}));
  EXPECT_EQ(found, (Figures{{"likwid_energy_cpi", 1.5}, {"likwid_energy_energy_j", 40}}));
}

// What likwid-perfctr printed on someone's server, as a table or as CSV.
class RecordedCounts {
 public:
  explicit RecordedCounts(const std::string& path) {
    for (std::string line : split(read_setting(path).value(), '\n')) {
      if (line.starts_with("Data volume (Byte):")) {
        known_gigabytes = to_number(split(line, ':').back()).value() / 1e9;
      }
      if (line.starts_with('|')) line.erase(0, 1);
      std::ranges::replace(line, '|', ',');
      const std::vector<std::string> cells = split(line, ',');
      if (cells.front() == "Memory data volume [GBytes] STAT") likwids_sum = to_number(cells[1]);
      if (!cells.front().ends_with("data volume [GBytes]")) continue;
      for (std::size_t cell = 1; cell < cells.size() && !cells[cell].empty(); ++cell) {
        counts[cells.front()][static_cast<int>(cell) - 1] = to_number(cells[cell]).value();
      }
    }
  }

  // The columns are taken for CPUs that fill one socket after the other.
  std::vector<Measure> measures(const std::string& likwid_name, int sockets, double passes) const {
    const int cpus = static_cast<int>(counts.begin()->second.size());
    const Machine machine =
        Machine::synthetic(fmt::format("pack:{} [numa] core:{} pu:1", sockets, cpus / sockets));
    return derive_all(likwid_name, {}, {{"MEM", counts}}, machine, {{0}, passes, passes});
  }

  // As though likwid-bench's run had been a known run of ours.
  Calibration calibration(const std::string& likwid_name) const {
    const KnownRun run{.walk = KnownRun::Walk::stream,
                       .socket = 0,
                       .counted = measures(likwid_name, 1, known_gigabytes)};
    return judge_counts({{"memory_volume", ""}}, {run});
  }

  GroupCounts counts;
  double known_gigabytes = 0;
  std::optional<double> likwids_sum;
};

class RealCounts : public testing::Test {
 protected:
  void SetUp() override {
    for (const auto& row : corpus_index("measurements")) paths_[row.at("file")] = row.at("path");
    if (paths_.empty()) GTEST_SKIP() << "no corpus";
  }
  RecordedCounts recorded(const std::string& name) const {
    return RecordedCounts(paths_.at("likwid/" + name + ".txt"));
  }

 private:
  Strings paths_;
};

TEST_F(RealCounts, LoadsGiveTheKnownVolume) {
  for (const auto& [name, likwid_name] : Strings{{"xeon-6248-load_avx512", "CLX"},
                                                 {"epyc-7451-load_avx", "zen"},
                                                 {"power9-load_vsx4", "power9"},
                                                 {"thunderx2-load_new", "arm8_tx2"}}) {
    const RecordedCounts run = recorded(name);
    const double volume = figures_of(run.measures(likwid_name, 1, 1)).at("memory_volume");
    EXPECT_NEAR(volume / run.known_gigabytes, 1, 0.02) << name;
    EXPECT_THAT(run.calibration(likwid_name).wrong, testing::IsEmpty()) << name;
  }
}

TEST_F(RealCounts, ACopyAlsoReadsTheLinesThatItWrites) {
  const RecordedCounts run = recorded("xeon-6248-copy_avx512");
  const double volume = figures_of(run.measures("CLX", 1, 1)).at("memory_volume");
  EXPECT_NEAR(volume / run.known_gigabytes, 1.5, 0.01);
}

TEST_F(RealCounts, BothSocketsAreSummed) {
  for (const auto& [name, likwid_name] :
       Strings{{"xeon-8360y-2s-lbm-72", "ICX"}, {"xeon-8470-2s-lbm-104", "SPR"}}) {
    const RecordedCounts run = recorded(name);
    const Figures found = figures_of(run.measures(likwid_name, 2, 1));
    EXPECT_NEAR(found.at("memory_volume"), run.likwids_sum.value(), 0.001) << name;
    // Each socket had half of the ranks.
    EXPECT_NEAR(found.at("memory_volume_socket_1") / found.at("memory_volume"), 0.5, 0.001) << name;
  }
}

TEST_F(RealCounts, TheWrongCountsOfAnEpyc7702AreRejected) {
  const Calibration calibration = recorded("epyc-7702-triad-wrong-counts").calibration("zen2");
  EXPECT_THAT(calibration.wrong.at("memory_volume"), HasSubstr("counted 0% of a stream"));
}

TEST(Markers, NamesAreShortPlainAndDistinct) {
  const std::string common(200, ' ');
  EXPECT_EQ(marker_name("blur/input=a b,c"), "blur_input=a_b_c");
  EXPECT_EQ(marker_name(common + "a").size(), 90);
  EXPECT_NE(marker_name(common + "a"), marker_name(common + "b"));
}

}  // namespace
}  // namespace numagauge
