// Latency of a chase that ascends by a fixed stride. While the prefetcher follows, loads are cheap.
#include "microbench/support/chain.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::stride {
namespace {

const Axis<Bytes> kStride = bytes_axis(
    "stride", "bytes from one load to the next, a multiple of 4 (4 to 16KiB)", 4, 16 * kMiB, 4);

void plan_stride(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const Sweep paths = probe.own_paths(
      Sweep()
          .over(kPages, probe.pages())
          .over(kSize, probe.sizes(memory_sized(probe.machine, probe.one_core(0)))));
  plan.section({.x = "stride", .reading = Reading::reach});
  const auto strides = [&](const Point& point) {
    std::vector<Bytes> usual;
    for (Bytes stride = 4; stride <= std::min(16 * kKiB, point[kSize] / 2); stride *= 2)
      usual.push_back(stride);
    return request.values(kStride, usual);
  };
  for (const Point& point : paths.over_each(kStride, strides)) {
    const Bytes stride = point[kStride];
    if (stride > point[kSize] / 2)
      throw InputError("--stride {} is more than half of the size; choose a smaller one", stride);
    if (point[kSize] > kLongestAscent)
      throw InputError("stride takes a --size of at most {}", exact_size(kLongestAscent));
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec site = probe.buffer_at(point);
    const double window = probe.window(13, 4);
    Case& one = probe.add(point, core, site.demand(), window);
    // Each stride has a chain of its own, and they need not all be in memory at once.
    one.batch = one.name;
    one.run = [&mapping, core, site, stride, window](Trial& trial) {
      Chase chase(trial, mapping.machine(), site, stride);
      chase_on(trial, mapping, core, chase,
               [&] { trial.report(metric::kLatency, chase.sample(trial.window(window)).mean_ns); });
    };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "stride",
     .summary = "latency by stride, and how far the prefetcher reaches",
     .metric = metric::kLatency,
     .order = 110,
     .flags = {&kStride, &kCluster, &kBank, &kSize, &kPages},
     .plan = plan_stride});

}  // namespace
}  // namespace numagauge::microbench::stride
