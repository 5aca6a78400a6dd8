// Samples where another program's pages and threads are, and tells that for its steady part.
//
// The steady part is made of the samples with about as many busy threads as the program ever keeps
// busy. So neither a serial start nor a serial end shows in it, and no thread that sleeps.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/clock.hpp"
#include "launch/advise/process_sample.hpp"
#include "topology/machine.hpp"

namespace numagauge {

struct WatchSample {
  double seconds = 0;  // since the one before
  std::map<int, double> busy_by_node;
  std::optional<MemorySample> memory = std::nullopt;
  double huge_share = 0;  // goes with `memory`

  double busy() const;
};

// The mean of the steady samples' threads, and the memory of a late one. `mean_cpus` is the whole
// run's CPU time over its length. Nothing if the samples may have missed the parallel part.
std::optional<WatchSample> steady_part(const std::vector<WatchSample>& samples, double mean_cpus);

class Watch {
 public:
  enum class Purpose {
    evidence,
    evidence_with_page_sizes,
    discovery  // for a run that is not timed, and so can bear more samples of its memory
  };

  // The machine must outlive the watch.
  Watch(const Machine& machine, Purpose purpose) : machine_(machine), purpose_(purpose) {}

  bool is_due() const { return seconds_until_due() <= 0; }
  double seconds_until_due() const;
  // Samples the ranks and their descendants.
  void sample(const std::vector<int>& ranks);

  const std::vector<WatchSample>& samples() const { return samples_; }
  std::size_t cpus_used() const { return cpus_.size(); }
  // The most that was seen of each.
  const std::map<std::string, double>& bytes_by_file() const { return bytes_by_file_; }
  double private_bytes() const { return private_bytes_; }

 private:
  WatchSample count_busy(const FamilySample& family);
  bool is_memory_due(double busy) const;
  void add_memory(const FamilySample& family, WatchSample& sample);

  const Machine& machine_;
  Purpose purpose_;
  Stopwatch running_;
  double last_sample_at_ = 0;
  double thread_sample_cost_ = 0;
  double next_memory_at_ = 0;
  double most_busy_ = 0;
  double busy_at_last_memory_ = 0;
  std::map<int, ThreadSample> threads_;
  std::vector<WatchSample> samples_;
  std::set<int> cpus_;
  std::map<std::string, double> bytes_by_file_;
  double private_bytes_ = 0;
};

}  // namespace numagauge
