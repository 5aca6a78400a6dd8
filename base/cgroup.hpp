// The control groups that limit this process, under cgroup v1 or v2.
//
// A limit on any ancestor binds too: Slurm sets its limits on the job, not on the step. Nothing
// here throws; a kernel without cgroups simply has no limits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numagauge {

struct Cgroup {
  std::string folder;   // such as /sys/fs/cgroup/job_7/step_0
  bool unified = true;  // cgroup v2, whose files have other names than v1's

  // The trimmed content of one of its files, or nothing if it has no such file.
  std::optional<std::string> read(const std::string& file) const;
};

// The process's own group for a controller ("cpu", "memory"), and then each visible ancestor.
std::vector<Cgroup> own_cgroups(std::string_view controller);
// The same, from the text of a process's `cgroup` and `mountinfo` files in /proc.
std::vector<Cgroup> find_cgroups(std::string_view controller, std::string_view memberships,
                                 std::string_view mounts);

// How many CPUs' worth of time the tightest quota grants, or nothing without a quota.
std::optional<double> cpu_quota();
std::optional<double> cpu_quota(const std::vector<Cgroup>& groups);

// In how many periods a quota has held the process's groups back so far, or nothing without a
// quota. A sample was throttled if the count rose across it. The groups are looked up once, and
// each later call reads one small file for each group that has a quota.
std::optional<std::uint64_t> throttled_periods();
std::optional<std::uint64_t> throttled_periods(const std::vector<Cgroup>& groups);

}  // namespace numagauge
