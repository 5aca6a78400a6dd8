// The side of benchmark.hpp that is in the library. Programs have no need to use it themselves.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace numagauge {

struct KernelArray {
  const void* data;
  std::size_t bytes;
};

// Each of a program's kernels under each placement. Errors are thrown as std::runtime_error.
class KernelCases {
 public:
  explicit KernelCases(const std::vector<std::string>& command);
  KernelCases(const KernelCases&) = delete;
  KernelCases& operator=(const KernelCases&) = delete;
  ~KernelCases();

  static std::string help();
  // The command without our own flags.
  std::vector<std::string> benchmark_arguments() const;
  // Returns the name of its case under each placement.
  std::vector<std::string> add_kernel(const std::string& name);
  // The machine and the cases, for the context of the JSON file. Throws if the threads are unbound.
  std::string describe_run() const;
  static std::string context_key();
  bool any_failed() const;

 private:
  friend class KernelCall;
  struct State;
  std::unique_ptr<State> state_;
};

struct KernelOutcome {
  std::string error;  // empty if the call went well
  std::vector<std::pair<std::string, double>> counters;
  std::string label;
};

// One call of a kernel's function. The strings that come back are errors, and empty if all is well.
class KernelCall {
 public:
  KernelCall(KernelCases& cases, const std::string& case_name);
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;
  ~KernelCall();

  // In this order, while the arrays exist.
  std::string place(const std::vector<KernelArray>& arrays);
  void end_first_pass();
  std::string finish();
  void release() noexcept;

  KernelOutcome outcome();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace numagauge
