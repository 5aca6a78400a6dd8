// Starts a sleeping helper, as MPI and GPU runtimes do, and then prints the CPUs that each worker
// may really run on. The workers are OpenMP's, or with an argument that many threads of its own, of
// which the main thread is the first.
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kMostWorkers = 4096, kLineLength = 256 };
static char masks[kMostWorkers][kLineLength];
static pthread_barrier_t all_there;

// The kernel is asked through /proc, since the preloaded library answers sched_getaffinity itself.
static void read_own_cpus(char* mask) {
  static const char key[] = "Cpus_allowed_list:\t";
  char line[kLineLength];
  FILE* status = fopen("/proc/thread-self/status", "r");
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0) strcpy(mask, line + strlen(key));
  }
  fclose(status);
}

static void* sleep_for_ever(void* unused) {
  while (1) pause();
  return unused;
}

static void* work(void* mask) {
  pthread_barrier_wait(&all_there);
  read_own_cpus(mask);
  pthread_barrier_wait(&all_there);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, sleep_for_ever, NULL);
  const int workers = argc > 1 ? (int)strtol(argv[1], NULL, 10) : omp_get_max_threads();
  if (argc > 1) {
    pthread_barrier_init(&all_there, NULL, workers);
    for (int worker = 1; worker < workers; ++worker)
      pthread_create(&thread, NULL, work, masks[worker]);
    work(masks[0]);
  } else {
#pragma omp parallel
    read_own_cpus(masks[omp_get_thread_num()]);
  }
  for (int worker = 0; worker < workers; ++worker) fputs(masks[worker], stdout);
  return 0;
}
