// Doubles an array under the placement that numagauge recommended: ./example first-touch
#include <cstdio>
#include <exception>
#include <numagauge/placement.hpp>

int main(int argc, char** argv) try {
  // One pinned thread for each core.
  numagauge::Placer placer(argc > 1 ? argv[1] : "first-touch");

  // The placement decides which thread writes each first value, and where its page goes.
  auto values = placer.allocate<double>(5'000'000, [](std::size_t index) { return index; });

  for (int pass = 0; pass < 3; ++pass) {
    values.for_each([](double* data, std::size_t begin, std::size_t end) {
      for (std::size_t index = begin; index < end; ++index) data[index] *= 2;
    });
  }

  double sum = 0;
  for (std::size_t index = 0; index < values.size(); ++index) sum += values.data()[index];
  std::printf("sum %.0f, %.0f%% local\n", sum, 100 * values.local_fraction());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
