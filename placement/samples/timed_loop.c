// Prints the seconds of each of a few sweeps over an array, for scripts/model.
// Usage: timed_loop START MEBIBYTES
// START is "parallel", "serial", or a placement that follows a serial start.
#include <numagauge/numagauge.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { kSweeps = 3, kDoublesPerLine = 8 };

static void sweep(double* values, size_t count) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < count; i += kDoublesPerLine) values[i] += 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const char* start = argv[1];
  const size_t bytes = strtoul(argv[2], NULL, 10) << 20;
  const size_t count = bytes / sizeof(double);
  double* values = malloc(bytes);
  const int in_parallel = strcmp(start, "parallel") == 0;
  // Huge pages across the borders of so small an array would slow the parallel start down, and
  // flatter the others.
  if (in_parallel) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);

#pragma omp parallel for schedule(static) if (in_parallel)
  for (size_t i = 0; i < count; i += kDoublesPerLine) values[i] = 0;

  const int is_placed = !in_parallel && strcmp(start, "serial") != 0;
  if (is_placed && numagauge_place(values, bytes, start) != 0) {
    fprintf(stderr, "%s\n", numagauge_error());
    return 1;
  }
  sweep(values, count);
  for (int timed = 0; timed < kSweeps; ++timed) {
    const double began = omp_get_wtime();
    sweep(values, count);
    printf("%f\n", omp_get_wtime() - began);
  }
  free(values);
  return 0;
}
