// A QEMU 7.2 plugin that makes distance cost time, by a known model. `scripts/guest -d` builds and
// loads it.
//
// Each CPU has a private cache. A miss in user mode costs the latency of its path, or an eighth of
// that when it continues an ascending stream. It also takes a turn at its bank and, if it is
// remote, at the link between the two nodes; banks and links have fixed rates. A CPU that is ahead
// of this model sleeps, so many CPUs really overlap on a small host. Every miss is counted, by CPU
// and node.
//
// One bank may be slow by a factor. It then takes that much longer for each line, and a miss to it,
// from any node, takes longer by as much as a local one does.
//
// The model has no coherence, write-backs, shared caches or TLBs, and ignores the kernel's own
// accesses. It gives a benchmark a known truth to recover, and says nothing about any hardware.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

// The part of QEMU's plugin interface, version 1, that is used here. Debian ships no header for it.
int qemu_plugin_version = 1;
typedef void (*TranslationCallback)(uint64_t plugin, void* block);
typedef void (*AccessCallback)(unsigned cpu_id, uint32_t info, uint64_t address, void* data);
typedef void (*InstructionCallback)(unsigned cpu_id, void* data);
enum { kNeedsNoRegisters = 0, kReadsAndWrites = 3 };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, TranslationCallback callback);
void qemu_plugin_register_vcpu_mem_cb(void* instruction, AccessCallback callback, int flags,
                                      int directions, void* data);
void qemu_plugin_register_vcpu_insn_exec_cb(void* instruction, InstructionCallback callback,
                                            int flags, void* data);
uint64_t qemu_plugin_tb_vaddr(void* block);
size_t qemu_plugin_tb_n_insns(void* block);
void* qemu_plugin_tb_get_insn(void* block, size_t index);
size_t qemu_plugin_insn_size(void* instruction);
const void* qemu_plugin_insn_data(void* instruction);
void* qemu_plugin_get_hwaddr(uint32_t info, uint64_t address);
bool qemu_plugin_hwaddr_is_io(void* target);
uint64_t qemu_plugin_hwaddr_phys_addr(void* target);

enum {
  kMostCpus = 64,
  kMostNodes = 8,
  kLocalDistance = 10,

  // A cache of 512 KiB, which is what the guest's processor reports.
  kLineBytes = 64,
  kSets = 1024,
  kWays = 8,

  // A CPU follows this many streams, and overlaps this many misses of a stream.
  kStreams = 4096,
  kOverlap = 8,

  // A CPU may run this far ahead of the model before it sleeps. Less would mean sleeps that are too
  // short for the host to time.
  kLeadNs = 150000,
  // A CPU that the host has held up may catch up by this much, and no more.
  kLagNs = 3000000,
  // After this long without a miss, a CPU was computing or idle, and has nothing to catch up on.
  kIdleNs = 500000,

  // A spinning CPU sleeps at every sixteenth PAUSE, which leaves the host to the others.
  kPausesPerNap = 16,
  kNapNs = 60000,
};
static const int64_t kNsPerSecond = 1000000000;
static const int64_t kMiB = 1 << 20;

// Only its own host thread touches a CPU's state.
typedef struct {
  _Alignas(kLineBytes) uint64_t last_line;
  uint64_t cache[kSets][kWays];  // within a set, the most recently used line comes first
  uint64_t streams[kStreams];    // see continues_stream()
  int64_t due_ns;                // when its misses so far will have been served
  int64_t last_miss_ns;
  unsigned pauses;
} Cpu;

// A bank or a link, which serves one line at a time.
typedef struct {
  _Alignas(kLineBytes) _Atomic int64_t due_ns;
} Resource;

static struct {
  int64_t nodes;
  int64_t cpus_per_node;
  int64_t node_bytes;
  int64_t local_ns;  // the latency of a local miss
  int64_t bank_ns;   // the time that a bank takes for one line
  int64_t link_ns;   // the time that a link takes for one line
  int64_t slow_node;
  double slow_factor;                          // 1 for a healthy machine
  int64_t distances[kMostNodes * kMostNodes];  // a row for each node
} model;

static Cpu cpus[kMostCpus];
static Resource banks[kMostNodes];
static Resource links[kMostNodes][kMostNodes];
// A row for each CPU and a column for each node, in a file that the guest can read.
static uint64_t* miss_counts;

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNsPerSecond + now.tv_nsec;
}

