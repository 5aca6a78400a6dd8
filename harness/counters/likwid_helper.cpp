// likwid's library is GPL-3, may call exit, and changes its soname with each minor version, so it
// runs in this small process of its own. Usage: numagauge-likwid GROUP_FOLDER CPU...
//
// It talks in lines on descriptor 3, since likwid prints to the standard streams:
//   (at once)      ready <tab> PROCESSOR <tab> GROUP...      or  error <tab> CODE
//   add GROUP      ok <tab> ID <tab> METRIC...               or  error <tab> CODE
//   start ID       ok
//   stop ID        ok, then for each metric: <tab> its value on each CPU, with spaces between
#include <likwid.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kDescriptor = 3;

void answer(const std::string& line) { dprintf(kDescriptor, "%s\n", line.c_str()); }
std::string error_reply(int code) { return "error\t" + std::to_string(code); }

// Returns 0, or a negative code.
int open_counters(std::vector<int>& cpus) {
  // A narrow mask would make likwid renumber the CPUs.
  setenv("LIKWID_IGNORE_CPUSET", "1", 1);
  if (init_configuration() < 0) return -ENODEV;
  if (topology_init() != 0) return -ENODEV;
  if (numa_init() != 0) return -ENODEV;
  affinity_init();
  const int code = perfmon_init(static_cast<int>(cpus.size()), cpus.data());
  return -std::abs(code);
}

std::string greeting() {
  char** groups = nullptr;
  char** summaries = nullptr;
  char** descriptions = nullptr;
  const int count = perfmon_getGroups(&groups, &summaries, &descriptions);
  std::string line = std::string("ready\t") + get_cpuInfo()->short_name;
  for (int group = 0; group < count; ++group) line += std::string("\t") + groups[group];
  return line;
}

// likwid looks for groups in one folder only, so ours takes the place of its own for a moment.
std::string add(const std::string& group, const char* own_folder) {
  const std::string usual_folder = get_configuration()->groupPath;
  if (group.starts_with("NUMAGAUGE_")) config_setGroupPath(own_folder);
  const int id = perfmon_addEventSet(group.c_str());
  config_setGroupPath(usual_folder.c_str());
  if (id < 0) return error_reply(id);
  std::string line = "ok\t" + std::to_string(id);
  for (int metric = 0; metric < perfmon_getNumberOfMetrics(id); ++metric) {
    line += std::string("\t") + perfmon_getMetricName(id, metric);
  }
  return line;
}

std::string start(int id) {
  int code = perfmon_setupCounters(id);
  if (code >= 0) code = perfmon_startCounters();
  return code < 0 ? error_reply(code) : "ok";
}

std::string stop(int id, int cpus) {
  const int code = perfmon_stopCounters();
  if (code < 0) return error_reply(code);
  std::string line = "ok";
  for (int metric = 0; metric < perfmon_getNumberOfMetrics(id); ++metric) {
    for (int cpu = 0; cpu < cpus; ++cpu) {
      std::array<char, 32> value{};
      std::snprintf(value.data(), value.size(), "%.12g", perfmon_getLastMetric(id, metric, cpu));
      line += cpu == 0 ? '\t' : ' ';
      line += value.data();
    }
  }
  return line;
}

// Answers requests until the other end closes.
void serve(const char* group_folder, int cpus) {
  std::FILE* requests = fdopen(kDescriptor, "r");
  while (true) {
    std::array<char, 16> verb{};
    std::array<char, 256> subject{};
    const int words = std::fscanf(requests, "%15s %255s", verb.data(), subject.data());
    if (words != 2) return;
    const std::string request = verb.data();
    if (request == "add") {
      answer(add(subject.data(), group_folder));
    } else if (request == "start") {
      answer(start(std::stoi(subject.data())));
    } else {
      answer(stop(std::stoi(subject.data()), cpus));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<int> cpus;
  for (int index = 2; index < argc; ++index) cpus.push_back(std::stoi(argv[index]));
  const int code = open_counters(cpus);
  if (code != 0) {
    answer(error_reply(code));
    return 1;
  }
  answer(greeting());
  serve(argv[1], static_cast<int>(cpus.size()));
  perfmon_finalize();
  return 0;
}
