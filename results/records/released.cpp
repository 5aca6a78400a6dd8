#include "results/records/released.hpp"

#include <array>

namespace numagauge {
namespace {

struct TextTag {
  const char* key;
  std::string CaseFacts::* fact;
};
constexpr std::array kTextTags{
    TextTag{"pages", &CaseFacts::pages},
    TextTag{"schedule", &CaseFacts::schedule},
    TextTag{"serial_case", &CaseFacts::serial_case},
    TextTag{"fits", &CaseFacts::fits_cache},
    TextTag{"command", &CaseFacts::command},
    TextTag{"note", &CaseFacts::note},
    TextTag{"part", &CaseFacts::part_of_machine},
};
constexpr const char* kEffortTag = "effort";
constexpr const char* kRivalsTag = "rivals";
constexpr const char* kDistanceTag = "path";
constexpr const char* kJudgedTag = "verdict";

// These tables are closed: a policy or schedule that came later stores its own advice.
const Strings kReleasedPagesAdvice{
    {"serial-touch", "change nothing about allocation"},
    {"autonuma", "leave kernel.numa_balancing on and set no memory policy"},
    {"one-bank", "start it with numactl --membind=NODE"},
    {"interleave",
     "start it with numactl --interleave=all, or numagauge exec --placement interleave"},
    {"first-touch",
     "initialise each array in a parallel loop with the same static schedule as the loops that "
     "use it, and set OMP_PROC_BIND=spread OMP_PLACES=cores"},
    {"next-touch", "start it with numagauge exec --placement auto-next-touch"},
    {"replicate",
     "give each node its own copy of the read-only data (numa_alloc_onnode), and pin the threads"},
    {"clustered",
     "bind each node's part of the data to it with mbind, and pin that part's threads there"}};
const Strings kReleasedScheduleAdvice{
    {"static", "use schedule(static)"},
    {"dynamic", "use schedule(dynamic), or OpenMP tasks for work that is found on the way"},
    {"waterfall", "give each thread a queue, and hand new items to the next thread"},
    {"clustered",
     "keep a queue for each node, and put an item in the queue of the node that holds its data"},
    {"flat-stealing", "use a work-stealing runtime such as oneTBB"},
    {"clustered-stealing",
     "keep a queue for each node, put an item where its data is, and let an idle node take from "
     "its nearest neighbour"}};

// The stored metrics by which 0.1.0's benchmarks are ranked or compared.
constexpr std::array kReleasedRankedMetrics{
    metric::kTime,         metric::kLatency,      metric::kBandwidth,  metric::kSlowdown,
    metric::kRelativeCost, metric::kProgramScore, metric::kProgramCost};

std::string released_pages_advice(const std::string& pages) {
  if (pages.starts_with("interleave:"))
    return fmt::format("allocate with numagauge::Placer and the placement \"{}\"", pages);
  const std::string policy = pages.substr(0, pages.find(':'));
  return lookup(kReleasedPagesAdvice, policy).value_or("");
}

int integer_tag(const Strings& tags, const char* key) {
  const auto text = lookup(tags, key);
  return text ? static_cast<int>(to_integer(*text).value_or(0)) : 0;
}

}  // namespace

Strings released_tags(const CaseFacts& facts) {
  Strings tags;
  for (const auto& [key, fact] : kTextTags) {
    if (!(facts.*fact).empty()) tags[key] = facts.*fact;
  }
  const bool is_rival = !facts.pages.empty() || !facts.command.empty();
  if (is_rival) tags[kEffortTag] = std::to_string(facts.effort);
  if (facts.rivals > 0) tags[kRivalsTag] = std::to_string(facts.rivals);
  if (facts.distance) tags[kDistanceTag] = facts.distance->text();
  if (!facts.judged) tags[kJudgedTag] = "no";
  return tags;
}

CaseFacts facts_of_released(const Strings& tags, const Coordinates& axes) {
  CaseFacts facts;
  for (const auto& [key, fact] : kTextTags) facts.*fact = lookup(tags, key).value_or("");
  facts.effort = integer_tag(tags, kEffortTag);
  facts.rivals = integer_tag(tags, kRivalsTag);
  if (const auto path = lookup(tags, kDistanceTag)) facts.distance = Distance::parse(*path);
  facts.judged = lookup(tags, kJudgedTag) != "no";

  // 0.1.0 knew the rest from the names of the policy and the schedule.
  facts.pages_advice = released_pages_advice(facts.pages);
  facts.schedule_advice = lookup(kReleasedScheduleAdvice, facts.schedule).value_or("");
  facts.advice_implies_schedule = facts.schedule == "static";
  facts.pays_off_later = facts.pages == "next-touch";
  const auto placement = lookup(axes, axis_name::kPlacement);
  facts.is_baseline = placement == "as-is" || placement == "one-bank";
  return facts;
}

Better direction_of_released(std::string_view name, std::string_view unit) {
  for (const Metric& known : kReleasedRankedMetrics) {
    if (known.name == name && known.unit == unit) return known.better;
  }
  return Better::neither;
}

}  // namespace numagauge
