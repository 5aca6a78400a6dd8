#include "microbench/support/stream_workload.hpp"

namespace numagauge::microbench {
namespace {

constexpr Bytes kUnit = 4 * kKiB;
// A shorter item would end before the prefetcher has got going.
constexpr std::size_t kLeastUnitsPerItem = 16;
// For estimates.
constexpr double kOneCoreBytesPerSecond = 15e9;
constexpr std::uint64_t kStamp = 0x0123456789abcdef;

class StreamPasses : public Passes {
 public:
  StreamPasses(const Stage& stage, Operation operation) : Passes(stage), operation_(operation) {}

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units units) {
      const Run run = run_of(units, worker.cluster);
      const Stores stores = stage().cache_resident ? Stores::in_cache : Stores::non_temporal;
      const std::uint64_t sum = run_stream(operation_, run, stores, kStamp);
      if (operation_ == Operation::read && sum != expected_sum(run)) wrong_data();
    });
  }
  void verify(Trial& /*trial*/) override {
    for_own_units([this](std::size_t unit, int cluster) {
      check_output(operation_, run_of({unit, unit + 1}, cluster), kStamp);
    });
  }

 private:
  Run run_of(Units units, int cluster) const {
    Run run{.bytes = units.size() * kUnit, .origin = units.begin * kUnit};
    for (std::size_t array = 0; array < arrays_of(operation_); ++array)
      run.arrays[array] = stage().data.unit(array, units.begin, cluster);
    return run;
  }

  Operation operation_;
};

}  // namespace

Workload stream_workload(Operation operation, Bytes size, const Seating& seats) {
  DataSpec data{Partition::even(divide_up(size, arrays_of(operation) * kUnit), seats), {}};
  for (std::size_t array = 0; array < arrays_of(operation); ++array) {
    ArraySpec spec{fmt::format("array {}", "abc"[array]), kUnit, is_source(operation, array)};
    if (spec.read_only) {
      spec.fill = [operation](std::size_t unit, std::byte* at) {
        fill_stream(operation, {at, kUnit}, unit * kUnit);
      };
    }
    data.arrays.push_back(spec);
  }
  return {
      .data = data,
      .least_grain = kLeastUnitsPerItem,
      .start = [operation](
                   const Stage& stage) { return std::make_unique<StreamPasses>(stage, operation); },
      .bytes_per_pass = data.bytes(),
      .serial_seconds = static_cast<double>(size) / kOneCoreBytesPerSecond};
}

}  // namespace numagauge::microbench
