// Prints one line of JSON that says how it was launched: its rank, each OpenMP thread's CPUs,
// whether it may have huge pages, and the kernel's words on an array that it fills and on a file
// that it maps. Usage: where [SECONDS [FILE]], where all threads stay busy for so many seconds.
#define _GNU_SOURCE
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { kArrayBytes = 16 << 20, kPageBytes = 4096, kMostThreads = 1024, kLongestLine = 4096 };

// The rest of the first line that starts with `key`.
static char* line_after(const char* path, const char* key) {
  char line[kLongestLine];
  char* rest = NULL;
  FILE* file = fopen(path, "r");
  while (rest == NULL && fgets(line, sizeof line, file) != NULL) {
    line[strcspn(line, "\n")] = '\0';
    if (strncmp(line, key, strlen(key)) == 0) rest = strdup(line + strlen(key));
  }
  fclose(file);
  return rest == NULL ? "" : rest;
}

static char* pages_of(const void* start) {
  char key[32];
  snprintf(key, sizeof key, "%lx ", (unsigned long)start);
  return line_after("/proc/self/numa_maps", key);
}

static void read_in_blocks(const volatile char* data, long bytes) {
#pragma omp parallel for schedule(static)
  for (long offset = 0; offset < bytes; offset += kPageBytes) data[offset];
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
  const int file = argc > 2 ? open(argv[2], O_RDONLY) : -1;
  const long file_bytes = file < 0 ? 0 : lseek(file, 0, SEEK_END);
  char* mapped = mmap(NULL, file_bytes, PROT_READ, MAP_SHARED, file, 0);
  // Without read-ahead, each page goes to the thread that touches it.
  madvise(mapped, file_bytes, MADV_RANDOM);
  read_in_blocks(mapped, file_bytes);

  // A mapping of its own kind is merged with no neighbour.
  char* array = mmap(NULL, kArrayBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(array, kArrayBytes, MADV_DONTDUMP);
#pragma omp parallel for schedule(static)
  for (long offset = 0; offset < kArrayBytes; offset += kPageBytes) array[offset] = 1;

  static char* masks[kMostThreads];
  const double end = omp_get_wtime() + seconds;
#pragma omp parallel
  {
    while (omp_get_wtime() < end) continue;
    masks[omp_get_thread_num()] = line_after("/proc/thread-self/status", "Cpus_allowed_list:\t");
  }

  const char* rank = getenv("OMPI_COMM_WORLD_RANK");
  if (rank == NULL) rank = getenv("PMI_RANK");
  if (rank == NULL) rank = getenv("SLURM_PROCID");
  printf("{\"rank\": %s, \"threads\": [", rank == NULL ? "0" : rank);
  for (int thread = 0; masks[thread] != NULL; ++thread)
    printf("%s\"%s\"", thread == 0 ? "" : ", ", masks[thread]);
  printf("], \"only_base_pages\": %d, \"array\": \"%s\", \"file\": \"%s\"}\n",
         prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0), pages_of(array), pages_of(mapped));
  return 0;
}
