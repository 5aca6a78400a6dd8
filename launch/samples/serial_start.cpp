// Initialises an array serially, works on it in parallel, and prints by its own query how many of
// the pages that each thread works on are on that thread's node.
//
// Usage: serial_start STORY MEBIBYTES [PASSES], where the story is one of
//   openmp    nothing else happens
//   pthreads  the same, with threads of its own
//   static    the array is a static one, of at most 32 MiB
//   early     a parallel region comes before the array exists
//   checked   a thread starts, and the main thread then reads the whole array
//   system    a thread starts, and the main thread then calls system()
//   parallel  the array is initialised in parallel, so nothing is wrong with it
//   shared    the threads keep swapping their parts, so no place is right for a page
//   shifted   after a quarter of the passes, each thread takes over another's part for good
#include <omp.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kValuesPerMiB = (1 << 20) / sizeof(double);
std::array<double, 32 * kValuesPerMiB> static_array;

using Array = std::span<double>;

Array part_of(Array data, int part, int parts) {
  const std::size_t first = data.size() * part / parts;
  const std::size_t end = data.size() * (part + 1) / parts;
  return data.subspan(first, end - first);
}

double share_on(unsigned node, Array data) {
  std::vector<void*> pages;
  for (std::size_t index = 0; index < data.size(); index += getpagesize() / sizeof(double))
    pages.push_back(&data[index]);
  std::vector<int> nodes(pages.size(), -1);
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0);
  return static_cast<double>(std::ranges::count(nodes, node)) / static_cast<double>(pages.size());
}

template <typename Work>
void in_openmp_team(const Work& work) {
#pragma omp parallel
  work(omp_get_thread_num());
}

// No thread ends before all have started, so each keeps a CPU of its own.
template <typename Work>
void in_own_threads(int threads, const Work& work) {
  std::barrier all_done(threads);
  const auto work_and_wait = [&](int thread) {
    work(thread);
    all_done.arrive_and_wait();
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < threads; ++thread) others.emplace_back(work_and_wait, thread);
  work_and_wait(0);
}

void initialise(const std::string& story, Array data, int threads) {
  if (story == "parallel") {
    in_openmp_team([&](int thread) { std::ranges::fill(part_of(data, thread, threads), 1.0); });
    return;
  }
  std::ranges::fill(data, 1.0);
  if (story != "checked" && story != "system") return;
  in_openmp_team([](int /*thread*/) { sched_yield(); });
  if (story == "checked" && std::reduce(data.begin(), data.end()) <= 0) std::abort();
  // NOLINTNEXTLINE(bugprone-command-processor): a story of its own
  if (story == "system" && std::system("true") != 0) std::abort();
}

int shift_of_parts(const std::string& story, int pass, int passes, int threads) {
  if (story == "shared") return pass % threads;
  if (story == "shifted" && pass >= passes / 4) return threads / 2;
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string story = argv[1];
  const std::size_t count = std::stoul(argv[2]) * kValuesPerMiB;
  const int passes = argc > 3 ? std::stoi(argv[3]) : 1;
  const int threads = omp_get_max_threads();
  if (story == "static" && count > static_array.size()) return 2;

  if (story == "early") in_openmp_team([](int /*thread*/) { sched_yield(); });
  const auto on_heap = std::make_unique_for_overwrite<double[]>(count);
  const Array data(story == "static" ? static_array.data() : on_heap.get(), count);
  const auto start = std::chrono::steady_clock::now();
  // The query would end a round, so it is left out where threads have started.
  const bool is_still_serial = story == "openmp";
  initialise(story, data, threads);
  const double on_first_node = is_still_serial ? share_on(0, data) : 0;

  std::vector<unsigned> nodes(threads);
  int shift = 0;
  const auto work = [&](int thread) {
    for (double& value : part_of(data, (thread + shift) % threads, threads)) value = value / 2 + 1;
    syscall(SYS_getcpu, nullptr, &nodes[thread], nullptr);
  };
  for (int pass = 0; pass < passes; ++pass) {
    shift = shift_of_parts(story, pass, passes, threads);
    if (story == "pthreads") {
      in_own_threads(threads, work);
    } else {
      in_openmp_team(work);
    }
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  double local = 0;
  std::string where;
  for (int thread = 0; thread < threads; ++thread) {
    local += share_on(nodes[thread], part_of(data, (thread + shift) % threads, threads)) / threads;
    where += std::to_string(nodes[thread]);
  }
  std::printf("local=%.3f first=%.3f nodes=%s seconds=%.4f value=%g\n", local, on_first_node,
              where.c_str(), seconds.count(), data[count / 2]);
  return 0;
}
