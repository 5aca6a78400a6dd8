#include "launch/exec/environment.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <map>

#include "base/files.hpp"

namespace numagauge {
namespace {

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

std::string comma_list(const std::vector<int>& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

// The loader splits its list at spaces and colons, so a path with either goes by a descriptor.
std::string name_for_loader(const std::string& library) {
  if (library.find_first_of(" :") == std::string::npos) return library;
  constexpr int kOutOfTheWay = 900;  // above the descriptors that programs expect to get
  const Descriptor file(open(library.c_str(), O_RDONLY));
  const int kept_open = fcntl(file.get(), F_DUPFD, kOutOfTheWay);
  return fmt::format("/proc/{}/fd/{}", getpid(), kept_open);
}

}  // namespace

void forget_outer_launch() {
  const auto outer_places = environment("NUMAGAUGE_PLACES");
  if (outer_places && outer_places == environment("OMP_PLACES")) remove_openmp_binding();
  for (const char* name : {"NUMAGAUGE_CPUS", "NUMAGAUGE_PLACES", "NUMAGAUGE_THREADS",
                           "NUMAGAUGE_ARM_AFTER_MS", "NUMAGAUGE_SERIAL_LIMIT", "NUMAGAUGE_STDERR"})
    unsetenv(name);
}

std::vector<std::string> remove_openmp_binding() {
  std::vector<std::string> removed;
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (environment(name)) removed.emplace_back(name);
    unsetenv(name);
  }
  return removed;
}

std::optional<int> openmp_thread_count() {
  constexpr int kMostPlausible = 65536;
  const auto count = to_integer(environment("OMP_NUM_THREADS").value_or(""));
  if (!count || *count < 1 || *count > kMostPlausible) return std::nullopt;
  return static_cast<int>(*count);
}

void export_thread_count(int threads) { set_variable("OMP_NUM_THREADS", std::to_string(threads)); }

void export_share() { set_variable("NUMAGAUGE_HAS_SHARE", "1"); }

bool has_outer_share() { return environment("NUMAGAUGE_HAS_SHARE").has_value(); }

void export_thread_plan(const ThreadPlan& plan, std::optional<int> threads) {
  set_variable("NUMAGAUGE_CPUS", comma_list(plan.cpus));
  if (threads) set_variable("NUMAGAUGE_THREADS", std::to_string(*threads));
  const std::string places = fmt::format("{{{}}}", fmt::join(plan.places, "},{"));
  set_variable("OMP_PLACES", places);
  set_variable("OMP_PROC_BIND", plan.openmp_binding);
  // By this copy the library knows that no script has changed the places since.
  set_variable("NUMAGAUGE_PLACES", places);
  // LLVM's runtime would otherwise learn the topology by binding its thread to each CPU in turn,
  // which the library could not tell from binding it to its place.
  setenv("KMP_TOPOLOGY_METHOD", "cpuinfo", 0);
}

void export_next_touch(double arm_after_seconds, const Machine& machine,
                       const std::vector<int>& cpus, int local_ranks) {
  const double milliseconds = std::ceil(arm_after_seconds * 1000);
  set_variable("NUMAGAUGE_ARM_AFTER_MS", fmt::format("{:.0f}", milliseconds));
  set_variable("NUMAGAUGE_LOCAL_RANKS", std::to_string(local_ranks));
  std::map<int, int> home_of_node;
  for (const int cpu : cpus) {
    const Domain& domain = machine.domain_of(cpu);
    if (domain.node >= 0) home_of_node[domain.node] = domain.nearest;
  }
  std::vector<int> pairs;
  for (const auto& [node, home] : home_of_node) pairs.insert(pairs.end(), {node, home});
  set_variable("NUMAGAUGE_HOMES", comma_list(pairs));
}

void export_serial_limit(Bytes limit, const std::vector<int>& other_nodes) {
  set_variable("NUMAGAUGE_SERIAL_LIMIT", std::to_string(limit));
  set_variable("NUMAGAUGE_OTHER_NODES", comma_list(other_nodes));
}

void preload_library(const std::string& which) {
  const auto library = installed_file(fmt::format("libexec/numagauge/libnumagauge-{}.so", which));
  if (!library) {
    throw InputError(
        "libexec/numagauge is not beside the program; install all of numagauge, not its binary "
        "alone");
  }
  const std::string name = name_for_loader(*library);
  // Two of our libraries in one program would fight over its threads and signals.
  std::vector<std::string> preloaded = split(environment("LD_PRELOAD").value_or(""), ':');
  std::erase(preloaded, "");
  std::erase(preloaded, environment("NUMAGAUGE_LIBRARY").value_or(""));
  preloaded.push_back(name);
  set_variable("LD_PRELOAD", join(preloaded, ":"));
  set_variable("NUMAGAUGE_LIBRARY", name);
  // AddressSanitizer would end the program, because its own library is no longer the first.
  const std::string sanitizer_options = environment("ASAN_OPTIONS").value_or("");
  set_variable("ASAN_OPTIONS", "verify_asan_link_order=0:" + sanitizer_options);

  set_variable("NUMAGAUGE_PID", std::to_string(getpid()));
  struct stat errors{};
  if (fstat(STDERR_FILENO, &errors) == 0)
    set_variable("NUMAGAUGE_STDERR", fmt::format("{},{}", errors.st_dev, errors.st_ino));
}

}  // namespace numagauge
