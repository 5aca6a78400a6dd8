#include "results/compare/fleet.hpp"

#include "results/compare/acceptance.hpp"
#include "results/compare/changes.hpp"
#include "results/compare/findings.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

struct Traits {
  int nodes = 4;
  int slow_bank = -1;
  double speed = 1;
};

// Local cells have 100 GB/s and 90 ns, the others 40 GB/s and 150 ns; hosts differ by about 1.5%.
numagauge::Run host_run(const std::string& name, const Traits& traits, Random& random) {
  numagauge::Run run = made_up_run(traits.nodes, name);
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

std::vector<std::string> texts(const Fleet& fleet) {
  std::vector<std::string> lines;
  for (const Finding& finding : findings_of(fleet)) lines.push_back(finding.text);
  return lines;
}

TEST(Fleet, FindsThePlantedBankAmongAHundredHostsAndNoOther) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Random random(seed);
    Fleet fleet;
    for (int host = 0; host < 100; ++host)
      fleet.add(summarise(
          host_run(fmt::format("node{}", host), {.slow_bank = host == 17 ? 2 : -1}, random)));
    EXPECT_THAT(texts(fleet),
                ElementsAre(testing::ContainsRegex(
                    "^node17, bank 2: bandwidth (3[5-9]|4[01])% under its group's median")));
  }
}

TEST(Fleet, AMinorityIsAFindingAndNotAGroup) {
  Random random(1);
  Fleet fleet;
  for (int host = 0; host < 8; ++host) {
    numagauge::Run run =
        host_run(fmt::format("node{}", host), {.nodes = host == 5 ? 2 : 4}, random);
    run.context.settings["bios_version"] = host == 3 ? "1.1" : "2.0";
    run.context.mapping.banks[1].bytes -= host == 1 ? 16 * kGiB : host * 100 * kMiB;
    fleet.add(summarise(run));
  }
  fleet.add_absent("batch/node8/", "it holds no run");
  EXPECT_EQ(fleet.groups().size(), 1);
  EXPECT_THAT(texts(fleet), ElementsAre(HasSubstr("node1: memory of node 1 is 48 GiB"),
                                        "node3: bios_version is 1.1, against 2.0 on 7 of 8 hosts",
                                        HasSubstr("memory nodes is 2, against 4"),
                                        "node8: no result (it holds no run)"));
}

TEST(Acceptance, PassFailAndMissing) {
  Random random(1);
  const ScratchFolder folder;
  std::string text = expectations_from(summarise(host_run("good", {}, random)), 10);
  const std::string path = folder.put(
      "expect.toml", text.replace(text.find("hosts = []"), 10, "hosts = ['same', 'gone']"));
  Fleet fleet;
  fleet.add(summarise(host_run("same", {}, random)));
  fleet.add(summarise(host_run("slow", {.slow_bank = 1}, random)));
  fleet.add(summarise(host_run("small", {.nodes = 2}, random)));
  numagauge::Run partial = host_run("partial", {}, random);
  partial.repetitions.resize(100);
  fleet.add(summarise(partial));
  std::vector<std::string> outcomes;
  for (const Acceptance& host : check_fleet(fleet, read_expectations(path)))
    outcomes.push_back(kAcceptanceNames(host.outcome) + " " + host.host);
  EXPECT_THAT(outcomes, ElementsAre("PASS same", "FAIL slow", "FAIL small", "MISSING partial",
                                    "MISSING gone"));
  EXPECT_THAT(refusal_of([&] { read_expectations(folder.put("empty.toml", "")); }),
              HasSubstr("expects nothing"));
}

TEST(Changes, ShowOnlyWhatReallyChanged) {
  Random random(1);
  const Summary before = summarise(host_run("before", {}, random));
  EXPECT_TRUE(compare(before, summarise(host_run("again", {}, random))).regressions(0).empty());
  numagauge::Run run = host_run("after", {.slow_bank = 3}, random);
  run.context.settings["thp"] = "never";
  const Changes changes = compare(before, summarise(run));
  EXPECT_THAT(changes.regressions(30),
              testing::AllOf(testing::SizeIs(4), testing::Each(HasSubstr("bank=3"))));
  EXPECT_TRUE(changes.regressions(45).empty());
  EXPECT_THAT(changes.settings, testing::Contains(ElementsAre("thp", "", "never")));
}

TEST(Changes, NeverPairIdsAcrossTopologies) {
  Random random(1);
  const Changes changes = compare(summarise(host_run("nps1", {.nodes = 2}, random)),
                                  summarise(host_run("nps4", {.speed = 1.25}, random)));
  ASSERT_EQ(changes.figures.size(), 2);
  EXPECT_EQ(changes.figures[0].before.label, "latency, local");
  EXPECT_NEAR(changes.figures[1].loss(), -20, 1.5);
}

}  // namespace
}  // namespace numagauge
