// What running processes are doing, read from /proc while they go on.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "launch/inspect/host.hpp"
#include "launch/inspect/memory.hpp"
#include "launch/inspect/open_devices.hpp"

namespace numagauge::inspection {

struct ThreadState {
  int id = 0;
  std::string name;
  std::vector<int> cpus;  // its mask, in rising order
  int cpu = 0;            // where it last ran
  double cpu_share = 0;   // the part of the watch for which it ran
  bool is_busy = false;   // it ran, or waited for a CPU, for most of the watch
};

struct ProcessState {
  std::vector<const ThreadState*> busy_threads() const;
  BytesByNode memory_of_kind(MemoryKind kind) const;

  int id = 0;
  std::string name;
  std::vector<int> granted_cpus;  // its cpuset, within which it may choose its masks
  std::vector<ThreadState> threads;
  std::vector<Area> areas;  // the largest first
  std::vector<OpenDevice> devices;
};

struct Snapshot {
  Host host;
  double seconds = 0;  // for which the threads were watched
  std::set<int> idle_cpus;
  std::vector<ProcessState> processes;
  std::vector<std::string> refusals;  // why each of the other processes could not be inspected
};

// A thread's id stands for its process. This takes about half a second for any number of them.
Snapshot take_snapshot(const std::vector<int>& process_ids);

// The fields of a thread's `stat` file that matter here.
struct ThreadStat {
  std::string name;
  char state = 0;
  std::int64_t ticks = 0;
  int cpu = 0;
};
std::optional<ThreadStat> parse_thread_stat(const std::string& text);

}  // namespace numagauge::inspection
