#include "harness/application/thread_choice.hpp"

#include <algorithm>

namespace numagauge {
namespace {

// Each repetition of a policy that moves pages writes its set from one core and then moves it, at
// about a gigabyte a second. This much in all keeps a brief preset within five minutes.
constexpr Bytes kLargestBriefSet = 6 * kGiB;

}  // namespace

ThreadChoice::ThreadChoice(Request& request)
    : mapping_(request.mapping),
      keeps_time_(request.keeps_time),
      counts_(thread_counts(request, {request.mapping.layout().cores()})),
      bindings_(request.values(kBind)) {
  const bool user_chose =
      request.given(kThreads) || request.given(kBind) || request.given({"size"});
  if (keeps_time_ && !user_chose) keep_time();
}

// Whole clusters are left out, so that those which remain load their banks as they otherwise would.
void ThreadChoice::keep_time() {
  for (int kept = mapping_.clusters() / 2; kept > 1 && memory_sized_set() > kLargestBriefSet;
       kept /= 2) {
    int threads = 0;
    for (int id = 0; id < kept; ++id) threads += static_cast<int>(mapping_.cluster(id).cpus.size());
    counts_ = {threads};
    bindings_ = {Binding::close};
    part_of_machine_ = fmt::format("{} of {} clusters", kept, mapping_.clusters());
  }
}

Sweep ThreadChoice::over(const Sweep& sweep) const {
  return sweep.over(kBind, bindings_).over(kThreads, counts_);
}

Seating ThreadChoice::seats_at(const Point& point) const {
  const Binding binding = point.has(kBind) ? point[kBind] : Binding::spread;
  return mapping_.seat(point[kThreads], binding);
}

int ThreadChoice::most() const { return *std::max_element(counts_.begin(), counts_.end()); }

Bytes ThreadChoice::memory_sized_set() const {
  // Spread threads reach at least as many caches as close ones.
  const bool only_close = bindings_ == std::vector{Binding::close};
  const Point widest =
      Point().with(kThreads, most()).with(kBind, only_close ? Binding::close : Binding::spread);
  return memory_sized(mapping_.machine(), seats_at(widest));
}

bool ThreadChoice::has_time_for_more() const {
  return !keeps_time_ || 2 * memory_sized_set() <= kLargestBriefSet;
}

}  // namespace numagauge
