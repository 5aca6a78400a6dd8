// The side of Team that runs on OpenMP's threads.
#include <omp.h>

#include "placement/work/team.hpp"

namespace numagauge {

int openmp_thread_limit() { return omp_get_thread_limit(); }

void Team::run_on_openmp(const Job& job) {
  omp_set_dynamic(0);
  int granted = 0;
#pragma omp parallel num_threads(size())
  {
    const int thread = omp_get_thread_num();
    if (thread == 0) granted = omp_get_num_threads();
    if (omp_get_num_threads() == size()) perform(thread, job);
  }
  if (granted != size()) {
    throw Skipped("OpenMP gave {} of {} threads; unset OMP_THREAD_LIMIT or use --runtime pthreads",
                  granted, size());
  }
}

// An idle libgomp worker would spin for 9 ms, or for ever under OMP_WAIT_POLICY=active.
void Team::end_openmp_threads() { omp_pause_resource_all(omp_pause_soft); }

}  // namespace numagauge
