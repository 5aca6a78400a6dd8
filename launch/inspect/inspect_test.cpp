#include <filesystem>

#include "base/testing.hpp"
#include "launch/inspect/text.hpp"

namespace numagauge::inspection {
namespace {

using testing::IsEmpty;

// Four nodes with sparse ids and two CPUs each.
Snapshot idle_host() {
  Snapshot snapshot;
  for (int cpu = 0; cpu < 8; ++cpu) {
    snapshot.host.node_of_cpu[cpu] = cpu / 2 * 8;
    snapshot.host.memory[cpu / 2 * 8] = {64 * kGiB, 32 * kGiB};
    snapshot.idle_cpus.insert(cpu);
  }
  return snapshot;
}

void add_process(Snapshot& snapshot, const std::vector<std::vector<int>>& masks,
                 const BytesByNode& memory, MemoryKind kind = MemoryKind::anonymous) {
  ProcessState process{.id = 100 + static_cast<int>(snapshot.processes.size()),
                       .granted_cpus = parse_id_list("0-7")};
  for (const std::vector<int>& mask : masks) {
    const int cpu = mask[process.threads.size() % mask.size()];
    process.threads.push_back({.cpus = mask, .cpu = cpu, .is_busy = true});
    snapshot.idle_cpus.erase(cpu);
  }
  process.areas.push_back({.name = "/a b", .kind = kind, .policy = "default", .bytes = memory});
  snapshot.processes.push_back(process);
}

std::vector<std::string> kinds_found(const Snapshot& snapshot, std::size_t process = 0) {
  std::vector<std::string> kinds;
  for (const Finding& finding : findings_of(snapshot.processes.at(process), snapshot))
    kinds.push_back(finding.kind);
  return kinds;
}

std::vector<std::string> kinds_for(const std::vector<std::vector<int>>& masks,
                                   const BytesByNode& memory,
                                   MemoryKind kind = MemoryKind::anonymous) {
  Snapshot snapshot = idle_host();
  add_process(snapshot, masks, memory, kind);
  return kinds_found(snapshot);
}

TEST(Inspect, JudgesThreadsAndMemoryTogether) {
  EXPECT_THAT(kinds_for({{0}, {2}}, {{0, kGiB}, {8, kGiB}}), IsEmpty());
  EXPECT_THAT(kinds_for({{0, 1}, {0, 1}}, {{0, kGiB}}), IsEmpty());
  EXPECT_THAT(kinds_for({{0}, {2}}, {{0, kMiB}}), IsEmpty());
  EXPECT_THAT(kinds_for({{0}, {2}}, {{0, kGiB}}), ElementsAre("memory-on-one-node"));
  EXPECT_THAT(kinds_for({{2}, {3}}, {{0, kGiB}}), ElementsAre("remote-memory"));
  EXPECT_THAT(kinds_for({{2}}, {{0, kGiB}}, MemoryKind::file), ElementsAre("file-on-wrong-node"));
  EXPECT_THAT(kinds_for({{0, 2}}, {{0, kGiB}}), ElementsAre("not-pinned"));
  EXPECT_THAT(kinds_for({{0}, {1}, {0, 1}}, {{0, kGiB}}), ElementsAre("shared-cpu"));
}

TEST(Inspect, BlamesOnlyTheRanksThatShare) {
  Snapshot snapshot = idle_host();
  for (const int cpu : {0, 0, 1}) add_process(snapshot, {{cpu}}, {{0, kGiB}});
  EXPECT_EQ(findings_of(snapshot.processes[1], snapshot).at(0).text,
            "2 busy threads of processes 100-101 share CPU 0, while CPUs 2-7 are idle.");
  EXPECT_THAT(kinds_found(snapshot, 2), IsEmpty());
  // Idle CPUs outside its cpuset are another job's.
  snapshot.processes[0].granted_cpus = {0, 1};
  EXPECT_THAT(kinds_found(snapshot, 0), IsEmpty());
}

TEST(Inspect, TakesANodeWithoutMemoryForItsNearest) {
  Snapshot snapshot = idle_host();
  snapshot.host.home_of_node[8] = 0;
  add_process(snapshot, {{2}, {0, 3}}, {{0, kGiB}});
  EXPECT_THAT(kinds_found(snapshot), IsEmpty());
}

TEST(Inspect, MindsOnlyTheFullNodesThatTheProcessUses) {
  Snapshot snapshot = idle_host();
  add_process(snapshot, {{0}}, {{0, kGiB}});
  snapshot.host.memory[8].available = kGiB;
  EXPECT_THAT(kinds_found(snapshot), IsEmpty());
  snapshot.host.memory[0].available = kGiB;
  EXPECT_THAT(kinds_found(snapshot), ElementsAre("node-nearly-full"));
}

TEST(Inspect, GroupsManyThreadsAndDisarmsTheirNames) {
  Snapshot snapshot = idle_host();
  add_process(snapshot, std::vector<std::vector<int>>(2000, {0, 1}), {{0, kGiB}});
  snapshot.processes[0].threads[0].name = "\x1b[2J";
  EXPECT_THAT(process_text(snapshot.processes[0], snapshot), HasSubstr("2000 threads  ?[2J, ..."));
}

TEST(Inspect, ReadsAThreadWithBracketsInItsName) {
  const auto stat = parse_thread_stat(
      "7 (a) S (b) R 1 7 7 0 -1 0 0 0 0 0 30 12 0 0 20 0 1 0 5 6 7 8 0 0 0 0 0 0 0 0 0 0 0 0 17 "
      "1500 0");
  EXPECT_EQ(stat->name, "a) S (b");
  EXPECT_EQ(stat->state, 'R');
  EXPECT_EQ(stat->ticks, 42);
  EXPECT_EQ(stat->cpu, 1500);
  EXPECT_FALSE(parse_thread_stat(""));
}

TEST(Inspect, TellsTheKindsOfMemoryApart) {
  const std::vector<Area> areas = parse_areas(
      "1000 prefer (many):0,250 anon=900 dirty=900 N0=300 N250=600 kernelpagesize_kB=64\n"
      "2000 weighted interleave:0-1 file=/d/N1\\040x anon=200 mapped=800 N0=800 "
      "kernelpagesize_kB=4\n"
      "3000 bind=static:1 file=/anon_hugepage\\040(deleted) huge anon=1 N1=1 "
      "kernelpagesize_kB=1048576\n"
      "4000 default file=/scratch/x mapped=100 N1=100 kernelpagesize_kB=4\n"
      "5000 default file=/SYSV0\\040(deleted) N1=50 kernelpagesize_kB=4\n"
      "6000 default",
      "1000-2000 rw-p 00000000 00:00 0\n"
      "2000-3000 rw-p 00000000 103:02 77      /d/N1 x\n"
      "4000-5000 rw-s 00000000 00:1a 5    /scratch/x\n"
      "5000-6000 rw-s 00000000 00:01 6    /SYSV0 (deleted)",
      "30 25 0:26 / /scratch rw - tmpfs tmpfs rw");
  std::vector<std::string> lines;
  for (const Area& area : areas) {
    lines.push_back(fmt::format("{}|{}|{}|{}", area.name, kMemoryKindNames(area.kind), area.policy,
                                total_of(area.bytes) / kKiB));
  }
  EXPECT_THAT(lines,
              ElementsAre("|hugetlb|bind=static:1|1048576", "|anonymous|prefer (many):0,250|57600",
                          "/d/N1 x|file|weighted interleave:0-1|2400",
                          "/d/N1 x|anonymous|weighted interleave:0-1|800",
                          "/scratch/x|shared|default|400", "/SYSV0 (deleted)|shared|default|200"));
  EXPECT_EQ(areas[1].bytes.at(250), 600 * 64 * kKiB);
}

TEST(Inspect, FindsTheNodesOfOpenDevices) {
  namespace fs = std::filesystem;
  const ScratchFolder root;
  const std::map<std::string, std::string> files{
      {"proc/driver/nvidia/gpus/0000:17:00.0/information", "Model: X\nDevice Minor: \t 0\n"},
      {"proc/driver/nvidia/gpus/0000:b1:00.0/information", "Model: X\nDevice Minor: \t 1\n"},
      {"sys/bus/pci/devices/0000:17:00.0/numa_node", "0"},
      {"sys/bus/pci/devices/0000:b1:00.0/numa_node", "3"},
      {"sys/class/drm/renderD128/device/numa_node", "-1"},
      {"sys/class/infiniband_verbs/uverbs2/ibdev", "mlx5_2"},
      {"sys/class/infiniband_verbs/uverbs2/device/numa_node", "2"},
      {"sys/class/net/bond0/lower_eth1", ""},
      {"sys/class/net/eth0/device/numa_node", "0"},
      {"sys/class/net/eth1/device/numa_node", "1"},
      {"7/fd/0", ""},
      {"7/net/tcp",
       "0: 0200000A:1538 0300000A:D2F0 01 0:0 00:0 0  1000   0 555 1\n"
       "1: 0400000A:1538 0300000A:D2F0 01 0:0 00:0 0  1000   0 556 1"}};
  for (const auto& [path, content] : files) {
    fs::create_directories(fs::path(root / path).parent_path());
    root.put(path, content);
  }
  for (const std::string target : {"/dev/nvidia1", "/dev/nvidiactl", "/dev/dri/renderD128",
                                   "/dev/infiniband/uverbs2", "socket:[555]"})
    fs::create_symlink(target, root / ("7/fd/" + file_name(target)));
  EXPECT_THAT(open_devices(root / "7", {{"0200000A", "bond0"}, {"0400000A", "eth0"}}, root / ""),
              ElementsAre(OpenDevice{"gpu", "nvidia1", 3}, OpenDevice{"gpu", "renderD128"},
                          OpenDevice{"nic", "eth1", 1}, OpenDevice{"nic", "mlx5_2", 2}));
}

}  // namespace
}  // namespace numagauge::inspection
