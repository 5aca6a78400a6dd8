#include "launch/inspect/snapshot.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/cgroup.hpp"
#include "base/clock.hpp"
#include "base/files.hpp"

namespace numagauge::inspection {
namespace {

// The kernel counts CPU time in ticks of 10 ms, so this watch tells a share to within 2%. The pause
// is a prime, so that the looks do not fall in step with a program's timer.
constexpr int kLooks = 11;
constexpr std::chrono::milliseconds kPauseBetweenLooks{47};
// A thread is busy if it ran for this part of the watch, or could run at this part of the looks.
// The second catches a thread that shares its CPU with many.
constexpr double kBusyShareOfTime = 0.5;
constexpr double kBusyShareOfLooks = 0.8;
// A CPU is idle if it was so for this part of the watch. Our own looks take a little from one.
constexpr double kIdleShare = 0.7;

std::string proc_file(const std::string& folder, std::string_view name) {
  return read_setting(fmt::format("{}/{}", folder, name)).value_or("");
}

// The text after "KEY:" in a status file.
std::string status_field(const std::string& status, const std::string& key) {
  const std::size_t start = status.find("\n" + key + ":");
  if (start == std::string::npos) return "";
  const std::size_t value = start + key.size() + 2;
  return std::string(trim(status.substr(value, status.find('\n', value) - value)));
}

InputError is_gone(int id) {
  return InputError("there is no process {}; it may have ended, and 'pgrep NAME' finds the ids",
                    id);
}

struct WatchedThread {
  int id = 0;
  std::string folder;
  std::optional<ThreadStat> first;
  std::optional<ThreadStat> last;
  int looks_runnable = 0;
};

struct WatchedProcess {
  int id = 0;
  std::vector<WatchedThread> threads;
};

void check_permission(int id, const std::string& status) {
  const Descriptor maps(open(fmt::format("/proc/{}/maps", id).c_str(), O_RDONLY | O_CLOEXEC));
  if (maps) return;
  if (errno != EACCES && errno != EPERM) throw is_gone(id);
  const std::string owner = split(status_field(status, "Uid"), '\t').front();
  if (owner != std::to_string(geteuid())) {
    throw InputError("process {} is someone else's (user {}); inspect it as that user, or as root",
                     id, owner);
  }
  throw InputError(
      "process {} hides its memory, since it is setuid, has capabilities or has changed its user; "
      "inspect it as root",
      id);
}

WatchedProcess find_process(int given_id) {
  const std::string status = proc_file("/proc", fmt::format("{}/status", given_id));
  const auto id = to_integer(status_field(status, "Tgid"));
  if (!id) throw is_gone(given_id);
  WatchedProcess process{static_cast<int>(*id)};
  check_permission(process.id, status);
  const std::string tasks = fmt::format("/proc/{}/task/", process.id);
  for (const std::string& name : names_in(tasks))
    process.threads.push_back({std::stoi(name), tasks + name});
  std::ranges::sort(process.threads, {}, &WatchedThread::id);
  return process;
}

void look_at(WatchedThread& thread) {
  thread.last = parse_thread_stat(proc_file(thread.folder, "stat"));
  if (!thread.first) thread.first = thread.last;
  if (thread.last && thread.last->state == 'R') ++thread.looks_runnable;
}

// For each CPU that is online. Waiting for a disk counts as idle.
std::map<int, std::int64_t> idle_ticks() {
  constexpr std::string_view kPrefix = "cpu";
  constexpr std::size_t kIdleField = 4;
  std::map<int, std::int64_t> ticks;
  for (const std::string& line : split(proc_file("/proc", "stat"), '\n')) {
    if (!line.starts_with(kPrefix)) continue;
    const std::vector<std::string> fields = split(line, ' ');
    const auto cpu = to_integer(fields.front().substr(kPrefix.size()));
    if (!cpu) continue;
    ticks[static_cast<int>(*cpu)] =
        std::stoll(fields.at(kIdleField)) + std::stoll(fields.at(kIdleField + 1));
  }
  return ticks;
}

double share_of_watch(std::int64_t ticks, double seconds) {
  return std::min(1.0,
                  static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)) / seconds);
}

// Returns the time from the first look at a thread to the last.
double watch(std::vector<WatchedProcess>& processes) {
  const Stopwatch since_first_look;
  double seconds = 0;
  for (int look = 0; look < kLooks; ++look) {
    if (look > 0) std::this_thread::sleep_for(kPauseBetweenLooks);
    seconds = since_first_look.seconds();
    for (WatchedProcess& process : processes) std::ranges::for_each(process.threads, look_at);
  }
  return seconds;
}

