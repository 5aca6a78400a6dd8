// Odd machines, which the tests write as hwloc's XML, so that they need no corpus.
#include <fmt/ranges.h>

#include <algorithm>

#include "topology/affinity.hpp"
#include "topology/describe.hpp"
#include "topology/hwloc_view.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

struct MadeUpNode {
  int id = 0;
  Bytes size = 16 * kGiB;
  std::string subtype;
  Bytes side_cache = 0;
};

struct MadeUpSocket {
  std::vector<std::vector<int>> cores;  // each with its CPUs
  std::vector<MadeUpNode> nodes;
};

struct MadeUpKind {
  std::vector<int> cpus;
  std::map<std::string, std::string> info;
};

struct MadeUpMachine {
  std::vector<MadeUpSocket> sockets;
  std::vector<int> distances;  // a row for each node, in the order in which the sockets list them
  std::vector<MadeUpKind> kinds;
};

// hwloc writes a set as words of 32 bits, the highest first.
std::string mask_text(const std::vector<int>& ids) {
  constexpr int kWordBits = 32;
  std::vector<std::uint32_t> words(1);
  for (const int id : ids) {
    words.resize(std::max<std::size_t>(words.size(), id / kWordBits + 1));
    words[id / kWordBits] |= 1U << (id % kWordBits);
  }
  return fmt::format("{:#010x}", fmt::join(words.rbegin(), words.rend(), ","));
}

std::string xml_object(const std::string& attributes, const std::vector<int>& cpus,
                       const std::vector<int>& nodes, const std::string& children = "") {
  return fmt::format(
      R"(<object {0} cpuset="{1}" complete_cpuset="{1}" nodeset="{2}" complete_nodeset="{2}">)"
      "\n{3}</object>\n",
      attributes, mask_text(cpus), mask_text(nodes), children);
}

std::string xml_node(const MadeUpNode& node, const std::vector<int>& cpus) {
  std::string attributes =
      fmt::format(R"(type="NUMANode" os_index="{}" local_memory="{}")", node.id, node.size);
  if (!node.subtype.empty()) attributes += fmt::format(R"( subtype="{}")", node.subtype);
  std::string xml = xml_object(attributes, cpus, {node.id});
  if (node.side_cache == 0) return xml;
  const std::string cache =
      fmt::format(R"(type="MemCache" depth="1" cache_size="{}")", node.side_cache);
  return xml_object(cache, cpus, {node.id}, xml);
}

std::vector<int> cpus_in_socket(const MadeUpSocket& socket) {
  std::vector<int> cpus;
  for (const auto& core : socket.cores) cpus.insert(cpus.end(), core.begin(), core.end());
  return cpus;
}

// Each socket has an L3 cache of 32 MiB.
std::string xml_socket(const MadeUpSocket& socket) {
  const std::vector<int> cpus = cpus_in_socket(socket);
  std::vector<int> nodes;
  std::string memory;
  for (const MadeUpNode& node : socket.nodes) {
    nodes.push_back(node.id);
    memory += xml_node(node, cpus);
  }
  std::string cores;
  for (const std::vector<int>& core : socket.cores) {
    std::string threads;
    for (const int cpu : core) {
      threads += xml_object(fmt::format(R"(type="PU" os_index="{}")", cpu), {cpu}, nodes);
    }
    cores += xml_object(R"(type="Core")", core, nodes, threads);
  }
  const std::string cache =
      xml_object(R"(type="L3Cache" depth="3" cache_size="33554432")", cpus, nodes, cores);
  return xml_object(R"(type="Package")", cpus, nodes, memory + cache);
}

std::string xml_numbers(const std::string& tag, const std::vector<int>& numbers) {
  const std::string text = fmt::format("{} ", fmt::join(numbers, " "));
  return fmt::format(R"(<{0} length="{1}">{2}</{0}>)", tag, text.size(), text);
}

std::string xml_kind(const MadeUpKind& kind) {
  std::string infos;
  for (const auto& [name, value] : kind.info) {
    infos += fmt::format(R"(<info name="{}" value="{}"/>)", name, value);
  }
  return fmt::format(R"(<cpukind cpuset="{}">{}</cpukind>)", mask_text(kind.cpus), infos);
}

