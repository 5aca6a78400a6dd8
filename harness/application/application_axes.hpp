// The flags that every application takes.
#pragma once

#include <vector>

#include "harness/plan/axes.hpp"
#include "placement/placement.hpp"
#include "placement/work/queues/queue_setup.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

// The application's own flags, followed by those of every application.
std::vector<const Flag*> application_flags(std::vector<const Flag*> own);

// The axis `placement`, also for probes that take a page policy.
Axis<Placement> placement_axis(WorkKind work);

inline const Axis<Runtime> kRuntime = choice_axis("runtime", "threads", kRuntimeNames);

// The sweep, over whichever of the clustered queues' settings the request names.
Sweep over_queue_limits(const Sweep& sweep, Request& request, WorkKind work);
// The thesis's numbers, with those that the point has in their place.
QueueLimits queue_limits_at(const Point& point);

// For applications that have only their fastest kernel.
enum class OnlyKernel { simd };
inline const Axis<OnlyKernel> kOnlyKernel =
    choice_axis("kernel", "the only one", Names<OnlyKernel>{"kernel", {"simd"}});
inline Sweep with_only_kernel(const Point& point, Request& request) {
  return Sweep(point).over(kOnlyKernel, request.values(kOnlyKernel, {OnlyKernel::simd}));
}

}  // namespace numagauge
