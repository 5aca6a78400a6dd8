#include "harness/counters/groups.hpp"

#include <cmath>

#include "harness/run/markers.hpp"
#include "results/analysis/summary.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

using Figures = std::map<std::string, double>;

// Two sockets of two CPUs; 1 and 2 work, for 2 seconds and 4 passes.
Figures figures(const std::string& processor, const std::map<std::string, GroupCounts>& counts) {
  const Machine machine = Machine::synthetic("pack:2 [numa] core:2 pu:1");
  std::vector<std::string> offered;
  for (const auto& [name, group] : counts) offered.push_back(name);
  std::vector<Measure> measures;
  for (const Group& group : choose_groups(processor, offered, 2)) {
    for (const Measure& measure : derive(group, counts.at(group.name), machine, {{1, 2}, 2, 4}))
      measures.push_back(measure);
  }
  Figures found;
  for (const Measure& measure : join_halves(measures)) found[measure.name] = measure.value;
  return found;
}

std::map<int, double> per_cpu(double a, double b, double c, double d) {
  return {{0, a}, {1, b}, {2, c}, {3, d}};
}

const GroupCounts kLocality{{"Local data volume [GBytes]", per_cpu(99, 32, 16, 99)},
                            {"Remote data volume [GBytes]", per_cpu(99, 4, 12, 99)}};

TEST(CounterGroups, TwoAmdSocketsWithMemoryInHalves) {
  const Figures found = figures(
      "zen3",
      {{"NUMA", kLocality},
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

TEST(CounterGroups, WhatWasNotCountedIsAbsent) {
  const auto zeros = per_cpu(0, 0, 0, NAN);
  const Figures found = figures(
      "zen2",
      {{"NUMA", {{"Local data volume [GBytes]", zeros}, {"Remote data volume [GBytes]", zeros}}},
       {"MEM", {{"Memory data volume [GBytes]", per_cpu(8, 0, 0, 0)}}}});
  EXPECT_EQ(found, (Figures{{"memory_bandwidth_socket_0", 4}, {"memory_volume_socket_0", 2}}));
}

TEST(CounterGroups, AnyOtherGroupSumsAmountsAndAveragesRatios) {
  const Machine machine = Machine::synthetic("pack:2 [numa] core:2 pu:1");
  const GroupCounts counts{{"CPI", per_cpu(9, 1, 2, 9)},
                           {"Energy [J]", per_cpu(30, NAN, 10, 0)},
                           {"Stalls", per_cpu(0, 0, 0, 0)}};
  Figures found;
  for (const Measure& measure : derive({"ENERGY"}, counts, machine, {{1, 2}, 2, 4})) {
    found[measure.name] = measure.value;
  }
  EXPECT_EQ(found, (Figures{{"likwid_energy_cpi", 1.5}, {"likwid_energy_energy_j", 40}}));
}

TEST(CounterGroups, CalibrationMarksWhatIsAFifthOff) {
  const Strings scopes{{"memory_bandwidth", ""},
                       {"memory_volume_socket_1", ""},
                       {"local_accesses", ""},
                       {"remote_share", ""},
                       {"inter_socket_traffic", ""}};
  const KnownStream local{
      false,
      false,
      6400,
      10e9,
      {{"memory_bandwidth", 11.9}, {"local_accesses", 30}, {"remote_share", 0.01}}};
  KnownStream remote{true, true, 6400, 5e9, {{"memory_bandwidth", 5}, {"remote_share", 0.9}}};
  EXPECT_EQ(find_unreliable(scopes, {local, remote}),
            (Strings{{"local_accesses", "-70% off for a known local stream"},
                     {"inter_socket_traffic", "it counted nothing for a known remote stream"}}));
  remote.counted[0].value = 6.1;
  EXPECT_THAT(find_unreliable(scopes, {local, remote}).at("memory_volume_socket_1"),
              HasSubstr("+22% off"));
  EXPECT_THAT(find_unreliable(scopes, {local}).at("remote_share"), HasSubstr("no known stream"));
}

TEST(Markers, NamesAreShortPlainAndDistinct) {
  const std::string common(200, ' ');
  EXPECT_EQ(marker_name("blur/input=a b,c"), "blur_input=a_b_c");
  EXPECT_EQ(marker_name(common + "a").size(), 90);
  EXPECT_NE(marker_name(common + "a"), marker_name(common + "b"));
}

}  // namespace
}  // namespace numagauge
