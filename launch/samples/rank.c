// An MPI rank with OpenMP. It fills an array serially, passes part of it round the ring of ranks,
// and works on it in parallel. Rank 0 prints a checksum. With an argument, each rank also writes
// where its threads and pages are to the file ARGUMENT.RANK.
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kCount = 2 << 20, kValuesPerPage = 512, kPages = kCount / kValuesPerPage, kPasses = 3 };

static void* pages[kPages];
static int nodes_of_pages[kPages];
static int nodes_of_users[kPages];

// The kernel is asked through /proc, since the preloaded library answers sched_getaffinity itself.
static void print_own_cpus(FILE* file) {
  static const char key[] = "Cpus_allowed_list:\t";
  char line[4096];
  FILE* status = fopen("/proc/thread-self/status", "r");
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0) fprintf(file, "cpus=%s", line + strlen(key));
  }
  fclose(status);
}

static void work_on(double* data) {
#pragma omp parallel
  {
    int node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
#pragma omp for schedule(static)
    for (long page = 0; page < kPages; ++page) {
      double* values = data + page * kValuesPerPage;
      for (int index = 0; index < kValuesPerPage; ++index) values[index] += 1;
      pages[page] = values;
      nodes_of_users[page] = node;
    }
  }
}

static void describe(const char* stem, int rank) {
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", stem, rank);
  FILE* file = fopen(path, "w");
#pragma omp parallel
  print_own_cpus(file);
  syscall(SYS_move_pages, 0, (long)kPages, pages, NULL, nodes_of_pages, 0);
  int local = 0;
  for (int page = 0; page < kPages; ++page) local += nodes_of_pages[page] == nodes_of_users[page];
  fprintf(file, "local=%.3f\n", (double)local / kPages);
  fclose(file);
}

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  double* data = malloc(kCount * sizeof(double));
  double* message = malloc(kCount / 2 * sizeof(double));
  for (long index = 0; index < kCount; ++index) data[index] = rank + index % 7;
  for (long index = 0; index < kCount / 2; ++index) message[index] = rank + index % 5;
  for (int pass = 0; pass < kPasses; ++pass) work_on(data);
  // No thread has touched the message since it was filled, so the receiver reads armed memory.
  MPI_Sendrecv(message, kCount / 2, MPI_DOUBLE, (rank + 1) % ranks, 0, data, kCount / 2, MPI_DOUBLE,
               (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (argc > 1) describe(argv[1], rank);

  double own_sum = 0;
  double sum = 0;
  for (long index = 0; index < kCount; ++index) own_sum += data[index];
  MPI_Reduce(&own_sum, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.0f\n", sum);
  MPI_Finalize();
  return 0;
}
