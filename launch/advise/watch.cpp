#include "launch/advise/watch.hpp"

#include <algorithm>

#include "harness/run/lost_time.hpp"

namespace numagauge {
namespace {

// The pause between two samples is this share of the time so far, within the limits below.
constexpr double kPauseShare = 0.1;
constexpr double kShortestPauseSeconds = 0.02;
constexpr double kShortestDiscoveryPauseSeconds = 0.002;
constexpr double kLongestPauseSeconds = 1;
// In a timed run, sampling threads and sampling memory should each take at most this share of a
// CPU.
constexpr double kEvidenceShare = 0.03;
// A thread that is not runnable just now is busy if it has had this share of a CPU.
constexpr double kLeastBusyShare = 0.25;
// A sample is steady with this share of the program's busy threads, and of its memory.
constexpr double kSteadyShare = 0.75;
// More CPU time than the busy threads explain, by this factor, belongs to threads that were missed.
constexpr double kMostUnexplained = 1.05;

// The last one of about the full size, if it is in the later half. An earlier one may show pages
// that were still to be allocated or moved.
const WatchSample* late_memory(const std::vector<const WatchSample*>& steady) {
  double largest = 0;
  for (const WatchSample* sample : steady) {
    if (sample->memory) largest = std::max(largest, sample->memory->total());
  }
  for (std::size_t count = steady.size(); count > steady.size() / 2; --count) {
    const WatchSample* sample = steady[count - 1];
    if (sample->memory && largest > 0 && sample->memory->total() >= kSteadyShare * largest)
      return sample;
  }
  return nullptr;
}

}  // namespace

double WatchSample::busy() const {
  double sum = 0;
  for (const auto& [node, threads] : busy_by_node) sum += threads;
  return sum;
}

std::optional<WatchSample> steady_part(const std::vector<WatchSample>& samples, double mean_cpus) {
  if (samples.size() < 2) return std::nullopt;
  std::vector<double> counts;
  for (const WatchSample& sample : samples) counts.push_back(sample.busy());
  std::ranges::sort(counts, std::greater());
  // A count must be seen twice to be held.
  const double held = counts[1];
  const bool missed_more = held < kSteadyShare * counts[0] || mean_cpus > kMostUnexplained * held;
  if (held == 0 || missed_more) return std::nullopt;

  std::vector<const WatchSample*> steady;
  WatchSample mean;
  for (const WatchSample& sample : samples) {
    if (sample.busy() < kSteadyShare * held) continue;
    steady.push_back(&sample);
    mean.seconds += sample.seconds;
    for (const auto& [node, threads] : sample.busy_by_node)
      mean.busy_by_node[node] += threads * sample.seconds;
  }
  for (auto& [node, threads] : mean.busy_by_node) threads /= mean.seconds;
  if (const WatchSample* late = late_memory(steady)) {
    mean.memory = late->memory;
    mean.huge_share = late->huge_share;
  }
  return mean;
}

double Watch::seconds_until_due() const {
  const bool is_discovery = purpose_ == Purpose::discovery;
  const double shortest = is_discovery ? kShortestDiscoveryPauseSeconds : kShortestPauseSeconds;
  const double affordable = is_discovery ? 0 : thread_sample_cost_ / kEvidenceShare;
  const double wanted = std::max(kPauseShare * last_sample_at_, affordable);
  return last_sample_at_ + std::clamp(wanted, shortest, kLongestPauseSeconds) - running_.seconds();
}

WatchSample Watch::count_busy(const FamilySample& family) {
  WatchSample sample{.seconds = running_.seconds() - last_sample_at_};
  for (const auto& [id, thread] : family.threads) {
    const double before = threads_.contains(id) ? threads_.at(id).cpu_seconds : 0;
    const bool has_worked = thread.cpu_seconds - before > kLeastBusyShare * sample.seconds;
    const bool is_busy = thread.is_runnable || has_worked;
    if (!is_busy || !machine_.has_cpu(thread.cpu)) continue;
    ++sample.busy_by_node[machine_.domain_of(thread.cpu).nearest];
    cpus_.insert(thread.cpu);
  }
  threads_ = family.threads;
  return sample;
}

// The first sample of a more parallel part is worth more than its share of the time.
bool Watch::is_memory_due(double busy) const {
  if (purpose_ == Purpose::discovery) return true;
  const bool is_affordable = running_.seconds() >= next_memory_at_;
  if (busy == 0 || busy < kSteadyShare * most_busy_) return false;
  return is_affordable || kSteadyShare * busy > busy_at_last_memory_;
}

void Watch::add_memory(const FamilySample& family, WatchSample& sample) {
  const double before = thread_cpu_seconds();
  MemorySample memory = sample_memory(family.processes);
  if (purpose_ == Purpose::evidence_with_page_sizes)
    sample.huge_share = huge_page_share(family.processes);
  next_memory_at_ = running_.seconds() + (thread_cpu_seconds() - before) / kEvidenceShare;
  busy_at_last_memory_ = sample.busy();

  for (const auto& [file, bytes] : memory.bytes_by_file)
    bytes_by_file_[file] = std::max(bytes_by_file_[file], bytes);
  private_bytes_ = std::max(private_bytes_, memory.private_bytes);
  memory.bytes_by_file.clear();
  sample.memory = std::move(memory);
}

void Watch::sample(const std::vector<int>& ranks) {
  const double before = thread_cpu_seconds();
  const FamilySample family = sample_family(ranks);
  WatchSample sample = count_busy(family);
  thread_sample_cost_ = thread_cpu_seconds() - before;
  last_sample_at_ = running_.seconds();
  if (ranks.empty()) return;
  most_busy_ = std::max(most_busy_, sample.busy());
  if (is_memory_due(sample.busy())) add_memory(family, sample);
  samples_.push_back(std::move(sample));
}

}  // namespace numagauge
