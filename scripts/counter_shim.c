// Gives the model machine of `scripts/guest -d` the counters of an EPYC Rome, for tests. Preloaded
// into numagauge, it follows the real likwid into its daemon and answers that daemon's reads of the
// counter registers from /run/numa-counts. The registers live in a file, so they outlast a process
// as real ones do.
//
//   COUNTER_SHIM_FAULT=all-local   likwid's events take every remote line for a local one
//   COUNTER_SHIM_FAULT=half        likwid's memory channels count half of their lines
//   COUNTER_SHIM_PERF=model        perf_event_open counts the fill events too, on all CPUs
//   COUNTER_SHIM_PERF=page-faults  the real kernel counts page faults in place of any event, which
//                                  needs no model
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum {
  kMostCpus = 16,
  kMostNodes = 4,
  kMostDescriptors = 1024,
  kMsrDeviceMajor = 202,

  // Each counter has two registers in a row: one selects its event, and one holds its count.
  kCoreCounters = 6,
  kFabricCounters = 4,
  kEnableBit = 1 << 22,

  kDemandFills = 0x43,
  kPrefetchFills = 0x5a,
  kLocalDram = 0x08,
  kRemoteDram = 0x40,
  kChannel0 = 0x07,
  kChannel1 = 0x47,
  kChannelsPerSocket = 8,
};
static const off_t kFirstCoreRegister = 0xc0010200;
static const off_t kFirstFabricRegister = 0xc0010240;

// The model's misses so far. A socket is one node.
typedef struct {
  int cpus;
  int nodes;
  uint64_t lines[kMostCpus * kMostNodes];  // a row for each CPU
} Misses;

static Misses read_misses(void) {
  Misses misses = {.cpus = (int)sysconf(_SC_NPROCESSORS_CONF)};
  const int file = open("/run/numa-counts", O_RDONLY);
  const ssize_t size = REAL(read)(file, misses.lines, sizeof misses.lines);
  if (size <= 0) abort();
  close(file);
  misses.nodes = (int)(size / sizeof(uint64_t)) / misses.cpus;
  return misses;
}

static int node_of(const Misses* misses, int cpu) { return cpu * misses->nodes / misses->cpus; }

static bool is_set_to(const char* variable, const char* value) {
  const char* found = getenv(variable);
  return found != NULL && strcmp(found, value) == 0;
}

static bool has_fault(const char* name) { return is_set_to("COUNTER_SHIM_FAULT", name); }

// A quarter of the fills are put down to the prefetcher, so a group that forgets them is too low.
static uint64_t count_fills(const Misses* misses, int cpu, uint64_t select, bool all_local) {
  const int event = select & 0xff;
  const int unit_mask = (select >> 8) & 0xff;
  uint64_t lines = 0;
  for (int node = 0; node < misses->nodes; ++node) {
    const bool is_local = all_local || node == node_of(misses, cpu);
    if (unit_mask & (is_local ? kLocalDram : kRemoteDram)) {
      lines += misses->lines[cpu * misses->nodes + node];
    }
  }
  if (event == kPrefetchFills) return lines / 4;
  return event == kDemandFills ? lines - lines / 4 : 0;
}

static uint64_t count_channel(const Misses* misses, int cpu, uint64_t select) {
  const int event = select & 0xff;
  if (event != kChannel0 && event != kChannel1) return 0;
  uint64_t lines = 0;
  for (int reader = 0; reader < misses->cpus; ++reader) {
    lines += misses->lines[reader * misses->nodes + node_of(misses, cpu)];
  }
  return lines / kChannelsPerSocket / (has_fault("half") ? 2 : 1);
}

// likwid's side.

typedef struct {
  uint64_t select;
  uint64_t count;
  uint64_t total_at_start;
} Counter;
typedef Counter CpuCounters[kCoreCounters + kFabricCounters];

static CpuCounters* all_counters(void) {
  static CpuCounters* counters;
  if (counters != NULL) return counters;
  const size_t size = kMostCpus * sizeof(CpuCounters);
  const int file = open("/run/counter-registers", O_RDWR | O_CREAT, 0666);
  if (ftruncate(file, size) != 0) abort();
  counters = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return counters;
}