// Nothing for a thread that has ended meanwhile.
std::optional<ThreadState> state_of(const WatchedThread& thread, double seconds) {
  const std::string mask = status_field(proc_file(thread.folder, "status"), "Cpus_allowed_list");
  if (!thread.last || thread.last->state == 'Z' || mask.empty()) return std::nullopt;
  const double share = share_of_watch(thread.last->ticks - thread.first->ticks, seconds);
  return ThreadState{
      .id = thread.id,
      .name = thread.last->name,
      .cpus = parse_id_list(mask),
      .cpu = thread.last->cpu,
      .cpu_share = share,
      .is_busy = share >= kBusyShareOfTime || thread.looks_runnable >= kBusyShareOfLooks * kLooks};
}

std::vector<int> cpuset_of(const std::string& folder, const std::vector<int>& online) {
  for (const Cgroup& group :
       find_cgroups("cpuset", proc_file(folder, "cgroup"), proc_file("/proc/self", "mountinfo"))) {
    const auto list = group.read(group.unified ? "cpuset.cpus.effective" : "cpuset.effective_cpus");
    if (list) return parse_id_list(*list);
  }
  return online;
}

std::vector<Area> areas_of(int id, const std::string& folder) {
  const std::string maps = proc_file(folder, "maps");
  if (maps.empty()) {
    throw InputError("process {} has no memory: it has ended, or is a part of the kernel", id);
  }
  // A kernel without NUMA has no numa_maps, and the process then shows no memory.
  return parse_areas(proc_file(folder, "numa_maps"), maps, proc_file(folder, "mountinfo"));
}

ProcessState describe(const WatchedProcess& watched, double seconds, const std::vector<int>& online,
                      const InterfaceNames& interfaces) {
  ProcessState process{.id = watched.id,
                       .name = proc_file("/proc", fmt::format("{}/comm", watched.id))};
  for (const WatchedThread& thread : watched.threads) {
    std::optional<ThreadState> state = state_of(thread, seconds);
    if (!state) continue;
    // A mask may also name CPUs that are offline, or that could be plugged in.
    std::erase_if(state->cpus, [&](int cpu) { return !std::ranges::binary_search(online, cpu); });
    process.threads.push_back(std::move(*state));
  }
  if (process.threads.empty()) throw is_gone(watched.id);
  // The main thread may have ended before the others, and its files are then empty.
  const std::string folder = fmt::format("/proc/{}/task/{}", watched.id, process.threads[0].id);
  process.granted_cpus = cpuset_of(folder, online);
  process.areas = areas_of(watched.id, folder);
  process.devices = open_devices(folder, interfaces);
  return process;
}

}  // namespace

std::vector<const ThreadState*> ProcessState::busy_threads() const {
  std::vector<const ThreadState*> busy;
  for (const ThreadState& thread : threads) {
    if (thread.is_busy) busy.push_back(&thread);
  }
  return busy;
}

BytesByNode ProcessState::memory_of_kind(MemoryKind kind) const {
  BytesByNode sum;
  for (const Area& area : areas) {
    if (area.kind == kind) add_to(sum, area.bytes);
  }
  return sum;
}

// "ID (NAME) STATE ...", where the name may hold spaces and brackets.
std::optional<ThreadStat> parse_thread_stat(const std::string& text) {
  // These count from the state.
  constexpr std::size_t kUserTicks = 11;
  constexpr std::size_t kSystemTicks = 12;
  constexpr std::size_t kProcessor = 36;
  const std::size_t name_start = text.find('(') + 1;
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = split(text.substr(name_end + 2), ' ');
  if (fields.size() <= kProcessor) return std::nullopt;
  return ThreadStat{text.substr(name_start, name_end - name_start), fields[0].front(),
                    std::stoll(fields[kUserTicks]) + std::stoll(fields[kSystemTicks]),
                    std::stoi(fields[kProcessor])};
}

Snapshot take_snapshot(const std::vector<int>& process_ids) {
  Snapshot snapshot{Host::read()};
  std::vector<WatchedProcess> watched;
  for (const int id : process_ids) {
    try {
      WatchedProcess process = find_process(id);
      const bool is_repeat = std::ranges::count(watched, process.id, &WatchedProcess::id) > 0;
      if (!is_repeat) watched.push_back(std::move(process));
    } catch (const InputError& refusal) {
      snapshot.refusals.emplace_back(refusal.what());
    }
  }
  if (watched.empty()) return snapshot;

  const Stopwatch since_before;
  std::map<int, std::int64_t> idle_before = idle_ticks();
  snapshot.seconds = watch(watched);
  const double idle_seconds = since_before.seconds();
  std::vector<int> online;
  for (const auto& [cpu, ticks] : idle_ticks()) {
    online.push_back(cpu);
    if (share_of_watch(ticks - idle_before[cpu], idle_seconds) >= kIdleShare)
      snapshot.idle_cpus.insert(cpu);
  }

  const InterfaceNames interfaces = interface_names();
  for (const WatchedProcess& process : watched) {
    try {
      snapshot.processes.push_back(describe(process, snapshot.seconds, online, interfaces));
    } catch (const InputError& refusal) {
      snapshot.refusals.emplace_back(refusal.what());
    }
  }
  return snapshot;
}

}  // namespace numagauge::inspection
