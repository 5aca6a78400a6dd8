#include "harness/counters/counters.hpp"

#include <algorithm>

#include "harness/counters/known_runs.hpp"
#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

bool gives_locality(const Group& group) { return group.gives == Group::Gives::locality; }

bool all_read_zero(const std::vector<KnownRun>& runs) {
  return std::ranges::all_of(runs, [](const KnownRun& run) { return run.counted.empty(); });
}

}  // namespace

Counters::Counters(const Mapping& mapping, const std::string& extra_groups,
                   std::function<void(const std::string&)> say)
    : mapping_(mapping),
      say_(std::move(say)),
      instruments_(mapping.machine(), extra_groups),
      groups_(instruments_.groups()) {
  report_new_gaps();
  try {
    calibrate();
  } catch (const Error& error) {
    groups_.clear();
    record_ = {.missing = record_.missing};
    report_gap({fmt::format("they cannot be calibrated, so none are read: {}", error.what()), ""});
  }
  report_new_gaps();
  std::vector<std::string> names;
  for (const Group& group : groups_) names.push_back(group.name);
  record_.groups = join(names);
}

void Counters::report_gap(const CounterGap& gap) {
  const std::string text =
      gap.fix.empty() ? gap.cause : fmt::format("{} (try: {})", gap.cause, gap.fix);
  record_.missing += record_.missing.empty() ? text : "; " + text;
  say_("counters: " + text);
}

void Counters::report_new_gaps() {
  const std::vector<CounterGap>& gaps = instruments_.gaps();
  for (; reported_gaps_ < gaps.size(); ++reported_gaps_) report_gap(gaps[reported_gaps_]);
}

void Counters::calibrate() {
  Strings scopes;
  for (const Group& group : groups_) scopes.insert(group.scopes.begin(), group.scopes.end());
  const bool needs_runs = std::ranges::any_of(
      groups_, [](const Group& group) { return group.gives != Group::Gives::anything; });
  std::vector<KnownRun> runs;
  if (needs_runs) runs = count_known_runs(mapping_, instruments_, groups_);
  const Calibration calibration = judge_counts(scopes, runs);

  const bool likwid_miscounts = calibration.wrong.contains(metric::kRemoteShare) &&
                                std::ranges::find_if(groups_, gives_locality)->is_likwids;
  const bool switched = likwid_miscounts && switch_to_perf();
  std::vector<Group> calibrated = groups_;
  if (switched) std::erase_if(calibrated, gives_locality);
  // Those that failed meanwhile have had their say, and give no figures.
  std::erase_if(calibrated, [&](const Group& group) { return !instruments_.works(group); });
  record_groups(calibrated, calibration);

  if (switched) {
    report_gap({fmt::format("likwid's local and remote accesses failed their check ({}), so they "
                            "come from perf_event_open",
                            calibration.wrong.at(metric::kRemoteShare)),
                ""});
  } else if (!runs.empty() && !calibrated.empty() && all_read_zero(runs)) {
    report_gap(
        {"the hardware counters read 0, as they do in most virtual machines, so their "
         "metrics are absent; run on bare metal to get them",
         ""});
  }
}

bool Counters::switch_to_perf() {
  const std::optional<Group> perf = instruments_.try_perf_group();
  if (!perf) return false;
  const Calibration calibration =
      judge_counts(perf->scopes, count_known_runs(mapping_, instruments_, {*perf}));
  if (!calibration.wrong.empty()) return false;
  *std::ranges::find_if(groups_, gives_locality) = *perf;
  record_groups({*perf}, calibration);
  return true;
}

void Counters::record_groups(const std::vector<Group>& groups, const Calibration& calibration) {
  for (const Group& group : groups) {
    for (const auto& [name, scope] : group.scopes) {
      const std::optional<std::string> remark = lookup(calibration.remarks, name);
      record_.scopes[name] = remark ? scope + "; " + *remark : scope;
      std::optional<std::string> doubt = lookup(calibration.wrong, name);
      if (!doubt) doubt = lookup(calibration.unchecked, name);
      if (doubt) record_.unreliable[name] = *doubt;
    }
  }
}

Meter* Counters::meter(int round) {
  current_ = round;
  return instruments_.works(groups_[current_]) ? this : nullptr;
}

void Counters::start() {
  instruments_.start(groups_[current_]);
  counting_ = Stopwatch();
}

std::vector<Measure> Counters::stop(const std::vector<int>& cpus, double passes) {
  const Span span{cpus, counting_.seconds(), passes};
  std::vector<Measure> measures = instruments_.stop(groups_[current_], span);
  report_new_gaps();
  return measures;
}

}  // namespace numagauge
