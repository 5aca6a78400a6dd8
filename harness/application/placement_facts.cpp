#include "harness/application/placement_facts.hpp"

namespace numagauge {

void describe_placement(const Placement& placement, CaseFacts& facts) {
  facts.pages = placement.pages_name;
  facts.schedule = placement.schedule.name;
  facts.effort = placement.effort;
  facts.pages_advice = placement.pages_advice;
  facts.schedule_advice = placement.schedule.advice;
  facts.advice_implies_schedule = placement.schedule.is_usual;
  facts.is_baseline = placement.policy->is_baseline && placement.is_plain();
  facts.pays_off_later = placement.policy->pays_off_later;
}

}  // namespace numagauge
