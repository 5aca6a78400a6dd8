#include <bit>

#include "results/health/modes.hpp"
#include "results/health/testing.hpp"

namespace numagauge {
namespace {

using Outcome = Health::Outcome;

int ring_hops(int first, int second) { return (first + second) % 2 == 1 ? 1 : 2; }
int cube_hops(int first, int second) {
  return std::popcount(static_cast<unsigned>(first ^ second));
}

std::vector<Server> sound_servers() {
  return {{},
          {.sockets = 1, .nodes_per_socket = 4},
          {.nodes_per_socket = 4},
          {.nodes_per_socket = 3, .tier = "CXL"},
          {.tier = "HBM", .tier_latency = 0.8},
          {.tier = "unknown"},
          {.tier = "DRAM", .tier_latency = 0.8},
          {.sockets = 4},
          {.sockets = 4, .hops = ring_hops},
          {.sockets = 4, .hops = ring_hops, .firmware_tells_hops = false},
          {.sockets = 8, .hops = cube_hops},
          {.sockets = 8, .nodes_per_socket = 2, .hops = cube_hops, .firmware_tells_hops = false}};
}

Server::Slowness on_bank(int bank, double factor) {
  return [=](int /*from*/, int to) { return to == bank ? factor : 1; };
}

Server::Slowness between(int first, int second, double factor) {
  return [=](int from, int to) {
    return std::minmax(from, to) == std::minmax(first, second) ? factor : 1;
  };
}

void warn_of(Run& run, Warning warning, const std::string& in_name) {
  for (Repetition& repetition : run.repetitions) {
    if (repetition.name.find(in_name) != std::string::npos) repetition.warnings.insert(warning);
  }
}

TEST(Health, SoundServersOfEveryShapeAreHealthy) {
  std::uint64_t seed = 0;
  for (const Server& server : sound_servers()) {
    ++seed;
    const Health health = health_of(server.run(seed));
    EXPECT_EQ(health.outcome, Outcome::healthy) << "server " << seed << ": " << kinds_of(health);
  }
}

TEST(Health, ASlowBankIsNamedAndNothingElse) {
  Random random(7);
  for (Server server : sound_servers()) {
    const auto bank = static_cast<int>(random.unit() * server.cpu_nodes());
    const double factor = 1.25 + 2 * random.unit();
    server.bandwidth = on_bank(bank, factor);
    EXPECT_EQ(kinds_of(health_of(server.run())), fmt::format("slow-bank {}", bank));
    server.latency = on_bank(bank, factor);
    EXPECT_EQ(kinds_of(health_of(server.run())), fmt::format("slow-bank {}", bank));
  }
}

TEST(Health, AFindingGivesItsEvidence) {
  const Health health = health_of(Server{.bandwidth = on_bank(1, 2), .scatter = 0}.run());
  EXPECT_EQ(health.findings.at(0).text,
            "Bank 1 (node 1) is slower than its twins: its read bandwidth is 50.0 GB/s against 100 "
            "GB/s on bank 0 (node 0).");
  EXPECT_THAT(health.findings.at(0).remedy, HasSubstr("DIMMs of node 1"));
}

TEST(Health, MostBanksMayBeSlow) {
  const Server server{.sockets = 4, .bandwidth = [](int, int to) { return to == 1 ? 1 : 1.5; }};
  EXPECT_EQ(kinds_of(health_of(server.run())), "slow-bank 0; slow-bank 2; slow-bank 3");
}

TEST(Health, StacksOfHbmAreTwinsButCxlDevicesAreNot) {
  EXPECT_EQ(kinds_of(health_of(Server{.tier = "HBM", .latency = on_bank(3, 1.5)}.run())),
            "slow-bank 3");
  EXPECT_EQ(kinds_of(health_of(Server{.tier = "CXL", .latency = on_bank(3, 1.5)}.run())), "");
}

TEST(Health, SlowCoresAreNotBlamedOnTheirBank) {
  const Server server{.latency = [](int from, int) { return from == 1 ? 1.4 : 1; }};
  EXPECT_EQ(kinds_of(health_of(server.run())), "slow-cluster");
}

TEST(Health, ANodeWithFewerCoresMayStreamLess) {
  const Server server{.bandwidth = [](int from, int) { return from == 1 ? 2 : 1; }};
  MappingRecord mapping = server.mapping();
  mapping.clusters[1].cpus.resize(16);
  mapping.machine.all_cores = 48;
  EXPECT_EQ(health_of(server.run_on(mapping)).outcome, Outcome::healthy);
}

TEST(Health, ASlowLinkIsNamedAmongSeveralCountsOfHops) {
  for (Server server : {Server{.sockets = 4}, Server{.sockets = 4, .hops = ring_hops},
                        Server{.sockets = 8, .hops = cube_hops}}) {
    server.bandwidth = between(2, 3, 1.5);
    const Health health = health_of(server.run());
    ASSERT_EQ(kinds_of(health), "slow-link");
    EXPECT_THAT(health.findings[0].text, HasSubstr("between sockets 2 and 3"));
  }
}

TEST(Health, TheOneLinkOfTwoSocketsIsHeldAgainstItsWayBackAndLocalMemory) {
  const auto one_way = [](int from, int to) { return from == 0 && to == 1 ? 1.5 : 1; };
  EXPECT_EQ(kinds_of(health_of(Server{.latency = one_way}.run())), "slow-link");
  EXPECT_EQ(kinds_of(health_of(Server{.bandwidth = between(0, 1, 5)}.run())), "slow-link");
  EXPECT_EQ(kinds_of(health_of(Server{.bandwidth = between(0, 1, 2)}.run())), "");
}

TEST(Health, AFlatMatrixIsAFindingOnlyAcrossSockets) {
  EXPECT_EQ(kinds_of(health_of(Server{.latency = between(0, 1, 0.6)}.run())), "flat-matrix");
  const Server one_socket{.sockets = 1, .nodes_per_socket = 2, .latency = between(0, 1, 0.91)};
  EXPECT_EQ(health_of(one_socket.run()).outcome, Outcome::healthy);
}

TEST(Health, OneNodeOnTwoSocketsIsInterleavedOrLacksMemory) {
  auto run = Server{.model = "AMD EPYC 7402", .sockets = 1}.run();
  MappingRecord& mapping = run.context.mapping;
  mapping.machine.all_sockets = 2;
  mapping.machine.nodes_per_socket = 0;
  mapping.banks[0].socket = -1;
  EXPECT_EQ(kinds_of(health_of(run)), "flat-matrix");
  EXPECT_EQ(health_of(run).mode, "NPS0");
  run.context.virtual_machine = true;
  EXPECT_EQ(kinds_of(health_of(run)), "");

  run.context.virtual_machine = false;
  mapping.banks[0].socket = 0;
  mapping.clusters.push_back({.id = 1, .socket = 1, .distances = {32}});
  ASSERT_EQ(kinds_of(health_of(run)), "uneven-channels");
  EXPECT_THAT(health_of(run).findings[0].text, HasSubstr("Socket 1 has no memory"));
}

TEST(Health, RemoteMemoryThatIsFasterThanLocalIsOneFinding) {
  const Server server{.latency = between(0, 1, 0.37 * 90 / 154), .scatter = 0};
  const Health health = health_of(server.run());
  ASSERT_EQ(kinds_of(health), "remote-faster");
  EXPECT_THAT(health.findings[0].text, HasSubstr("0.37 times local"));
}

TEST(Health, APartOfAMachineIsJudgedByLatencyAlone) {
  // Three sockets of a ring, of which one was granted cores that stream half as fast.
  Server server{.sockets = 4, .hops = ring_hops, .firmware_tells_hops = false};
  server.bandwidth = [](int from, int) { return from == 0 ? 2 : 1; };
  MappingRecord mapping = server.mapping();
  mapping.clusters.pop_back();
  auto run = server.run_on(mapping);
  run.context.memory = parse_memory_channels("64x4800");
  const Health health = health_of(run);
  EXPECT_EQ(health.outcome, Outcome::healthy) << kinds_of(health);
  EXPECT_THAT(join(health.notes), HasSubstr("Bandwidth is not judged"));
  EXPECT_EQ(health.find("peak_share"), nullptr);
  EXPECT_EQ(health.find("machine_bandwidth")->label, "read bandwidth, all cores used");
}

TEST(Health, BanksThatALayoutPutsOnOneNodeAreOneNode) {
  Server server;
  MappingRecord mapping = server.mapping();
  mapping.fidelity = Fidelity::shared_banks;
  for (const int node : {0, 1}) {
    mapping.banks.push_back(mapping.banks[node]);
    mapping.banks.back().id = node + 2;
    mapping.clusters.push_back(mapping.clusters[node]);
    mapping.clusters.back().id = node + 2;
    mapping.clusters.back().bank = node + 2;
  }
  for (ClusterRecord& cluster : mapping.clusters) {
    cluster.distances.push_back(cluster.distances[0]);
    cluster.distances.push_back(cluster.distances[1]);
  }
  EXPECT_EQ(health_of(server.run_on(mapping)).outcome, Outcome::healthy);
  server.latency = on_bank(1, 1.5);
  EXPECT_EQ(kinds_of(health_of(server.run_on(mapping))), "slow-bank 1,3");
}

TEST(Health, NoiseGivesNoFindingAndNoCleanBill) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    const Health health = health_of(Server{.sockets = 4, .scatter = 0.2}.run(seed));
    EXPECT_EQ(health.outcome, Outcome::cannot_tell) << seed << ": " << kinds_of(health);
  }
  const Health once = health_of(Server{.latency = on_bank(1, 2), .repetitions = 1}.run());
  EXPECT_EQ(once.outcome, Outcome::cannot_tell);
  EXPECT_THAT(once.notes.at(0), HasSubstr("too few repetitions"));
}

