#include "base/cgroup.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

std::vector<std::string> folders_of(const std::vector<Cgroup>& groups) {
  std::vector<std::string> folders;
  for (const Cgroup& group : groups) folders.push_back(group.folder);
  return folders;
}

TEST(Cgroup, WalksFromTheOwnGroupToTheRoot) {
  const std::string mounts =
      "24 1 0:22 / /sys rw - sysfs sysfs rw\n"
      "30 24 0:26 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw,nsdelegate";
  EXPECT_THAT(folders_of(find_cgroups("cpu", "0::/job:7/step", mounts)),
              ElementsAre("/sys/fs/cgroup/job:7/step", "/sys/fs/cgroup/job:7", "/sys/fs/cgroup"));
  EXPECT_THAT(folders_of(find_cgroups("cpu", "0::/", mounts)), ElementsAre("/sys/fs/cgroup"));
  EXPECT_TRUE(find_cgroups("cpu", "", mounts).empty());
  EXPECT_TRUE(find_cgroups("cpu", "0::/job", "").empty());
}

TEST(Cgroup, VersionOneHasAHierarchyForEachController) {
  const std::string mounts =
      "31 30 0:27 / /cg/unified rw - cgroup2 cgroup2 rw\n"
      "32 30 0:28 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "33 30 0:29 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct";
  const std::string memberships = "0::/session\n5:cpuset:/pinned\n4:cpu,cpuacct:/job";
  const std::vector<Cgroup> groups = find_cgroups("cpu", memberships, mounts);
  ASSERT_THAT(folders_of(groups), ElementsAre("/cg/cpu,cpuacct/job", "/cg/cpu,cpuacct"));
  EXPECT_FALSE(groups.front().unified);
  EXPECT_EQ(find_cgroups("memory", memberships, mounts).front().folder, "/cg/unified/session");
}

TEST(Cgroup, AContainerSeesOnlyItsOwnPart) {
  const std::string mounts = "33 30 0:29 /docker/ab /my\\040groups ro - cgroup cgroup rw,memory";
  EXPECT_THAT(folders_of(find_cgroups("memory", "3:memory:/docker/ab/inner", mounts)),
              ElementsAre("/my groups/inner", "/my groups"));
  EXPECT_TRUE(find_cgroups("memory", "3:memory:/docker/abc", mounts).empty());
}

TEST(Cgroup, TheTightestQuotaCountsAndEveryThrottledAncestor) {
  const ScratchFolder task;
  const ScratchFolder step;
  const ScratchFolder job;
  task.put("cpu.max", "max 100000\n");
  task.put("cpu.stat", "nr_periods 0\nnr_throttled 0\n");
  step.put("cpu.max", "400000 100000\n");
  step.put("cpu.stat", "nr_periods 90\nnr_throttled 2\n");
  job.put("cpu.max", "75000 50000\n");
  job.put("cpu.stat", "nr_periods 90\nnr_throttled 40\n");
  const std::vector<Cgroup> groups{{task / ""}, {step / ""}, {job / ""}};
  EXPECT_EQ(cpu_quota(groups), 1.5);
  EXPECT_EQ(throttled_periods(groups), 42);
  EXPECT_EQ(cpu_quota({groups.front()}), std::nullopt);
  EXPECT_EQ(throttled_periods({groups.front()}), std::nullopt);
}

TEST(Cgroup, VersionOneKeepsTheQuotaInTwoFiles) {
  const ScratchFolder job;
  const std::vector<Cgroup> groups{{job / "", false}};
  job.put("cpu.cfs_period_us", "100000\n");
  job.put("cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(groups), std::nullopt);
  job.put("cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(groups), 0.5);
}

}  // namespace
}  // namespace numagauge
