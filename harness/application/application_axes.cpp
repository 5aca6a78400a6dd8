#include "harness/application/application_axes.hpp"

namespace numagauge {
namespace {

constexpr int kLongestQueue = 1'000'000;

const Axis<Placement> kAnyPlacement = placement_axis(WorkKind::known);
const Axis<QueueLevels> kQueues =
    choice_axis("queues", "the lowest shared level of the clustered queues", kQueueLevelNames);
const Axis<int> kPrivateItems =
    integer_axis("private-items", "items that a core's own queue holds (4)", 0, kLongestQueue);
const Axis<int> kShareLength = integer_axis(
    "share-length", "items in a cluster's queue before its cores keep any (10 for 4 threads)", 0,
    kLongestQueue);
const Axis<int> kStealLimit = integer_axis(
    "steal-limit", "the most items that one raid takes (20 for 4 threads)", 1, kLongestQueue);
const Axis<int> kProtectedLength = integer_axis(
    "protected-length", "items that raids leave in a queue (10 for 4 threads)", 0, kLongestQueue);

}  // namespace

std::vector<const Flag*> application_flags(std::vector<const Flag*> own) {
  own.insert(own.end(), {&kAnyPlacement, &kThreads, &kBind, &kRuntime, &kPages, &kQueues,
                         &kPrivateItems, &kShareLength, &kStealLimit, &kProtectedLength});
  return own;
}

Axis<Placement> placement_axis(WorkKind work) {
  return {{"placement",
           fmt::format("{}; with banks as in interleave:0=3/2=1; or PAGES+SCHEDULE",
                       join(Placement::names())),
           Flag::Form::list, AxisRole::rival},
          [work](std::string_view text, const Mapping& mapping) {
            return Placement::parse(text, mapping, work);
          },
          [](const Placement& placement) { return placement.name; }};
}

Sweep over_queue_limits(const Sweep& sweep, Request& request, WorkKind work) {
  // Discovered work is what the queues are for, so its cases always state their level.
  std::vector<QueueLevels> usual_levels;
  if (work == WorkKind::discovered) usual_levels.push_back(QueueLevels::cluster);

  Sweep product = sweep.over(kQueues, request.values(kQueues, usual_levels));
  for (const Axis<int>* limit : {&kPrivateItems, &kShareLength, &kStealLimit, &kProtectedLength})
    product = product.over(*limit, request.values(*limit));
  return product;
}

QueueLimits queue_limits_at(const Point& point) {
  QueueLimits limits;
  if (point.has(kPrivateItems)) limits.private_items = point[kPrivateItems];
  if (point.has(kShareLength)) limits.share_length = point[kShareLength];
  if (point.has(kStealLimit)) limits.steal_limit = point[kStealLimit];
  if (point.has(kProtectedLength)) limits.protected_length = point[kProtectedLength];
  if (point.has(kQueues)) limits.levels = point[kQueues];
  return limits;
}

}  // namespace numagauge
