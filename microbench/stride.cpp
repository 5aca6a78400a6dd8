// Latency by stride: nanoseconds a load, in a chase that ascends by a fixed number of bytes.
//
// Why this is sound: each load yields the next address, so only a prefetcher can hide its latency.
// While the prefetcher follows the stride, loads are cheap, and the curve rises where it gives up.
// A long stride takes several laps that together visit every line, so the caches cannot hold it.
#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::stride {
namespace {

constexpr Bytes kShortestStride = 4;  // one link
constexpr Bytes kLongestUsualStride = 16 * kKiB;
constexpr std::size_t kUsualStrides = 13;
constexpr double kBudgetSeconds = 4;

const Axis<Bytes> kStride =
    bytes_axis("stride", "bytes from one load to the next, a multiple of 4 (4 to 16KiB)",
               kShortestStride, 16 * kMiB, kShortestStride);

void measure(Trial& trial, const Seating& core, const BufferSpec& buffer, Bytes stride,
             double window) {
  Chase chase(trial, buffer, stride);
  Latency latency;
  // The harness pins the thread, takes the page census, reads the counters and repeats.
  trial.measure({
      .threads = core,
      .warm_up = [&](Team&) { chase.warm_up(); },
      .body = [&](Team&) { latency = chase.sample(trial.window(window)); },
      .verify = [&](Team&) { chase.verify(); },
  });
  trial.report(metric::kLatency, latency.mean_ns);
}

std::vector<Bytes> strides_for(Bytes size, Request& request) {
  if (size > kLongestAscent)
    throw InputError("stride takes a --size of at most {}", exact_size(kLongestAscent));
  std::vector<Bytes> usual;
  for (Bytes stride = kShortestStride; stride <= std::min(kLongestUsualStride, size / 2);
       stride *= 2)
    usual.push_back(stride);
  std::vector<Bytes> strides = request.values(kStride, usual);
  for (const Bytes stride : strides) {
    if (stride > size / 2)
      throw InputError("--stride {} is more than half of the size; choose a smaller one", stride);
  }
  return strides;
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Sweep sweep =
      probe
          .own_paths(
              Sweep().over(kProbePages, probe.pages()).over(kSize, probe.sizes_for_one_core()))
          .over_each(kStride,
                     [&](const Point& point) { return strides_for(point[kSize], request); });
  const double window = probe.window(kUsualStrides, kBudgetSeconds);

  plan.section({.x = kStride.name, .reading = Reading::reach});
  for (const Point& point : sweep) {
    const Seating core = probe.one_core(point[kCluster]);
    const BufferSpec buffer = probe.buffer_at(point);
    Case& added = probe.add(point, core, buffer.demand(), window);
    // Each stride has a chain of its own, and they need not all be in memory at once.
    added.batch = added.name;
    added.run = [=](Trial& trial) { measure(trial, core, buffer, point[kStride], window); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "stride",
     .summary = "latency by stride, and how far the prefetcher reaches",
     .metric = metric::kLatency,
     .order = 110,
     .flags = {&kStride, &kCluster, &kBank, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::stride