TEST(Health, AStraySampleIsNoNoiseButASlowStintIs) {
  const auto outcome_with_slow_rounds = [](int repetitions, int slow_rounds) {
    auto run = Server{.repetitions = repetitions}.run();
    for (Repetition& repetition : run.repetitions) {
      if (repetition.name == "cluster=1/bank=1" && repetition.round < slow_rounds)
        repetition.metrics[0].value *= 2;
    }
    return health_of(run).outcome;
  };
  EXPECT_EQ(outcome_with_slow_rounds(6, 1), Outcome::healthy);
  EXPECT_EQ(outcome_with_slow_rounds(9, 2), Outcome::healthy);
  EXPECT_EQ(outcome_with_slow_rounds(9, 3), Outcome::cannot_tell);
  EXPECT_EQ(outcome_with_slow_rounds(9, 6), Outcome::cannot_tell);
}

TEST(Health, AWarningThatCouldExplainASlowBankLeavesItOpen) {
  for (const Warning warning :
       {Warning::disturbed, Warning::throttled, Warning::small_pages, Warning::partly_cached}) {
    auto run = Server{.latency = on_bank(1, 1.3)}.run();
    warn_of(run, warning, "bank=1");
    const Health health = health_of(run);
    EXPECT_EQ(health.outcome, Outcome::cannot_tell) << kinds_of(health);
    EXPECT_THAT(health.notes.at(0), HasSubstr(kWarningNames(warning)));
  }
}

