// One misplaced array on the model machine, and each piece of `profile`'s advice carried out. It
// prints the seconds of a sweep, and the share of its cache misses that the model counted as local.
// Usage: misplaced blocks|fine|read|written ADVICE SWEEPS
#define _GNU_SOURCE
#include <fcntl.h>
#include <numa.h>
#include <omp.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// model_profile.py knows the sizes too. A step is one cache line.
enum { kMiB = 1 << 20, kHugePage = 2 * kMiB, kPart = kMiB, kTable = 2 * kMiB, kStep = 64 };
enum { kMostNodes = 8, kMostCpus = 16 };

struct Misses {
  uint64_t local;
  uint64_t all;
};

static struct Misses count_misses(void) {
  uint64_t counts[kMostCpus * kMostNodes] = {0};
  const int nodes = numa_num_configured_nodes();
  const int file = open("/run/numa-counts", O_RDONLY);
  const long entries = read(file, counts, sizeof(counts)) / (long)sizeof(counts[0]);
  close(file);
  struct Misses misses = {0, 0};
  for (int entry = 0; entry < entries && entry / nodes < numa_num_configured_cpus(); ++entry) {
    misses.all += counts[entry];
    if (numa_node_of_cpu(entry / nodes) == entry % nodes) misses.local += counts[entry];
  }
  return misses;
}

// A huge page's border falls within each node's part, as it does with malloc.
static char* allocate(long size, int advice) {
  char* start = aligned_alloc(kHugePage, size + kHugePage);
  madvise(start, size + kHugePage, advice);
  return advice == MADV_HUGEPAGE ? start + kPart : start;
}

static void fill(char* array, long first, long end) {
  for (long at = first; at < end; at += 4096) array[at] = 1;
}

static int is(const char* word, const char* other) { return strcmp(word, other) == 0; }

int main(int count, char** words) {
  if (count != 4) return 2;
  const char* pattern = words[1];
  const char* advice = words[2];
  const long sweeps = strtol(words[3], NULL, 10);
  const int is_shared = is(pattern, "read") || is(pattern, "written");
  const long size = is_shared ? kTable : (long)omp_get_max_threads() * kPart;
  const int wants_huge_pages = is(pattern, "fine") && !is(advice, "smaller-pages");
  char* array = allocate(size, wants_huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (is(advice, "interleave")) numa_interleave_memory(array, size, numa_all_nodes_ptr);
  const int fills_in_parallel = is(pattern, "fine") || is(advice, "initialise-in-parallel");
  if (!fills_in_parallel) fill(array, 0, size);

  char* copies[kMostNodes] = {0};
  struct Misses before = {0, 0};
  double start = 0;
#pragma omp parallel
  {
    const long first = is_shared ? 0 : (long)omp_get_thread_num() * kPart;
    const long end = is_shared ? size : first + kPart;
    const int node = numa_node_of_cpu(sched_getcpu());
    if (fills_in_parallel) fill(array, first, end);
#pragma omp critical
    if (is(advice, "replicate") && copies[node] == NULL) {
      copies[node] = allocate(size, MADV_NOHUGEPAGE);
      fill(copies[node], 0, size);
    }
#pragma omp barrier
#pragma omp single
    {
      before = count_misses();
      start = omp_get_wtime();
    }
    volatile char* own = copies[node] != NULL ? copies[node] : array;
    const int writes = !is(pattern, "read");
    for (long sweep = 0; sweep < sweeps; ++sweep) {
      for (long at = first; at < end; at += kStep) {
        const char value = own[at];
        if (writes) own[at] = value;
      }
#pragma omp barrier
    }
  }
  const double seconds = omp_get_wtime() - start;
  const struct Misses after = count_misses();
  printf("%.4f %.4f\n", seconds / (double)sweeps,
         (double)(after.local - before.local) / (double)(after.all - before.all));
  return 0;
}