Machine read_made_up(const MadeUpMachine& machine) {
  std::vector<int> cpus;
  std::vector<int> nodes;
  std::string sockets;
  for (const MadeUpSocket& socket : machine.sockets) {
    for (const int cpu : cpus_in_socket(socket)) cpus.push_back(cpu);
    for (const MadeUpNode& node : socket.nodes) nodes.push_back(node.id);
    sockets += xml_socket(socket);
  }
  std::string xml = "<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n";
  xml += xml_object(R"(type="Machine")", cpus, nodes, sockets);
  if (!machine.distances.empty()) {
    xml += fmt::format(
        R"(<distances2 type="NUMANode" nbobjs="{}" kind="5" indexing="os">{}{}</distances2>)",
        nodes.size(), xml_numbers("indexes", nodes), xml_numbers("u64values", machine.distances));
  }
  for (const MadeUpKind& kind : machine.kinds) xml += xml_kind(kind);
  const ScratchFolder folder;
  const Machine result = Machine::from_xml(folder.put("machine.xml", xml + "</topology>\n"));

  // Whatever is odd about it, every built-in layout must map onto it and survive being pinned.
  for (const std::string& name : Layout::built_in_names()) {
    const Mapping mapping = mapped(name, result);
    const Mapping pinned(Layout::parse(mapping.layout().to_toml(), "pinned"), result);
    EXPECT_EQ(mapping_json(pinned), mapping_json(mapping)) << name;
  }
  return result;
}

std::string topo_text(const Machine& machine) { return draw_mapping(mapped("auto", machine)); }
std::string topo_json(const Machine& machine) { return mapping_json(mapped("auto", machine)); }

TEST(OddMachines, SparseIdsAndAsymmetricDistances) {
  const Machine machine =
      read_made_up({.sockets = {{{{8}, {9}}, {{0}}}, {{{1100}, {1101}}, {{250}}}},
                    .distances = {10, 21, 32, 10}});
  const Mapping mapping = mapped("auto", machine);
  EXPECT_THAT(mapping.near_nodes(), ElementsAre(0, 250));
  EXPECT_THAT(mapping.cluster(1).cpus, ElementsAre(1100, 1101));
  EXPECT_EQ(mapping.host_distance(0, 1), 21);
  EXPECT_EQ(mapping.host_distance(1, 0), 32);
  EXPECT_THAT(refusal_of<Error>([&] { machine.cpu(0); }), HasSubstr("CPU 0"));
}

TEST(OddMachines, ANodeWithoutMemoryUsesTheClosest) {
  const Machine machine =
      read_made_up({.sockets = {{{{0}}, {{0}}}, {{{1}}, {{.id = 1, .size = 0}}}, {{{2}}, {{2}}}},
                    .distances = {10, 30, 20, 30, 10, 16, 20, 16, 10}});
  EXPECT_THAT(machine.node_ids(), ElementsAre(0, 2));
  EXPECT_THAT(machine.touch_nodes(1), ElementsAre(2));
  EXPECT_EQ(mapped("auto", machine).node_of_cluster(1), 2);
  EXPECT_EQ(mapped("auto", machine).fidelity(), Fidelity::shared_banks);
}

TEST(OddMachines, NodesWithoutCpusAreNoClustersNearest) {
  const MadeUpNode fast{.id = 0, .subtype = "HBM"};
  const MadeUpNode expansion{.id = 5, .subtype = "CXL-DRAM"};
  const Machine machine = read_made_up({{{{{0}, {1}}, {fast, {1}, expansion}}}});
  EXPECT_THAT(mapped("auto", machine).near_nodes(), ElementsAre(1));
  EXPECT_EQ(mapped("auto", machine).banks(), 3);
  EXPECT_EQ(machine.node(0).kind, "HBM");
  EXPECT_EQ(machine.node(5).kind, "CXL");
}

TEST(OddMachines, OfflineCpusLeaveUnevenCores) {
  const Machine machine = read_made_up({{{{{1}, {2, 6}}, {{0}}}, {{{7}}, {{1}}}}});
  const Mapping mapping = mapped("auto", machine);
  EXPECT_EQ(machine.cores(), 3);
  EXPECT_THAT(cpus_of(mapping.seat_order(Binding::spread)), ElementsAre(1, 7, 2, 6));
}

TEST(OddMachines, MissingDistancesAreAssumedAndCalledSo) {
  const Machine machine = read_made_up({{{{{0}}, {{0}}}, {{{1}}, {{1}}}}});
  EXPECT_FALSE(machine.distances_known);
  EXPECT_EQ(mapped("auto", machine).host_distance(0, 1), 20);
  EXPECT_THAT(topo_text(machine), HasSubstr("assumed, as the firmware gives none"));
}

TEST(OddMachines, MemorySideCachesAreNamed) {
  const MadeUpNode cached{.id = 0, .size = 256 * kGiB, .side_cache = 64 * kGiB};
  const Machine machine = read_made_up({{{{{0}}, {cached}}, {{{1}}, {{1}}}}});
  EXPECT_EQ(machine.node(0).side_cache, 64 * kGiB);
  EXPECT_EQ(machine.node(0).package, 0);
  EXPECT_EQ(machine.node(1).side_cache, 0);
  EXPECT_THAT(topo_text(machine), HasSubstr("64 GiB in front of node 0"));
  EXPECT_THAT(topo_json(machine), HasSubstr(R"("side_cache_bytes":68719476736)"));
  const ScratchFolder folder;
  EXPECT_EQ(Machine::from_xml(folder.put("again.xml", machine.xml)).node(0).side_cache, 64 * kGiB);
}