TEST(Health, ASlowBankThatCannotBeProvedIsNotBlamedOnALink) {
  auto run = Server{.latency = on_bank(1, 3)}.run();
  warn_of(run, Warning::disturbed, "cluster=1/bank=1");
  EXPECT_EQ(health_of(run).outcome, Outcome::cannot_tell) << kinds_of(health_of(run));
}

TEST(Health, OneNodeHasNothingToCheckUnlessItsDimmsAreKnown) {
  auto run = Server{.sockets = 1}.run();
  EXPECT_EQ(health_of(run).outcome, Outcome::unchecked);
  run.context.memory = parse_memory_channels("6xDDR4-2666");
  EXPECT_EQ(health_of(run).outcome, Outcome::healthy);
  run.context.memory = {};
  warn_of(run, Warning::disturbed, "");
  EXPECT_EQ(health_of(run).outcome, Outcome::cannot_tell);
}

TEST(Health, ThePeakIsHeldAgainstTheDimms) {
  const auto with_channels = [](const std::string& channels, int cores = 64) {
    auto run = Server{.scatter = 0}.run();
    run.context.memory = parse_memory_channels(channels);
    run.context.mapping.machine.all_cores = cores;
    return health_of(run);
  };
  EXPECT_NEAR(with_channels("12x2666").find("peak_share")->level.median, 200 / 255.936, 1e-9);
  EXPECT_EQ(with_channels("12x2666").outcome, Outcome::healthy);
  EXPECT_EQ(kinds_of(with_channels("16xDDR5-4800")), "low-peak");
  EXPECT_THAT(join(with_channels("16xDDR5-4800", 16).notes), HasSubstr("16 cores may be too few"));
  EXPECT_EQ(kinds_of(with_channels("16xDDR5-4800", 16)), "");
  EXPECT_EQ(with_channels("6x2666").outcome, Outcome::cannot_tell);
}

