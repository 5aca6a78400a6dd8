#include "placement/existing/caller_openmp.hpp"

#include <set>

#include "placement/work/support/first_error.hpp"
#include "topology/affinity.hpp"

// A weak reference finds whatever the program has linked, and is null otherwise. GOMP_parallel is
// what GCC makes of `#pragma omp parallel`; LLVM's and Intel's runtimes have it too.
extern "C" {
[[gnu::weak]] void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_in_parallel();
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}

namespace numagauge::caller_openmp {
namespace {

struct Region {
  const Job& job;
  FirstError error = {};
};

void run_share_of_region(void* data) {
  Region& region = *static_cast<Region*>(data);
  region.error.guard([&] { region.job(omp_get_thread_num(), omp_get_num_threads()); });
}

// A runtime that is linked statically brings only the functions that the program calls.
int count_places() {
  const bool can_list = omp_get_num_places != nullptr && omp_get_place_proc_ids != nullptr;
  return can_list ? omp_get_num_places() : 0;
}

}  // namespace

bool is_present() { return GOMP_parallel != nullptr; }

bool is_in_parallel_region() { return is_present() && omp_in_parallel() != 0; }

std::vector<int> reachable_cpus() {
  const std::vector<int> own = thread_cpus();
  std::set<int> cpus(own.begin(), own.end());
  const int places = count_places();
  for (int place = 0; place < places; ++place) {
    std::vector<int> of_place(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, of_place.data());
    cpus.insert(of_place.begin(), of_place.end());
  }
  return {cpus.begin(), cpus.end()};
}

void run(const Job& job) {
  if (!is_present()) {
    job(0, 1);
    return;
  }
  // Zeros leave the number of threads and their binding to the program's settings.
  Region region{job};
  GOMP_parallel(run_share_of_region, &region, 0, 0);
  region.error.rethrow();
}

}  // namespace numagauge::caller_openmp