class CoreKinds : public testing::Test {
 protected:
  void SetUp() override {
    if (HWLOC_API_VERSION < 0x00020400) GTEST_SKIP() << "this host's hwloc knows no kinds of core";
  }

  // CPUs 0 and 1 are of the first kind, and 2 and 3 of the second.
  static Machine with(const std::map<std::string, std::string>& first,
                      const std::map<std::string, std::string>& second) {
    return read_made_up(
        {.sockets = {{{{0}, {1}, {2}, {3}}, {{0}}}}, .kinds = {{{0, 1}, first}, {{2, 3}, second}}});
  }
};

TEST_F(CoreKinds, AHybridsAreNamedAndItsFastCoresComeFirst) {
  const Machine machine = with({{"CoreType", "IntelAtom"}, {"FrequencyMaxMHz", "4400"}},
                               {{"CoreType", "IntelCore"}, {"FrequencyMaxMHz", "4800"}});
  EXPECT_TRUE(machine.mixes_core_kinds({1, 2}));
  EXPECT_FALSE(machine.mixes_core_kinds({2, 3}));
  EXPECT_THAT(mapped("auto", machine).cluster(0).cpus, ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(topo_text(machine),
              HasSubstr("CPUs 2-3: 2 cores, IntelCore, up to 4800 MHz\n  CPUs 0-1: 2 cores"));
  EXPECT_THAT(topo_json(machine),
              HasSubstr(R"("core_kinds":[{"cores":2,"cpus":[2,3],"type":"IntelCore","max_mhz")"));
}

TEST_F(CoreKinds, OnlyALargeDifferenceInSpeedMakesAHybrid) {
  const auto kinds_of = [](const std::string& measure, const char* first, const char* second) {
    return with({{measure, first}}, {{measure, second}}).core_kinds.size();
  };
  EXPECT_EQ(kinds_of("FrequencyMaxMHz", "4600", "4800"), 1);
  EXPECT_EQ(kinds_of("FrequencyMaxMHz", "3500", "4900"), 2);
  EXPECT_EQ(kinds_of("LinuxCapacity", "1024", "446"), 2);
}

TEST(LastCache, IsAssumedWhereManyCoresShowOnlyPrivateOnes) {
  const Machine machine = Machine::synthetic("pack:2 [numa] l2:80(size=1048576) core:1 pu:1");
  EXPECT_FALSE(machine.last_cache_known);
  EXPECT_EQ(machine.cache_reach({0}), 33 * kMiB);
  EXPECT_EQ(machine.cache_reach({0, 80}), 66 * kMiB);
  EXPECT_THAT(topo_text(machine), HasSubstr("reports no last-level cache"));
  EXPECT_THAT(topo_json(machine), HasSubstr(R"("last_cache_unreported":true)"));
  EXPECT_FALSE(Machine::synthetic("pack:1 core:2 pu:1").last_cache_known);
}

TEST(LastCache, IsKnownOnOrdinaryAndOnOldProcessors) {
  for (const char* description :
       {"pack:1 l3:1 l2:8 core:1 pu:2", "pack:1 l2:32 core:2 pu:4", "pack:8 l2:2 core:1 pu:1"}) {
    const Machine machine = Machine::synthetic(description);
    EXPECT_TRUE(machine.last_cache_known) << description;
    EXPECT_THAT(topo_text(machine), testing::Not(HasSubstr("last-level"))) << description;
    EXPECT_EQ(machine.core_kinds.size(), 1) << description;
  }
}

TEST(Machine, TheHostHasTheGrantedCpusAndIsSavedInFormatTwo) {
  const Machine host = Machine::host();
  EXPECT_THAT(host.cpu_ids(), testing::UnorderedElementsAreArray(granted_cpus()));
  EXPECT_THAT(host.xml, HasSubstr(R"(<topology version="2.0">)"));
  const ScratchFolder folder;
  EXPECT_EQ(Machine::from_xml(folder.put("host.xml", host.xml)).all_cores, host.all_cores);
}

TEST(Machine, SocketsAreNumberedByTheirFirstCpu) {
  const Machine machine = Machine::synthetic("group:2 pack:2 [numa] pu:1(indexes=0,2,1,3)");
  for (int cpu = 0; cpu < 4; ++cpu) {
    EXPECT_EQ(machine.cpu(cpu).package, cpu);
    EXPECT_EQ(machine.node(machine.domain_of(cpu).nearest).package, cpu);
  }
}

}  // namespace
}  // namespace numagauge
