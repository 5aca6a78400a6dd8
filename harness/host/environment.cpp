#include "harness/host/environment.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <set>

#include "base/cgroup.hpp"
#include "base/files.hpp"
#include "harness/host/dimms.hpp"
#include "placement/pages/kernel.hpp"
#include "results/records/codec.hpp"
#include "topology/describe.hpp"
#include "topology/memory_policy.hpp"

namespace numagauge {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

// The distinct values that the granted CPUs have for a setting.
std::string cpu_setting(const Machine& machine, std::string_view file) {
  std::set<std::string> values;
  for (const Cpu& cpu : machine.cpus) {
    const std::string path = fmt::format("/sys/devices/system/cpu/cpu{}/{}", cpu.id, file);
    const std::optional<std::string> value = read_setting(path);
    if (value) values.insert(*value);
  }
  return join({values.begin(), values.end()});
}

Strings kernel_and_firmware_settings(const Machine& machine) {
  Strings settings{{"kernel", system_names().release},
                   {"architecture", system_names().machine},
                   {"page_size", exact_size(base_page_size())},
                   {"thp", huge_page_setting("enabled")},
                   {"thp_defrag", huge_page_setting("defrag")},
                   {"governor", cpu_setting(machine, "cpufreq/scaling_governor")},
                   {"microcode", cpu_setting(machine, "microcode/version")}};
  const Strings files{{"bios_vendor", "/sys/class/dmi/id/bios_vendor"},
                      {"bios_version", "/sys/class/dmi/id/bios_version"},
                      {"bios_date", "/sys/class/dmi/id/bios_date"},
                      {"product", "/sys/class/dmi/id/product_name"},
                      {"numa_balancing", "/proc/sys/kernel/numa_balancing"},
                      {"zone_reclaim_mode", "/proc/sys/vm/zone_reclaim_mode"},
                      {"tiering_demotion", "/sys/kernel/mm/numa/demotion_enabled"},
                      {"smt", "/sys/devices/system/cpu/smt/control"},
                      {"boost", "/sys/devices/system/cpu/cpufreq/boost"},
                      {"no_turbo", "/sys/devices/system/cpu/intel_pstate/no_turbo"}};
  for (const auto& [name, path] : files) settings[name] = read_setting(path).value_or("");
  for (auto& [name, value] : settings) {
    if (value.empty()) value = "unavailable";
  }
  return settings;
}

// The environment variables that steer an OpenMP runtime or our kernels.
Strings steering_variables() {
  Strings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string assignment = *entry;
    const std::size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    for (const char* prefix : {"OMP_", "GOMP_", "KMP_", "NUMAGAUGE_SIMD"}) {
      if (name.starts_with(prefix)) variables[name] = assignment.substr(equals + 1);
    }
  }
  return variables;
}

// Only x86 has such a flag.
bool runs_under_hypervisor() {
  for (const std::string& line : split(read_setting("/proc/cpuinfo").value_or(""), '\n')) {
    if (line.starts_with("flags")) return line.find(" hypervisor") != std::string::npos;
  }
  return false;
}

std::string date_in_utc() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%SZ", &utc);
  return date.data();
}

std::string_view compiler_name() {
#ifdef __clang__
  return trim("Clang " __clang_version__);
#else
  return "GCC " __VERSION__;
#endif
}

}  // namespace

std::string version() { return NUMAGAUGE_VERSION; }
std::string host_name() { return system_names().nodename; }

Strings machine_settings(const Machine& machine) {
  Strings settings = kernel_and_firmware_settings(machine);
  settings.merge(steering_variables());
  const std::optional<double> quota = cpu_quota();
  if (quota) settings["cpu_quota"] = fmt::format("{:g} CPUs", *quota);
  const InheritedPolicy policy = inherited_memory_policy();
  if (!policy.text.empty()) settings["memory_policy"] = policy.text;
  return settings;
}

Context current_context(const Mapping& mapping) {
  Context context;
  context.date = date_in_utc();
  context.host_name = host_name();
  context.build = {{"version", version()},
                   {"compiler", std::string(compiler_name())},
                   {"type", NUMAGAUGE_BUILD_TYPE},
                   {"sanitizers", NUMAGAUGE_SANITIZE}};
  context.settings = machine_settings(mapping.machine());
  for (const char* name : {"SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID",
                           "SLURM_JOB_PARTITION", "SLURM_CLUSTER_NAME", "SLURMD_NODENAME"}) {
    const std::optional<std::string> value = environment(name);
    if (value) context.slurm[name] = *value;
  }
  context.virtual_machine = runs_under_hypervisor();
  context.memory = read_memory_modules(mapping.machine().all_packages);
  context.mapping = parse_mapping(mapping_json(mapping));
  return context;
}

}  // namespace numagauge