static void sleep_until(int64_t moment_ns) {
  const struct timespec moment = {moment_ns / kNsPerSecond, moment_ns % kNsPerSecond};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &moment, NULL);
}

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

// Queues one line at a bank or link, and returns when it will have been served.
static int64_t take_turn(Resource* resource, int64_t now, int64_t cost_ns) {
  int64_t busy_until = resource->due_ns;
  while (true) {
    const int64_t served = later(busy_until, now - kLeadNs) + cost_ns;
    const bool queued = atomic_compare_exchange_weak(&resource->due_ns, &busy_until, served);
    if (queued) return served;
  }
}

// Makes the line the most recently used of its set, and returns whether it was there before.
static bool use_line(Cpu* cpu, uint64_t line) {
  // Higher bits join the index, so that strides of a power of two spread over the sets.
  uint64_t* set = cpu->cache[(line ^ (line >> 10) ^ (line >> 20)) % kSets];
  uint64_t moving = line;
  for (int way = 0; way < kWays; ++way) {
    const uint64_t held = set[way];
    set[way] = moving;
    if (held == line) return true;
    moving = held;
  }
  return false;
}

// The hash is not linear, since two streams a fixed distance apart would then collide on every
// line.
static uint64_t* stream_entry(Cpu* cpu, uint64_t line) {
  uint64_t hash = line * 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
  return &cpu->streams[(hash >> 40) % kStreams];
}

// A stream is three lines in a row, which a shuffled chain seldom has. Each miss leaves an entry
// for the next line: that line's number, and in the lowest bit whether this miss was itself
// expected.
static bool continues_stream(Cpu* cpu, uint64_t line) {
  const uint64_t entry = *stream_entry(cpu, line);
  const bool was_expected = (entry >> 1) == line;
  const bool predecessor_was_expected = entry & 1;
  *stream_entry(cpu, line + 1) = ((line + 1) << 1) | was_expected;
  return was_expected && predecessor_was_expected;
}

// The node whose memory an access reaches, or -1 for a device or the firmware's memory.
static int64_t node_of_access(uint32_t info, uint64_t address) {
  void* target = qemu_plugin_get_hwaddr(info, address);
  if (target == NULL || qemu_plugin_hwaddr_is_io(target)) return -1;
  // QEMU 7.2 adds a node's start twice: once for its RAM block, and once for its region.
  const int64_t node = qemu_plugin_hwaddr_phys_addr(target) / (2 * model.node_bytes);
  return node < model.nodes ? node : -1;
}

// What the slow bank adds to a time that it would take in good health.
static int64_t delay_at(int64_t node, int64_t usual_ns) {
  if (node != model.slow_node) return 0;
  return (int64_t)((model.slow_factor - 1) * (double)usual_ns);
}

// Holds the CPU back until its own latency, the bank and the link all allow the miss.
static void pay_for_miss(Cpu* cpu, uint64_t line, int64_t from, int64_t to) {
  const int64_t now = now_ns();
  const bool was_idle = now - cpu->last_miss_ns > kIdleNs;
  cpu->due_ns = later(cpu->due_ns, was_idle ? now : now - kLagNs);

  const int64_t distance = model.distances[from * model.nodes + to];
  const int64_t latency_ns =
      model.local_ns * distance / kLocalDistance + delay_at(to, model.local_ns);
  const bool streams = continues_stream(cpu, line);
  cpu->due_ns += streams ? latency_ns / kOverlap : latency_ns;

  const int64_t bank_done = take_turn(&banks[to], now, model.bank_ns + delay_at(to, model.bank_ns));
  int64_t done = later(cpu->due_ns, bank_done);
  if (from != to) {
    const int64_t link_done = take_turn(&links[from][to], now, model.link_ns);
    done = later(done, link_done);
  }

  cpu->last_miss_ns = now;
  if (done > now + kLeadNs) {
    sleep_until(done);
    cpu->last_miss_ns = now_ns();
  }
}

