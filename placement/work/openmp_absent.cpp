// The installed libraries have this in place of the *_openmp.cpp files. Their Teams run on
// pthreads, and placement/existing/caller_openmp.hpp says why they must link no OpenMP runtime.
#include "placement/work/scheduler.hpp"

namespace numagauge {
namespace {

[[noreturn]] void refuse_openmp() { throw Error("the library has no OpenMP; report a bug"); }

}  // namespace

void Team::run_on_openmp(const Job& /*job*/) { refuse_openmp(); }
void Team::end_openmp_threads() {}
void Scheduler::run_openmp_loop(const Body& /*body*/) { refuse_openmp(); }
void Scheduler::run_openmp_tasks(Item /*seed*/, const Body& /*body*/) { refuse_openmp(); }

}  // namespace numagauge
