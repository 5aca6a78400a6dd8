#include "harness/application/work_counts.hpp"

#include "harness/run/trial.hpp"
#include "results/records/metrics.hpp"

namespace numagauge {

WorkCounts::WorkCounts(const Stage& stage)
    : stage_(stage),
      raids_before_(stage.scheduler.raids()),
      items_by_cluster_(stage.team.mapping().clusters()) {}

void WorkCounts::add_last_pass() {
  const std::vector<std::uint64_t> items = stage_.scheduler.items_by_cluster();
  for (std::size_t cluster = 0; cluster < items.size(); ++cluster)
    items_by_cluster_[cluster] += static_cast<double>(items[cluster]);
  imbalance_ += imbalance(items, stage_.team.seats());
  ++passes_added_;
}

void WorkCounts::report(Trial& trial, double passes) const {
  const Raids raids = stage_.scheduler.raids();
  const std::vector<Part>& parts = stage_.data.partition().parts;
  trial.report(metric::kImbalance, imbalance_ / passes_added_);
  trial.report(metric::kSteals, static_cast<double>(raids.count - raids_before_.count) / passes);
  for (const Part& part : parts) {
    trial.report(metric::kItemsCluster, part.cluster,
                 items_by_cluster_[part.cluster] / passes_added_);
  }
  if (!stage_.scheduler.schedule().steals()) return;
  for (const Part& part : parts) {
    const std::uint64_t stolen =
        raids.stolen_from[part.cluster] - raids_before_.stolen_from[part.cluster];
    trial.report(metric::kStolenFromCluster, part.cluster, static_cast<double>(stolen) / passes);
  }
}

}  // namespace numagauge
