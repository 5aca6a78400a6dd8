// likwid's library is GPL-3, may call exit, and changes its soname with each minor version, so it
// runs in this small process of its own. Usage: numagauge-likwid GROUP_FOLDER CPU...
//
// It talks in lines on descriptor 3, since likwid prints to the standard streams:
//   (at once)      likwid <tab> VERSION <tab> daemon, direct or perf_event
//   (then)         ready <tab> PROCESSOR <tab> GROUP...      or  error <tab> CODE  or  unknown
//   add GROUP      ok <tab> ID <tab> METRIC...               or  error <tab> CODE
//   start ID       ok
//   stop ID        ok, then for each metric: <tab> its value on each CPU, with spaces between
#include <dlfcn.h>
#include <likwid.h>
#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kDescriptor = 3;

void answer(const std::string& line) { dprintf(kDescriptor, "%s\n", line.c_str()); }
std::string error_reply(int code) { return "error\t" + std::to_string(code); }

// Slurm signals every process of a job. If this one ended then, or likwid's daemon, the counters
// would stay programmed, and the next job would find them in use. So both hold the signals back,
// the daemon by inheriting the mask, and end when numagauge closes the line.
void outlast_signals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    sigaddset(&held, signal);
  }
  sigprocmask(SIG_BLOCK, &held, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

// A likwid that is built on perf_event takes a descriptor for each event on each CPU, which passes
// the usual soft limit of 1,024 at about 256 CPUs.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Debian's build tells its version nowhere but in the library's name, liblikwid.so.5.2.
std::string library_version() {
  const std::string before_version = "liblikwid.so.";
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&perfmon_init), &library) == 0) return "";
  const std::string path = library.dli_fname;
  const std::size_t name = path.rfind(before_version);
  return name == std::string::npos ? "" : path.substr(name + before_version.size());
}

std::string access_mode() {
  const AccessMode mode = get_configuration()->daemonMode;
  if (mode == ACCESSMODE_PERF) return "perf_event";
  return mode == ACCESSMODE_DIRECT ? "direct" : "daemon";
}

bool knows_processor() {
  const char* name = get_cpuInfo()->short_name;
  return name != nullptr && std::string(name) != "unknown";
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

// Tells the other end how it went.
bool open_counters(std::vector<int>& cpus) {
  // A narrow mask would make likwid renumber the CPUs.
  setenv("LIKWID_IGNORE_CPUSET", "1", 1);
  // The kernel may program the same counters between our requests, so likwid must not assume that
  // they hold what it last wrote.
  setenv("LIKWID_FORCE_SETUP", "1", 1);
  int code = init_configuration();
  if (code == 0) {
    answer("likwid\t" + library_version() + "\t" + access_mode());
    code = topology_init();
  }
  if (code == 0 && !knows_processor()) {
    // This has likwid say so too. Its perfmon_init would wait for a daemon that has given up.
    perfmon_init_maps();
    answer("unknown");
    return false;
  }
  if (code == 0) code = perfmon_init(static_cast<int>(cpus.size()), cpus.data());
  answer(code == 0 ? greeting() : error_reply(-std::abs(code)));
  return code == 0;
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
  outlast_signals();
  raise_descriptor_limit();
  if (!open_counters(cpus)) return 1;
  serve(argv[1], static_cast<int>(cpus.size()));
  perfmon_finalize();
  return 0;
}
