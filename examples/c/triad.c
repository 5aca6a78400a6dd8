// Places arrays that one thread has filled: OMP_PROC_BIND=spread OMP_PLACES=cores ./triad
#include <numagauge/numagauge.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const char* placement = argc > 1 ? argv[1] : "first-touch";
  const size_t count = 2500000;
  const size_t bytes = count * sizeof(double);
  double* a = malloc(bytes);
  double* b = malloc(bytes);
  if (a == NULL || b == NULL) return 1;

  // The main thread writes everything, so every page lands on its node.
  for (size_t i = 0; i < count; ++i) {
    a[i] = 1;
    b[i] = (double)i;
  }
  const double before = numagauge_local_fraction(a, bytes);

  if (numagauge_place(a, bytes, placement) != 0 || numagauge_place(b, bytes, placement) != 0) {
    fprintf(stderr, "%s\n", numagauge_error());
    return 1;
  }

#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < count; ++i) a[i] += 3 * b[i];

  const double after = numagauge_local_fraction(a, bytes);
  if (after >= 0) printf("%.0f%% local before, %.0f%% after\n", 100 * before, 100 * after);
  printf("last value %.0f\n", a[count - 1]);
  free(a);
  free(b);
  return 0;
}
