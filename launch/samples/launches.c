// Small OpenMP programs whose best launch on the model machine is known; scripts/model_advise.py
// has the answers. Each prints the seconds that its steady passes took. Usage: launches
// blocks|table|mapped|small|right [FILE]
#define _GNU_SOURCE
#include <fcntl.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Only one value of a cache line is used, so that a pass costs what its misses cost.
enum { kValuesPerLine = 8, kLinesPerPage = 64, kBytesPerLine = 64 };
// Each thread's part is at least twice the model's cache.
enum {
  kLines = (4 << 20) / kBytesPerLine,
  kPages = kLines / kLinesPerPage,
  kSmallLines = kLines / 4
};

static volatile long sink;

static long* allocate(void) {
  const size_t bytes = (size_t)kLines * kBytesPerLine;
  long* data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // So small an array would be two huge pages.
  madvise(data, bytes, MADV_NOHUGEPAGE);
  return data;
}

// Unless the runtime does it, each thread keeps to the allowed CPU with its own number.
static void pin_threads(void) {
  if (omp_get_proc_bind() != omp_proc_bind_false) return;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
#pragma omp parallel
  {
    int to_skip = omp_get_thread_num();
    cpu_set_t own = allowed;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (!CPU_ISSET(cpu, &allowed)) continue;
      if (to_skip != 0) CPU_CLR(cpu, &own);
      --to_skip;
    }
    sched_setaffinity(0, sizeof own, &own);
  }
}

// It goes down as read_blocks does, so that in parallel each thread fills its own block.
static long* fill(long* data, int in_parallel) {
#pragma omp parallel for schedule(static) if (in_parallel)
  for (long page = kPages - 1; page >= 0; --page)
    data[page * kLinesPerPage * kValuesPerLine] = page;
  return data;
}

static long* map_file(const char* path) {
  const int file = path == NULL ? -1 : open(path, O_RDONLY);
  long* data = mmap(NULL, (size_t)kLines * kBytesPerLine, PROT_READ, MAP_SHARED, file, 0);
  if (data != MAP_FAILED) return data;
  fputs("name a file of 4 MiB\n", stderr);
  exit(2);
}

// Each thread reads a block of its own. It goes down, so that every miss costs its full latency.
static void read_blocks(const long* data) {
  long sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
  for (long line = kLines - 1; line >= 0; --line) sum += data[line * kValuesPerLine];
  sink = sum;
}

// Each thread reads short runs from anywhere in the table, and no two passes are alike.
static void read_anywhere(const long* data) {
  enum { kLinesPerRun = 32, kRuns = kLines / kLinesPerRun };
  static unsigned long pass;
  ++pass;
  long sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
  for (unsigned long lookup = 0; lookup < kRuns; ++lookup) {
    unsigned long hash = (pass * kRuns + lookup) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9;
    const long* run = data + (hash >> 32) % kRuns * kLinesPerRun * kValuesPerLine;
    for (long line = 0; line < kLinesPerRun; ++line) sum += run[line * kValuesPerLine];
  }
  sink = sum;
}

// The work has a critical section and little else, so more threads add nothing, and a far one is
// slower in it.
static void read_in_turns(const long* data) {
  enum { kTurns = 4 };
#pragma omp parallel for schedule(static)
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma omp critical
    for (long line = 0; line < kSmallLines; ++line) sink = data[line * kValuesPerLine];
  }
}

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "";
  void (*pass)(const long*) = read_blocks;
  if (strcmp(name, "table") == 0 || strcmp(name, "mapped") == 0) pass = read_anywhere;
  if (strcmp(name, "small") == 0) pass = read_in_turns;
  const int is_right = strcmp(name, "right") == 0;
  if (is_right) pin_threads();
  const long* data = strcmp(name, "mapped") == 0 ? map_file(argv[2]) : fill(allocate(), is_right);

  // The first pass leaves time for pages to be mapped, and to move.
  pass(data);
  const int timed_passes = pass == read_anywhere ? 2 : 1;
  const double start = omp_get_wtime();
  for (int timed = 0; timed < timed_passes; ++timed) pass(data);
  printf("Seconds: %.4f\n", omp_get_wtime() - start);
  return 0;
}