static void on_access(unsigned cpu_id, uint32_t info, uint64_t address, void* data) {
  (void)data;
  Cpu* cpu = &cpus[cpu_id];
  const uint64_t line = address / kLineBytes;
  if (line == cpu->last_line) return;
  cpu->last_line = line;
  const bool hit = use_line(cpu, line);
  if (hit) return;

  const int64_t to = node_of_access(info, address);
  if (to < 0) return;
  ++miss_counts[cpu_id * model.nodes + to];
  pay_for_miss(cpu, line, cpu_id / model.cpus_per_node, to);
}

static void on_pause(unsigned cpu_id, void* data) {
  (void)data;
  Cpu* cpu = &cpus[cpu_id];
  ++cpu->pauses;
  if (cpu->pauses % kPausesPerNap == 0) sleep_until(now_ns() + kNapNs);
}

// The firmware runs below 4 MiB, and the kernel unpacks itself above 16 MiB. Programs with a fixed
// address lie between those, and all others above 64 GiB. The running kernel's addresses are
// negative.
static bool is_user_code(int64_t address) {
  const bool in_fixed_program = address >= 4 * kMiB && address < 16 * kMiB;
  return in_fixed_program || address >= 64 * 1024 * kMiB;
}

static bool is_pause(void* instruction) {
  static const unsigned char kPause[] = {0xf3, 0x90};
  return qemu_plugin_insn_size(instruction) == sizeof kPause &&
         memcmp(qemu_plugin_insn_data(instruction), kPause, sizeof kPause) == 0;
}

// QEMU calls this once for each block of guest code that it translates.
static void on_translation(uint64_t plugin, void* block) {
  (void)plugin;
  const bool user_code = is_user_code((int64_t)qemu_plugin_tb_vaddr(block));
  for (size_t index = 0; index < qemu_plugin_tb_n_insns(block); ++index) {
    void* instruction = qemu_plugin_tb_get_insn(block, index);
    if (is_pause(instruction)) {
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_pause, kNeedsNoRegisters, NULL);
    } else if (user_code) {
      qemu_plugin_register_vcpu_mem_cb(instruction, on_access, kNeedsNoRegisters, kReadsAndWrites,
                                       NULL);
    }
  }
}

// The arguments come in this order, each as NAME=VALUE. There is a distance for each pair of nodes.
enum {
  kNodes,
  kCpusPerNode,
  kNodeMiB,
  kLocalNs,
  kBankNs,
  kLinkNs,
  kSlowNode,
  kSlowFactor,
  kCountsFile,
  kFirstDistance
};

static const char* text_of(const char* argument) { return strchr(argument, '=') + 1; }
static int64_t number_of(const char* argument) { return strtoll(text_of(argument), NULL, 10); }

static bool read_model(int argc, char** argv) {
  if (argc < kFirstDistance) return false;
  model.nodes = number_of(argv[kNodes]);
  model.cpus_per_node = number_of(argv[kCpusPerNode]);
  model.node_bytes = number_of(argv[kNodeMiB]) * kMiB;
  model.local_ns = number_of(argv[kLocalNs]);
  model.bank_ns = number_of(argv[kBankNs]);
  model.link_ns = number_of(argv[kLinkNs]);
  model.slow_node = number_of(argv[kSlowNode]);
  model.slow_factor = strtod(text_of(argv[kSlowFactor]), NULL);
  if (model.nodes > kMostNodes || model.nodes * model.cpus_per_node > kMostCpus) return false;

  const int64_t pairs = model.nodes * model.nodes;
  if (argc != kFirstDistance + pairs) return false;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    model.distances[pair] = number_of(argv[kFirstDistance + pair]);
  }
  return true;
}

static bool map_counts(const char* path) {
  const int file = open(path, O_RDWR | O_CREAT, 0644);
  if (file < 0) return false;
  const int64_t cpu_count = model.nodes * model.cpus_per_node;
  const size_t size = cpu_count * model.nodes * sizeof *miss_counts;
  const bool sized = ftruncate(file, (off_t)size) == 0;
  miss_counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return sized && miss_counts != MAP_FAILED;
}

// QEMU's entry point. Any result but 0 stops the guest from starting.
int qemu_plugin_install(uint64_t plugin, const void* info, int argc, char** argv) {
  (void)info;
  if (!read_model(argc, argv)) return 1;
  if (!map_counts(text_of(argv[kCountsFile]))) return 1;
  // By default the host may wake a sleeper 50 microseconds late, which is as long as a miss.
  prctl(PR_SET_TIMERSLACK, 1);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  return 0;
}
