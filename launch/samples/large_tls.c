// Has so much thread-local data that the main thread's lies in a mapping large enough to be armed.
// From glibc 2.41 on, the rseq area is at its far end, and the kernel writes to that after a sleep.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static __thread char own_data[4 << 20];
static char shared_data[4 << 20];

static void* nap(void* unused) {
  for (int turn = 0; turn < 10; ++turn) usleep(1000);
  return unused;
}

int main(void) {
  memset(own_data, 1, sizeof own_data);
  memset(shared_data, 2, sizeof shared_data);
  pthread_t thread;
  pthread_create(&thread, NULL, nap, NULL);
  nap(NULL);
  pthread_join(thread, NULL);
  printf("%d\n", own_data[getpid() % 4096] + shared_data[getpid() % 4096]);
  return 0;
}
