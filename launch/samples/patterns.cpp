// C++'s ways to allocate, with threads that are started anew for each step. The tests find the
// lines by their comments.
// Usage: patterns SECONDS
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>
#include <vector>

namespace {

constexpr long kThreads = 4;
constexpr long kLength = 3 << 20;
constexpr long kPart = kLength / kThreads;

[[gnu::noinline]] double* allocate_or_die(long length) {
  auto* array = static_cast<double*>(std::malloc(length * sizeof(double)));
  if (array == nullptr) std::abort();
  return array;
}

template <typename Work>
void in_parallel(const Work& work) {
  std::vector<std::thread> team;
  for (long thread = 0; thread < kThreads; ++thread) team.emplace_back(work, thread * kPart);
  for (std::thread& thread : team) thread.join();
}

}  // namespace

int main(int /*count*/, char** words) {
  std::vector<double> field(kLength, 1.0);   // field
  double* weights = new double[kLength];     // weights
  double* left = allocate_or_die(kLength);   // left
  double* right = allocate_or_die(kLength);  // right
  std::fill_n(weights, kLength, 2.0);        // fills weights
  std::fill_n(left, kLength, 0.0);           // fills left
  in_parallel([&](long first) {
    std::fill_n(right + first, kPart, 3.0);  // fills right
  });

  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::duration<double>(std::strtod(words[1], nullptr));
  while (std::chrono::steady_clock::now() < end) {
    in_parallel([&](long first) {
      double sum = 0;
      for (int sweep = 0; sweep < 8; ++sweep) {
        for (long i = 0; i < kLength; i += 64) sum += weights[i];
        for (long i = first; i < first + kPart; i += 8)
          field[i] += left[i] + right[i] + sum;  // uses
      }
    });
  }
  std::printf("%d\n", field[0] > 1 ? 1 : 0);
}