TEST(Health, UnevenlyFittedMemoryIsFound) {
  auto even = Server{}.run();
  for (const std::string channel : {"A", "B", "C", "D", "E", "F"}) {
    // The third socket of this board has no processor, and each channel has an empty second slot.
    const int socket = (channel[0] - 'A') / 2;
    const Bytes bytes = socket < 2 ? 64 * kGiB : 0;
    even.context.memory.slots.push_back({channel + "1", socket, channel, bytes, "DDR5", 4800});
    even.context.memory.slots.push_back({channel + "2", socket, channel});
  }
  even.context.memory.channels = 4;
  even.context.mapping.banks[0].bytes -= 3 * kGiB;
  EXPECT_EQ(health_of(even).outcome, Outcome::healthy);

  const auto finding_after = [&](const auto& change) {
    auto run = even;
    change(run.context);
    const Health health = health_of(run);
    EXPECT_THAT(kinds_of(health), testing::StartsWith("uneven-channels"));
    return health.findings.at(0).text;
  };
  EXPECT_THAT(finding_after([](Context& context) { context.memory.slots[2].bytes = 0; }),
              HasSubstr("nothing in 1 channel (B1)"));
  EXPECT_THAT(finding_after([](Context& context) { context.memory.slots[5].bytes = 64 * kGiB; }),
              HasSubstr("128 GiB in 1 channel (C1)"));
  EXPECT_THAT(finding_after([](Context& context) {
                std::erase_if(context.memory.slots,
                              [](const DimmRecord& slot) { return slot.channel == "D"; });
              }),
              HasSubstr("2 on socket 0, 1 on socket 1"));
  EXPECT_THAT(finding_after([](Context& context) { context.memory.slots[0].speed_mts = 4000; }),
              HasSubstr("4000 MT/s (A1)"));
  EXPECT_THAT(finding_after([](Context& context) { context.mapping.banks[1].bytes = 96 * kGiB; }),
              HasSubstr("bank 1 (node 1) has 96"));
}

