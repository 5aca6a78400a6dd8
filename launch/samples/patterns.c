// Arrays with planted patterns, for `profile`. The tests find the lines by their comments.
// Usage: patterns SECONDS FILE
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The loops use one number of each cache line, or of each page.
enum { kLine = 8, kPage = 512 };
enum { kMiB = 1 << 20, kInMiB = kMiB / sizeof(double), kLength = 8 * kInMiB };

static double grid[kLength];

// The kernel's default for huge pages differs between machines, so each array states its own.
static void advise(void* array, size_t length, int advice) {
  const size_t into_page = (size_t)array % 4096;
  madvise((char*)array - into_page, length * sizeof(double) + into_page, advice);
}

int main(int count, char** words) {
  if (count != 3) return 2;
  const long fine_length = omp_get_max_threads() * (long)kInMiB;
  double* serial = malloc(kLength * sizeof(double));                     // serial
  double* right = malloc(kLength * sizeof(double));                      // right
  double* table = malloc(kLength * sizeof(double));                      // table
  double* counts = calloc(kLength, sizeof(double));                      // counts
  double* idle = malloc(kLength * sizeof(double));                       // idle
  double* fine = aligned_alloc(2 * kMiB, fine_length * sizeof(double));  // fine
  double* small_pages[] = {serial, right, table, counts, idle, grid};
  for (int index = 0; index < 6; ++index) advise(small_pages[index], kLength, MADV_NOHUGEPAGE);
  advise(fine, fine_length, MADV_HUGEPAGE);
  const int file = open(words[2], O_RDONLY);
  const double* mapped = mmap(NULL, kLength * sizeof(double), PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) return 2;

  for (long i = 0; i < kLength; i += kLine) serial[i] = i;       // fills serial
  for (long i = 0; i < kLength; i += kLine) grid[i] = i;         // fills grid
  for (long i = 0; i < kLength; i += kLine) counts[i] = 1;       // fills counts
  memset(table, 1, kLength * sizeof(double));                    // fills table
  if (read(file, idle, kLength * sizeof(double)) < 0) return 2;  // fills idle
#pragma omp parallel for schedule(static)
  for (long i = 0; i < kLength; i += kLine) right[i] = i;  // fills right
#pragma omp parallel for schedule(static)
  for (long i = 0; i < fine_length; i += kLine) fine[i] = i;  // fills fine

  const double end = omp_get_wtime() + strtod(words[1], NULL);
  double sum = 0;
  int goes_on = 1;
#pragma omp parallel reduction(+ : sum)
  {
    double* scratch = calloc(kInMiB, sizeof(double));  // scratch
    while (goes_on) {
#pragma omp for schedule(static) nowait
      for (long i = 0; i < kLength; i += kLine) serial[i] += right[i] + grid[i];  // uses blocks
#pragma omp for schedule(static) nowait
      for (long i = 0; i < fine_length; i += kLine) fine[i] += 1;
      for (long i = 0; i < kLength; i += kPage) sum += table[i] + mapped[i];
      for (long i = 0; i < kInMiB; i += kLine) scratch[i] += 1;
      for (long i = 0; i < kLength; i += kPage) {
#pragma omp atomic
        counts[i] += 1;
      }
#pragma omp barrier
#pragma omp single
      goes_on = omp_get_wtime() < end;
    }
    sum += scratch[0];
  }
  printf("%d\n", sum > 0 && serial[kLine] > 0);
  return 0;
}
