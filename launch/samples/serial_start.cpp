// Initialises an array serially, works on it in parallel, and prints by its own query how many of
// the pages that each thread works on are on that thread's node.
// Usage: serial_start openmp|pthreads|early MEBIBYTES [PASSES]; `early` starts threads first.
#include <omp.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

long pages_on(int node, double* begin, const double* end) {
  std::vector<void*> pages;
  for (double* at = begin; at < end; at += getpagesize() / 8) pages.push_back(at);
  std::vector<int> nodes(pages.size(), -1);
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0);
  long count = 0;
  for (const int found : nodes) count += found == node ? 1 : 0;
  return count;
}

template <typename Work>
void on_all(bool openmp, int threads, const Work& work) {
  if (openmp) {
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num());
    return;
  }
  std::atomic<int> finished{0};
  const auto stay = [&](int thread) {
    work(thread);
    for (++finished; finished < threads;) usleep(1000);
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < threads; ++thread) others.emplace_back(stay, thread);
  stay(0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string mode = argv[1];
  const int threads = omp_get_max_threads();
  const std::size_t count = std::stoul(argv[2]) << 17;
  const int passes = argc > 3 ? std::stoi(argv[3]) : 1;
  const auto began = std::chrono::steady_clock::now();
  if (mode == "early") on_all(true, threads, [](int /*thread*/) { sched_yield(); });
  std::vector<double> data(count, 1.0);

  const double pages = static_cast<double>(count * sizeof(double)) / getpagesize();
  const long first = pages_on(0, data.data(), data.data() + count);

  if (mode == "early") std::this_thread::sleep_until(began + std::chrono::seconds(4));

  std::vector<unsigned> nodes(threads);
  const auto start = std::chrono::steady_clock::now();
  on_all(mode != "pthreads", threads, [&](int thread) {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t index = count * thread / threads; index < count * (thread + 1) / threads;
           ++index)
        data[index] = data[index] * 0.5 + 1;
    }
    syscall(SYS_getcpu, nullptr, &nodes[thread], nullptr);
  });
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  long local = 0;
  std::string where;
  for (int thread = 0; thread < threads; ++thread) {
    local += pages_on(static_cast<int>(nodes[thread]), data.data() + count * thread / threads,
                      data.data() + count * (thread + 1) / threads);
    where += std::to_string(nodes[thread]);
  }
  std::printf("local=%.3f first=%.3f nodes=%s seconds=%.4f value=%g\n",
              static_cast<double>(local) / pages, static_cast<double>(first) / pages, where.c_str(),
              seconds.count(), data[count / 2]);
  return 0;
}
