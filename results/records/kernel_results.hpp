// The JSON file of a user's own Google Benchmark program, written with numagauge/benchmark.hpp.
//
// Google Benchmark writes it, so our records travel in its fields. One entry of the context holds a
// journal's header, with a case for each kernel and placement. Each repetition has its figures as
// counters, what it stands on as its label, and its status at the start of its error.
#pragma once

#include <string>
#include <string_view>

#include "results/records/records.hpp"

namespace numagauge {

inline constexpr const char* kKernelContextKey = "numagauge_run";

// "axpy/placement:interleave:0,2". Google Benchmark puts a slash before each argument, so the
// placement's own become commas.
std::string kernel_case_name(std::string_view kernel, std::string placement);
// "invalid: 25% of the array was not..."
std::string kernel_error(Status status, std::string_view reason);

// "size=2GiB threads=64 pages=huge disturbed"
struct KernelLabel {
  static KernelLabel parse(std::string_view text);
  std::string text() const;

  Coordinates axes;
  bool cache_resident = false;
  bool oversubscribed = false;
  Warnings warnings;
};

// Whether the file is there, and looks like one of these.
bool holds_kernel_results(const std::string& path);
// Both throw InputError, with the remedy, for anything else.
Run parse_kernel_results(std::string_view text);
Run load_kernel_results(const std::string& path);

}  // namespace numagauge