TEST(Health, FiguresAreByClassOfDistance) {
  const Health health = health_of(Server{.nodes_per_socket = 2, .tier = "CXL", .scatter = 0}.run());
  std::map<std::string, double> figures;
  for (const MachineFigure& figure : health.figures) figures[figure.key] = figure.level.median;
  const std::map<std::string, double> expected{
      {"local_latency", 90},     {"same_socket_latency", 99}, {"remote_latency", 154},
      {"cxl_latency", 225},      {"node_bandwidth", 100},     {"same_socket_bandwidth", 100},
      {"remote_bandwidth", 50},  {"cxl_bandwidth", 30},       {"socket_bandwidth", 200},
      {"machine_bandwidth", 400}};
  EXPECT_EQ(figures, expected);
}

TEST(Health, CachesAndApplicationsSayNothingOfTheMemory) {
  auto cached = Server{.latency = between(0, 1, 0.6)}.run();
  for (BenchmarkInfo& benchmark : cached.benchmarks) {
    for (CaseInfo& info : benchmark.cases) info.cache_resident = true;
  }
  EXPECT_THAT(health_of(cached).figures, IsEmpty());
  EXPECT_EQ(health_of(cached).outcome, Outcome::unchecked);
  cached.context.options["size"] = "8MiB";
  EXPECT_THAT(health_of(cached).notes, testing::Contains(HasSubstr("without --size")));
  auto application = made_up_run(2);
  add_application(application);
  EXPECT_FALSE(judge_machine(summarise(application)));
}

TEST(Health, TheModeHasTheVendorsName) {
  const std::vector<std::tuple<std::string, int, std::string>> modes{
      {"AMD EPYC 9354P 32-Core Processor", 1, "NPS1"},
      {"AMD EPYC 7A53 64-Core Processor", 4, "NPS4"},
      {"AMD EPYC 7763 64-Core Processor", 8, "L3 cache as NUMA domain"},
      {"AMD EPYC 7401 24-Core Processor", 4, "4 nodes a socket"},
      {"INTEL(R) XEON(R) GOLD 6548Y+", 1, "SNC off"},
      {"Intel(R) Xeon(R) 6980P", 3, "SNC3"},
      {"Intel(R) Xeon(R) CPU E5-2683 v3 @ 2.00GHz", 2, "Cluster-on-Die"},
      {"Kunpeng 920", 2, "2 nodes a socket"}};
  for (const auto& [model, nodes, name] : modes) {
    auto run = Server{model, 2, nodes, "CXL", 2.5, ring_hops}.run();
    EXPECT_EQ(health_of(run).mode, name);
    run.context.mapping.machine.nodes_per_socket = 0;
    EXPECT_EQ(health_of(run).mode, name) << "in a run folder that does not state it";
  }
}

TEST(Modes, EachIsCreditedOnlyWithWhatItWins) {
  const auto all = [](double factor) { return [=](int, int) { return factor; }; };
  const Summary whole =
      summarise(Server{.model = "EPYC", .latency = all(1.05), .bandwidth = all(0.25)}.run());
  const Summary split = summarise(Server{.model = "EPYC", .nodes_per_socket = 4}.run());
  const std::vector<std::string> paragraphs = what_each_mode_suits(whole, split);
  EXPECT_THAT(paragraphs,
              ElementsAre(AllOf(HasSubstr("NPS4 is better for programs that keep"),
                                HasSubstr("local latency"), Not(HasSubstr("under load"))),
                          AllOf(HasSubstr("NPS1 is better for programs whose threads share"),
                                HasSubstr("bandwidth of data on one node"))));
  EXPECT_EQ(what_each_mode_suits(split, whole), paragraphs);
  EXPECT_THAT(what_each_mode_suits(whole, whole), IsEmpty());
  EXPECT_THAT(what_each_mode_suits(summarise(Server{.model = "Xeon"}.run()), split), IsEmpty());
  EXPECT_THAT(
      what_each_mode_suits(summarise(Server{.model = "EPYC"}.run()),
                           summarise(Server{"EPYC", 2, 4, "", 1, ring_hops, true, all(1.1)}.run()))
          .at(0),
      Not(HasSubstr("local latency")));
}

}  // namespace
}  // namespace numagauge
