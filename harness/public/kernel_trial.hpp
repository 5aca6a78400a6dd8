// One repetition of a user's kernel under one placement, with the evidence that a Trial gathers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/run/lost_time.hpp"
#include "harness/run/other_work.hpp"
#include "placement/existing/existing_array.hpp"
#include "results/records/kernel_results.hpp"

namespace numagauge {

// It refers to the arrays, which must outlive it.
class KernelTrial {
 public:
  // Places the arrays. Throws Skipped or Invalid as a benchmark would, and Error for arrays or
  // threads that can have no placement. Without `pages`, it makes the benchmarks' usual choice.
  KernelTrial(std::vector<std::span<std::byte>> arrays, const std::string& placement,
              std::optional<PageKind> pages);
  KernelTrial(const KernelTrial&) = delete;
  KernelTrial& operator=(const KernelTrial&) = delete;

  void end_first_pass();
  // After the timed passes. Throws Invalid if pages or threads have strayed.
  void finish(OtherWorkWatch& other_work);

  const std::vector<Measure>& metrics() const { return metrics_; }
  const KernelLabel& label() const { return label_; }

 private:
  // While it lives, the process gets no new huge pages.
  class HugePagesOff {
   public:
    HugePagesOff();
    HugePagesOff(const HugePagesOff&) = delete;
    HugePagesOff& operator=(const HugePagesOff&) = delete;
    ~HugePagesOff();

   private:
    bool were_off_;
  };
  // Nothing may stay armed once the kernel's function is free to end its arrays.
  struct Spans {
    std::vector<std::span<std::byte>> all;
    ~Spans();
  };

  Bytes size() const;
  PageKind choose_pages(std::optional<PageKind> asked) const;
  void describe_case(PageKind pages);
  std::vector<ThreadTimes> read_thread_times() const;
  void check_threads_stayed() const;

  Spans spans_;
  CallerThreads threads_;
  Placement placement_;
  std::optional<HugePagesOff> huge_pages_off_;
  std::vector<ExistingArray> arrays_;
  Stopwatch clock_;
  double first_pass_began_ = 0;
  std::vector<ThreadTimes> before_timed_passes_;
  std::vector<Measure> metrics_;
  KernelLabel label_;
};

}  // namespace numagauge
