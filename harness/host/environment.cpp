#include "harness/host/environment.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <set>

#include "base/files.hpp"
#include "placement/pages/kernel.hpp"
#include "results/records/codec.hpp"
#include "topology/describe.hpp"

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
    if (const auto value =
            read_setting(fmt::format("/sys/devices/system/cpu/cpu{}/{}", cpu.id, file)))
      values.insert(*value);
  }
  return join({values.begin(), values.end()});
}

}  // namespace

std::string version() { return NUMAGAUGE_VERSION; }
std::string host_name() { return system_names().nodename; }

Strings machine_settings(const Machine& machine) {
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
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::size_t equals = variable.find('=');
    for (const std::string_view prefix : {"OMP_", "GOMP_", "KMP_", "NUMAGAUGE_SIMD"}) {
      if (variable.starts_with(prefix))
        settings[std::string(variable.substr(0, equals))] = variable.substr(equals + 1);
    }
  }
  return settings;
}

Context current_context(const Mapping& mapping) {
  Context context;
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
  context.date = date.data();
  context.host_name = host_name();
#ifdef __clang__
  const std::string compiler = "Clang " __clang_version__;
#else
  const std::string compiler = "GCC " __VERSION__;
#endif
  context.build = {{"version", version()},
                   {"compiler", std::string(trim(compiler))},
                   {"type", NUMAGAUGE_BUILD_TYPE},
                   {"sanitizers", NUMAGAUGE_SANITIZE}};
  context.settings = machine_settings(mapping.machine());
  for (const char* name : {"SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID",
                           "SLURM_JOB_PARTITION", "SLURM_CLUSTER_NAME", "SLURMD_NODENAME"}) {
    if (const auto value = environment(name)) context.slurm[name] = *value;
  }
  context.mapping = parse_mapping(mapping_json(mapping));
  return context;
}

}  // namespace numagauge
