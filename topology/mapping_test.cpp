#include <set>

#include "topology/describe.hpp"
#include "topology/hwloc_view.hpp"
#include "topology/patterns.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

TEST(Mapping, StealOrderFollowsTheMesh) {
  const Mapping srp = on_synthetic("16-srp");
  EXPECT_EQ(srp.fidelity(), Fidelity::exact);
  EXPECT_THAT(srp.steal_order(0), ElementsAre(2, 1, 3));
  EXPECT_THAT(srp.steal_order(3), ElementsAre(1, 2, 0));
}

TEST(Mapping, TiesRotateFromTheClustersOwnId) {
  EXPECT_THAT(on_synthetic("auto").steal_order(2), ElementsAre(3, 0, 1));
}

TEST(Mapping, TwoSocketsTakeTheNearestClustersTogether) {
  const Mapping mapping = on_synthetic("16-srp", "pack:2 [numa] core:8 pu:2");
  EXPECT_EQ(mapping.fidelity(), Fidelity::shared_banks);
  for (int cluster = 0; cluster < 4; ++cluster)
    EXPECT_EQ(mapping.node_of_cluster(cluster), cluster % 2);
  EXPECT_EQ(mapping.machine().count_cores(cpus_of(mapping.seat_all())), 16);
}

TEST(Mapping, ThreadsSpreadThenUseSiblingsThenShare) {
  const Mapping mapping = on_synthetic("auto", "pack:2 [numa] core:2 pu:2");
  EXPECT_THAT(cpus_of(mapping.seat(2)), ElementsAre(0, 4));
  EXPECT_THAT(cpus_of(mapping.seat(2, Binding::close)), ElementsAre(0, 2));
  EXPECT_THAT(cpus_of(mapping.seat(6)), ElementsAre(0, 2, 1, 4, 6, 5));
  EXPECT_EQ(mapping.fidelity(mapping.seat(8)), Fidelity::exact);
  EXPECT_EQ(mapping.fidelity(mapping.seat(9)), Fidelity::oversubscribed);
}

TEST(Mapping, TwoThousandCpus) {
  const Machine machine = Machine::synthetic("pack:64 [numa] core:16 pu:2");
  EXPECT_EQ(mapped("auto", machine).layout().cores(), 1024);
  EXPECT_EQ(mapped("tsar", machine).fidelity(), Fidelity::exact);
}

TEST(Mapping, APinnedLayoutRefusesASmallerMachine) {
  const Layout pinned = Layout::parse(on_synthetic("16-srp").layout().to_toml(), "pinned.toml");
  EXPECT_THAT(refusal_of([&] { Mapping(pinned, Machine::synthetic("pack:4 [numa] core:2 pu:1")); }),
              HasSubstr("pinned to CPU 8"));
  EXPECT_THAT(refusal_of([&] { Mapping(pinned, Machine::synthetic("pack:2 [numa] core:8 pu:1")); }),
              HasSubstr("pinned to node 2"));
}

