#include "harness/application/workload.hpp"

namespace numagauge {

void Passes::for_own_units(const std::function<void(std::size_t unit, int cluster)>& check) const {
  stage_.team.run([&](int thread) {
    const Units slice = stage_.data.partition().slices[thread];
    const int cluster = stage_.team.seats()[thread].cluster;
    for (std::size_t unit = slice.begin; unit < slice.end; ++unit) check(unit, cluster);
  });
}

}  // namespace numagauge
