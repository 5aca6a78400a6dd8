// The axes that several benchmarks share.
#pragma once

#include <string>
#include <vector>

#include "harness/plan/request.hpp"
#include "placement/channels/channels.hpp"
#include "topology/working_set.hpp"

namespace numagauge {

// A working set in bytes, or a shape.
struct Size {
  Bytes bytes = 0;
  std::vector<std::size_t> shape = {};
};
// Takes bytes, and shapes of exactly `dimensions` numbers.
Axis<Size> size_axis(std::size_t dimensions, const std::string& help);

inline constexpr int kMostThreads = 8192;
// What `--threads sweep` reads as, until thread_counts spells it out.
inline constexpr int kSweep = 0;
Axis<int> threads_axis();
inline const Axis<int> kThreads = threads_axis();
// From 1 to `most`: the powers of two, half-way steps, and `most` itself.
std::vector<int> sweep_up_to(int most);
std::vector<int> thread_counts(Request& request, const std::vector<int>& defaults);

inline const Axis<Binding> kBind =
    choice_axis("bind", "fewer threads than cores spread over the clusters, or fill them in turn",
                kBindingNames);
inline const Axis<PageKind> kPages =
    choice_axis(axis_name::kPages, "page size (huge where the kernel allows it)", kPageKindNames);

inline const Axis<ChannelMode> kChannel = choice_axis(
    "channel", "who copies: the caller, or a helper thread for each channel", kChannelModeNames);

// Halves a default size until it is within the limit, and notes that it did.
Bytes shrink_to(Bytes limit, Bytes wanted, std::vector<std::string>& notes);

}  // namespace numagauge
