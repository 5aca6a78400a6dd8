// A small OpenMP program with one misplaced array, for the guides to practise on.
// Usage: solver [MIB_PER_ARRAY [STEPS]]
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const long mebibytes = argc > 1 ? strtol(argv[1], NULL, 10) : 512;
  const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 20;
  const long count = (mebibytes << 20) / (long)sizeof(double);
  double* position = malloc(count * sizeof(double));
  double* velocity = malloc(count * sizeof(double));
  if (count < 1 || position == NULL || velocity == NULL) {
    fputs("solver: give a size in MiB that fits the memory twice\n", stderr);
    return 2;
  }

  // One thread fills this array, so Linux puts all of its pages on that thread's node.
  for (long i = 0; i < count; ++i) position[i] = (double)i;

#pragma omp parallel for schedule(static)
  for (long i = 0; i < count; ++i) velocity[i] = (double)(i % 7);

  for (long step = 1; step <= steps; ++step) {
    const double start = omp_get_wtime();
#pragma omp parallel for schedule(static)
    for (long i = 0; i < count; ++i) position[i] += 0.01 * velocity[i];
    printf("step %ld took %.6f s\n", step, omp_get_wtime() - start);
  }
  printf("last position %g\n", position[count - 1]);
  return 0;
}