TEST(Patterns, AreTheThesisOwnAndCarryOverToOtherLayouts) {
  EXPECT_THAT(pattern_banks(on_synthetic("16-srp"), Pattern::vertical_swap),
              ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(pattern_banks(on_synthetic("16-srp"), Pattern::opposite), ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(pattern_banks(on_synthetic("auto"), Pattern::opposite), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(pattern_banks(on_synthetic("l3", "pack:2 [numa] l3:2(size=8MB) core:2 pu:1"),
                            Pattern::opposite),
              ElementsAre(1, 1, 0, 0));
  EXPECT_TRUE(pattern_banks(on_synthetic("auto", "core:4 pu:1"), Pattern::opposite).empty());
  const std::vector<int> tsar = pattern_banks(on_synthetic("tsar"), Pattern::vertical_swap);
  EXPECT_EQ(std::set<int>(tsar.begin(), tsar.end()).size(), 64);
  for (int id = 0; id < 64; ++id)
    EXPECT_EQ(std::abs(id / 8 - tsar[id] / 8) + std::abs(id % 8 - tsar[id] % 8), 1);
}

TEST(LayoutFile, FaultsNameLineAndKey) {
  const auto fault = [](const std::string& text) {
    return refusal_of([&] { Layout::parse(text, "my.toml"); });
  };
  const std::string bank = "[[banks]]\nposition = [0, 0]\n";
  EXPECT_THAT(
      fault("name = 'x'\nchanels = 2\n"),
      HasSubstr("my.toml, line 2, key 'chanels': unknown key 'chanels'; did you mean 'channels'"));
  EXPECT_THAT(fault(bank + "[[clusters]]\nbank = 1\ncores = [[0, 0]]"),
              HasSubstr("line 4, key 'clusters[0].bank'"));
  EXPECT_THAT(fault(bank + "[[clusters]]\nbank = 0\ncores = []"),
              HasSubstr("line 5, key 'clusters[0].cores'"));
  EXPECT_THAT(fault(bank + "[[clusters]]\nbank = 0\ncores = [[0, 0]]\ncpus = [0]"),
              HasSubstr("pin all or nothing"));
  EXPECT_THAT(fault("[grid]\nrows = 1000\ncolumns = 1000\ncores_per_cluster = 1"),
              HasSubstr("line 2, key 'grid.rows'"));
  EXPECT_THAT(fault("format = 2"), HasSubstr("use a newer one"));
  EXPECT_THAT(fault("a = 1\nname = \n"), HasSubstr("line 2"));
}

TEST(LayoutFile, ReadsTheSameHoweverItWasSaved) {
  const std::string plain = "[grid]\r\nrows = 2\r\ncolumns = 3\r\ncores_per_cluster = 2\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16 += {letter, '\0'};
  const ScratchFolder folder;
  for (const std::string& text : {plain, "\xef\xbb\xbf" + plain, utf16}) {
    EXPECT_EQ(on_synthetic(folder.put("layout.toml", text)).layout().cores(), 12);
  }
}

void expect_sensible(const Mapping& mapping) {
  const Machine& machine = mapping.machine();
  for (int id = 0; id < mapping.clusters(); ++id) {
    for (const int cpu : mapping.cluster(id).cpus)
      EXPECT_EQ(machine.domain_of(cpu).nearest, mapping.node_of_cluster(id));
    // The files that give no sizes have no distances either, or only one node.
    if (machine.distances_known && machine.nodes.size() > 1) {
      EXPECT_GT(machine.node(mapping.node_of_cluster(id)).size, 0);
    }
  }
  const Mapping again(Layout::parse(mapping.layout().to_toml(), "pinned"), machine);
  EXPECT_EQ(draw_mapping(again), draw_mapping(mapping));
}

constexpr bool kReadsFormatOne = HWLOC_API_VERSION < 0x00030000;

TEST(Corpus, EveryMachineMapsUnderEveryLayout) {
  auto rows = corpus_index("topologies");
  if (rows.empty()) GTEST_SKIP() << "no corpus";
  for (auto& row : rows) {
    SCOPED_TRACE(row["file"]);
    if (!kReadsFormatOne && row["file"].ends_with("-v1.xml")) {
      EXPECT_THAT(refusal_of([&] { Machine::from_xml(row["path"]); }), HasSubstr("convert it"));
      continue;
    }
    const Machine machine = Machine::from_xml(row["path"]);
    EXPECT_EQ(std::to_string(machine.cpus.size()), row["pus"]);
    EXPECT_EQ(std::to_string(mapped("auto", machine).layout().cores()), row["cores"]);
    for (const std::string& layout : Layout::built_in_names())
      expect_sensible(mapped(layout, machine));
    const auto roomy = std::count_if(
        machine.domains.begin(), machine.domains.end(),
        [&](const Domain& d) { return d.has_memory() && machine.count_cores(d.cpus) >= 4; });
    EXPECT_EQ(mapped("16-srp", machine).fidelity() == Fidelity::exact, roomy >= 4);
  }
  for (auto& row : corpus_index("topologies/refused")) {
    const std::string refusal = refusal_of([&] { Machine::from_xml(row["path"]); });
    // The later versions of hwloc 2 read format 3 as well.
    const bool is_format_three = read_input(row["path"]).find("version=\"3") != std::string::npos;
    if (is_format_three && refusal.empty()) continue;
    EXPECT_THAT(refusal, HasSubstr("lstopo")) << row["file"];
  }
}

TEST(Corpus, OddMachines) {
  std::map<std::string, std::string> paths;
  for (auto& row : corpus_index("topologies")) paths[row["file"]] = row["path"];
  if (paths.empty()) GTEST_SKIP() << "no corpus";
  const auto map = [&](const std::string& layout, const std::string& file) {
    return mapped(layout, Machine::from_xml(paths.at(file + ".xml")));
  };

  const Mapping laptop = map("16-srp", "core-i7-1370p-hybrid");
  EXPECT_EQ(laptop.fidelity(), Fidelity::oversubscribed);
  EXPECT_THAT(laptop.cluster(0).cpus, ElementsAre(0, 2, 4, 6));  // whole, fast cores first

  if (kReadsFormatOne) {
    const Mapping knl = map("auto", "knl-7250-snc4-flat-v1");
    EXPECT_THAT(knl.near_nodes(), ElementsAre(0, 1, 2, 3));
    EXPECT_EQ(knl.machine().node(knl.node_of_bank(7)).kind, "HBM");

    EXPECT_THAT(map("auto", "power9-2s-gpu-nodes-v1").near_nodes(), ElementsAre(0, 8));
  }
  EXPECT_EQ(map("auto", "epyc-7402-2s-memoryless-node").node_of_cluster(1), 0);
  EXPECT_EQ(map("l3", "epyc-7401-2s-8n").clusters(), 16);

  // The mesh's nearest pairs share a socket.
  const Mapping turin = map("16-srp", "epyc-9555-2s-nps4");
  EXPECT_LT(turin.host_distance(0, 2), turin.host_distance(0, 3));
  EXPECT_LT(turin.host_distance(1, 3), turin.host_distance(1, 2));
}

}  // namespace
}  // namespace numagauge
