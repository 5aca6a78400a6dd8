#include "base/cgroup.hpp"

#include <algorithm>
#include <charconv>

#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// The path of a process's group within one hierarchy of groups.
struct Membership {
  std::string path;
  bool unified = true;
};

// Where a part of a hierarchy appears in the file system. A container sees only its own part.
struct CgroupMount {
  std::string root;
  std::string folder;
};

bool lists_controller(std::string_view comma_list, std::string_view controller) {
  const std::vector<std::string> names = split(comma_list, ',');
  return std::find(names.begin(), names.end(), controller) != names.end();
}

// Each line reads "ID:CONTROLLERS:PATH", and v2's line has no controllers. A system may run both
// versions, and then a controller that v1 lists is absent from v2.
std::optional<Membership> find_membership(std::string_view controller,
                                          std::string_view memberships) {
  std::optional<Membership> in_unified;
  for (const std::string& line : split(memberships, '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string& controllers = fields[1];
    const std::string path = join({fields.begin() + 2, fields.end()}, ":");
    if (lists_controller(controllers, controller)) return Membership{path, false};
    if (controllers.empty()) in_unified = Membership{path, true};
  }
  return in_unified;
}

// mountinfo writes a space or a backslash in a path as a backslash and three octal digits.
std::string unescape_mount_path(std::string_view path) {
  constexpr std::size_t kEscapeLength = 4;
  constexpr int kOctal = 8;
  std::string plain;
  while (!path.empty()) {
    if (path.front() == '\\' && path.size() >= kEscapeLength) {
      unsigned char code = 0;
      std::from_chars(&path[1], &path[1] + kEscapeLength - 1, code, kOctal);
      plain += static_cast<char>(code);
      path.remove_prefix(kEscapeLength);
    } else {
      plain += path.front();
      path.remove_prefix(1);
    }
  }
  return plain;
}

// Each line reads "ID PARENT DEVICE ROOT FOLDER OPTIONS... - TYPE SOURCE SUPER-OPTIONS".
std::vector<CgroupMount> find_mounts(std::string_view controller, bool unified,
                                     std::string_view mounts) {
  std::vector<CgroupMount> found;
  for (const std::string& line : split(mounts, '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    const std::string& type = dash[1];
    const std::string& super_options = dash[3];
    const bool matches = unified ? type == "cgroup2"
                                 : type == "cgroup" && lists_controller(super_options, controller);
    if (matches) found.push_back({unescape_mount_path(fields[3]), unescape_mount_path(fields[4])});
  }
  return found;
}

// What is left of `path` below `root`: "" or "/a/b". Nothing if it lies elsewhere.
std::optional<std::string> path_below(std::string root, std::string path) {
  if (root == "/") root.clear();
  if (path == "/") path.clear();
  if (path != root && !path.starts_with(root + "/")) return std::nullopt;
  return path.substr(root.size());
}

// Without a quota, v2 writes "max" and v1 writes -1.
std::optional<double> quota_of(const Cgroup& group) {
  std::optional<double> quota_us;
  std::optional<double> period_us;
  if (group.unified) {
    const std::vector<std::string> fields = split(group.read("cpu.max").value_or(""), ' ');
    quota_us = to_number(fields.front());
    period_us = to_number(fields.back());
  } else {
    quota_us = to_number(group.read("cpu.cfs_quota_us").value_or(""));
    period_us = to_number(group.read("cpu.cfs_period_us").value_or(""));
  }
  if (quota_us.value_or(0) <= 0 || period_us.value_or(0) <= 0) return std::nullopt;
  return *quota_us / *period_us;
}

std::vector<Cgroup> groups_with_a_quota(std::vector<Cgroup> groups) {
  std::erase_if(groups, [](const Cgroup& group) { return !quota_of(group); });
  return groups;
}

// The kernel counts a throttled period only in the group whose own quota ran out.
std::optional<std::uint64_t> sum_throttled(const std::vector<Cgroup>& groups) {
  std::optional<std::uint64_t> total;
  for (const Cgroup& group : groups) {
    const auto periods = table_value(group.read("cpu.stat").value_or(""), "nr_throttled");
    if (periods) total = total.value_or(0) + *periods;
  }
  return total;
}

}  // namespace

std::optional<std::string> Cgroup::read(const std::string& file) const {
  return read_setting(folder + "/" + file);
}

std::vector<Cgroup> find_cgroups(std::string_view controller, std::string_view memberships,
                                 std::string_view mounts) {
  const std::optional<Membership> own = find_membership(controller, memberships);
  if (!own) return {};
  // A hierarchy may be mounted several times. The widest view shows the most ancestors.
  std::vector<Cgroup> widest;
  for (const CgroupMount& mount : find_mounts(controller, own->unified, mounts)) {
    std::optional<std::string> path = path_below(mount.root, own->path);
    if (!path) continue;
    std::vector<Cgroup> groups{{mount.folder + *path, own->unified}};
    while (!path->empty()) {
      path->erase(path->rfind('/'));
      groups.push_back({mount.folder + *path, own->unified});
    }
    if (groups.size() >= widest.size()) widest = groups;
  }
  return widest;
}

std::vector<Cgroup> own_cgroups(std::string_view controller) {
  return find_cgroups(controller, read_setting("/proc/self/cgroup").value_or(""),
                      read_setting("/proc/self/mountinfo").value_or(""));
}

std::optional<double> cpu_quota(const std::vector<Cgroup>& groups) {
  std::optional<double> tightest;
  for (const Cgroup& group : groups) {
    const std::optional<double> quota = quota_of(group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

std::optional<double> cpu_quota() { return cpu_quota(own_cgroups("cpu")); }

std::optional<std::uint64_t> throttled_periods(const std::vector<Cgroup>& groups) {
  return sum_throttled(groups_with_a_quota(groups));
}

std::optional<std::uint64_t> throttled_periods() {
  static const std::vector<Cgroup> limited = groups_with_a_quota(own_cgroups("cpu"));
  return sum_throttled(limited);
}

}  // namespace numagauge
