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
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void answer(const std::string& line) { dprintf(3, "%s\n", line.c_str()); }
std::string outcome(int code) { return code < 0 ? "error\t" + std::to_string(code) : "ok"; }

std::string add(const std::string& group, const char* own_folder) {
  const std::string usual_folder = get_configuration()->groupPath;
  if (group.starts_with("NUMAGAUGE_")) config_setGroupPath(own_folder);
  const int id = perfmon_addEventSet(group.c_str());
  config_setGroupPath(usual_folder.c_str());
  std::string line = outcome(id);
  if (id < 0) return line;
  line.append("\t").append(std::to_string(id));
  for (int metric = 0; metric < perfmon_getNumberOfMetrics(id); ++metric)
    line += std::string("\t") + perfmon_getMetricName(id, metric);
  return line;
}

std::string stop(int id, int cpus) {
  const int code = perfmon_stopCounters();
  std::string line = outcome(code);
  for (int metric = 0; code >= 0 && metric < perfmon_getNumberOfMetrics(id); ++metric) {
    for (int cpu = 0; cpu < cpus; ++cpu) {
      std::array<char, 32> value{};
      std::snprintf(value.data(), value.size(), "%c%.12g", cpu == 0 ? '\t' : ' ',
                    perfmon_getLastMetric(id, metric, cpu));
      line += value.data();
    }
  }
  return line;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<int> cpus;
  for (int index = 2; index < argc; ++index) cpus.push_back(std::stoi(argv[index]));
  // A narrow mask would make likwid renumber the CPUs.
  setenv("LIKWID_IGNORE_CPUSET", "1", 1);
  int code = init_configuration() < 0 || topology_init() != 0 || numa_init() != 0 ? -ENODEV : 0;
  if (code == 0) {
    affinity_init();
    code = perfmon_init(static_cast<int>(cpus.size()), cpus.data());
  }
  if (code != 0) {
    answer(outcome(-std::abs(code)));
    return 1;
  }
  char** groups = nullptr;
  char** summaries = nullptr;
  char** descriptions = nullptr;
  std::string greeting = std::string("ready\t") + get_cpuInfo()->short_name;
  for (int group = 0, count = perfmon_getGroups(&groups, &summaries, &descriptions); group < count;
       ++group)
    greeting += std::string("\t") + groups[group];
  answer(greeting);

  std::FILE* requests = fdopen(3, "r");
  std::array<char, 16> verb{};
  std::array<char, 256> subject{};
  while (std::fscanf(requests, "%15s %255s", verb.data(), subject.data()) == 2) {
    const std::string request = verb.data();
    if (request == "add") {
      answer(add(subject.data(), argv[1]));
    } else if (request == "start") {
      code = perfmon_setupCounters(std::stoi(subject.data()));
      answer(outcome(code < 0 ? code : perfmon_startCounters()));
    } else {
      answer(stop(std::stoi(subject.data()), static_cast<int>(cpus.size())));
    }
  }
  perfmon_finalize();
  return 0;
}