// One access to a counter's register. `counter` is null for any other read or write.
typedef struct {
  Counter* counter;
  int cpu;
  bool of_fabric;
  bool is_select;
} Access;

static Access find_register(int file, off_t address) {
  struct stat status;
  const bool is_msr = fstat(file, &status) == 0 && major(status.st_rdev) == kMsrDeviceMajor;
  const bool of_fabric = address >= kFirstFabricRegister;
  const off_t offset = address - (of_fabric ? kFirstFabricRegister : kFirstCoreRegister);
  const int counters = of_fabric ? kFabricCounters : kCoreCounters;
  if (!is_msr || offset < 0 || offset >= 2 * counters) return (Access){.counter = NULL};
  const int cpu = minor(status.st_rdev);
  const int index = offset / 2 + (of_fabric ? kCoreCounters : 0);
  return (Access){&all_counters()[cpu][index], cpu, of_fabric, offset % 2 == 0};
}

static uint64_t total_so_far(Access access, uint64_t select) {
  const Misses misses = read_misses();
  if (access.of_fabric) return count_channel(&misses, access.cpu, select);
  return count_fills(&misses, access.cpu, select, has_fault("all-local"));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones

// likwid stops a counter before it reads it, so the count moves only then.
ssize_t pread(int file, void* data, size_t size, off_t address) {
  const Access access = find_register(file, address);
  if (access.counter == NULL) return REAL(pread)(file, data, size, address);
  *(uint64_t*)data = access.is_select ? access.counter->select : access.counter->count;
  return sizeof(uint64_t);
}

ssize_t pwrite(int file, const void* data, size_t size, off_t address) {
  const Access access = find_register(file, address);
  Counter* counter = access.counter;
  if (counter == NULL) return REAL(pwrite)(file, data, size, address);
  const uint64_t value = *(const uint64_t*)data;
  if (!access.is_select) {
    counter->count = value;
    return sizeof value;
  }
  if (counter->select & kEnableBit) {
    counter->count += total_so_far(access, counter->select) - counter->total_at_start;
  }
  counter->select = value;
  if (value & kEnableBit) counter->total_at_start = total_so_far(access, value);
  return sizeof value;
}

// likwid starts its daemon with an empty environment, which would leave this library behind.
int execve(const char* path, char* const arguments[], char* const variables[]) {
  const bool is_daemon = strstr(path, "likwid-accessD") != NULL;
  return REAL(execve)(path, arguments, is_daemon ? environ : variables);
}

// The kernel's side. An event's descriptor is one of /dev/null, and its count never stops.

static uint64_t perf_configs[kMostDescriptors];

long syscall(long number, ...) {
  long arguments[6];
  va_list list;
  va_start(list, number);
  for (int index = 0; index < 6; ++index) arguments[index] = va_arg(list, long);
  va_end(list);
  struct perf_event_attr* event = (struct perf_event_attr*)arguments[0];
  if (number == SYS_perf_event_open && is_set_to("COUNTER_SHIM_PERF", "page-faults")) {
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_PAGE_FAULTS;
  }
  if (number == SYS_perf_event_open && is_set_to("COUNTER_SHIM_PERF", "model") &&
      event->type == PERF_TYPE_RAW) {
    const int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
    perf_configs[file] = event->config;
    return file;
  }
  return REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
}

ssize_t read(int file, void* data, size_t size) {
  if (file < 0 || file >= kMostDescriptors || perf_configs[file] == 0) {
    return REAL(read)(file, data, size);
  }
  const Misses misses = read_misses();
  uint64_t count = 0;
  for (int cpu = 0; cpu < misses.cpus; ++cpu) {
    count += count_fills(&misses, cpu, perf_configs[file], false);
  }
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const uint64_t now_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
  const uint64_t reading[] = {count, now_ns, now_ns};
  memcpy(data, reading, sizeof reading);
  return sizeof reading;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
