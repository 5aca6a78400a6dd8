#include "results/compare/fleet.hpp"

#include "results/compare/acceptance.hpp"
#include "results/compare/findings.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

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

TEST(Fleet, AnOutlierNamesItsWarnings) {
  Random random(1);
  Fleet fleet;
  for (int host = 0; host < 8; ++host) {
    numagauge::Run run =
        host_run(fmt::format("node{}", host), {.slow_bank = host == 3 ? 2 : -1}, random);
    if (host == 3) run.benchmarks.back().cases[2].warnings = {Warning::disturbed};
    fleet.add(summarise(run));
  }
  EXPECT_THAT(texts(fleet), ElementsAre(testing::EndsWith("; warnings: disturbed)")));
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

std::vector<std::string> outcomes_beside_peers(const Fleet& fleet) {
  std::vector<std::string> outcomes;
  for (const Acceptance& host : check_against_peers(fleet))
    outcomes.push_back(kAcceptanceNames(host.outcome));
  return outcomes;
}

TEST(Acceptance, AFaultThatAllHostsShareFailsThemAll) {
  Random random(1);
  Fleet fleet;
  for (int host = 0; host < 3; ++host) {
    numagauge::Run run = host_run(fmt::format("node{}", host), {.slow_bank = 2}, random);
    for (CaseInfo& cell : run.benchmarks.back().cases)
      cell.axes.emplace_back(axis_name::kScope, axis_value::kMatrix);
    fleet.add(summarise(run));
  }
  EXPECT_THAT(texts(fleet), IsEmpty());
  EXPECT_THAT(outcomes_beside_peers(fleet), ElementsAre("FAIL", "FAIL", "FAIL"));
}

TEST(Acceptance, OnlyAMajoritySaysWhichSettingIsRight) {
  Fleet fleet;
  const auto add_host = [&](const char* version) {
    numagauge::Run run = made_up_run(2, "repeated");
    run.context.settings["bios_version"] = version;
    fleet.add(summarise(run));
  };
  add_host("1.1");
  add_host("2.0");
  EXPECT_THAT(outcomes_beside_peers(fleet), ElementsAre("UNCHECKED", "UNCHECKED"));
  add_host("2.0");
  EXPECT_THAT(outcomes_beside_peers(fleet), ElementsAre("FAIL", "PASS", "PASS"));
}

}  // namespace
}  // namespace numagauge
