#include "harness/counters/instruments.hpp"

#include <algorithm>

#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

std::vector<Group> groups_named(const std::string& comma_list, const Likwid& likwid) {
  if (comma_list.empty()) return {};
  const std::vector<std::string>& offered = likwid.groups();
  std::vector<Group> groups;
  for (const std::string& typed : split(comma_list, ',')) {
    const std::string name = known_spelling(typed, offered);
    if (std::find(offered.begin(), offered.end(), name) == offered.end()) {
      throw InputError("--counter-group: {}", unknown_name("likwid group", name, offered));
    }
    groups.push_back({.name = name, .source = "likwid's " + name});
  }
  return groups;
}

}  // namespace

Instruments::Instruments(const Machine& machine, const std::string& extra_groups)
    : machine_(machine), processor_(find_processor(platform_, "")) {
  std::optional<CounterGap> likwid_gap;
  try {
    set_up_likwid(extra_groups);
  } catch (const LikwidError& error) {
    // What was found missing so far would only hide the cause.
    groups_.clear();
    gaps_.clear();
    likwid_.reset();
    likwid_gap = explain_likwid_fault(error.fault(), platform_);
  }
  if (std::ranges::count(groups_, Group::Gives::locality, &Group::gives) == 0) set_up_perf();
  if (likwid_gap) {
    if (perf_) {
      likwid_gap->cause +=
          ", so memory and links are not counted, and local and remote accesses "
          "come from perf_event_open";
    }
    for (CounterGap& gap : gaps_) {
      if (fix_includes(*likwid_gap, gap)) gap.fix.clear();
    }
    gaps_.insert(gaps_.begin(), *likwid_gap);
  }
  if (groups_.empty() && !platform_.has_counters) add_gap(no_counters_gap());
}

void Instruments::add_gap(const CounterGap& gap) {
  if (std::ranges::count(gaps_, gap.cause, &CounterGap::cause) == 0) gaps_.push_back(gap);
}

void Instruments::give_up_likwid(const LikwidError& error) {
  likwid_.reset();
  add_gap(explain_likwid_fault(error.fault(), platform_));
}

void Instruments::set_up_likwid(const std::string& extra_groups) {
  const Likwid& likwid = likwid_.emplace(machine_.cpu_ids());
  const std::vector<Group> extras = groups_named(extra_groups, likwid);
  processor_ = find_processor(platform_, likwid.processor());

  // Without a source in likwid, locality is left to the kernel's events, and those say what lacks.
  if (!processor_.locality.empty() || !processor_.events) {
    add_quantity(Group::Gives::locality, processor_.locality, metric::kRemoteShare);
  }
  add_quantity(Group::Gives::memory, processor_.memory, metric::kMemoryBandwidth);
  const bool has_stand_in = std::ranges::any_of(groups_, &Group::stands_for_link);
  if (machine_.packages() > 1 && !has_stand_in) {
    add_quantity(Group::Gives::link, processor_.link, metric::kInterSocketTraffic);
  }
  for (const Group& group : extras) {
    if (const auto refusal = add_groups({group})) add_gap({*refusal, ""});
  }
}

void Instruments::add_quantity(Group::Gives gives, const std::vector<LikwidSource>& sources,
                               const std::string& metric_name) {
  const SourceChoice choice =
      choose_source(sources, platform_, likwid_->build().version, likwid_->groups());
  const std::optional<std::string> refusal =
      choice.source ? add_groups(groups_of(*choice.source, gives, machine_)) : choice.why_not;
  if (!refusal) return;
  const bool upgrade_helps = !choice.newer_likwid.empty();
  add_gap({fmt::format("likwid gives no {}: {}", metric_name, *refusal),
           upgrade_helps ? likwid_upgrade_command(choice.newer_likwid) : ""});
}

std::optional<std::string> Instruments::add_groups(std::vector<Group> groups) {
  for (Group& group : groups) {
    const std::optional<std::vector<std::string>> metrics = likwid_->add(group.name);
    const std::string printed = likwid_->printed();
    // likwid only warns of an event that it does not know, and then counts it as 0.
    const bool lacks_event = printed.find("not found") != std::string::npos;
    const bool is_usable = metrics && (!lacks_event || group.gives == Group::Gives::anything);
    if (is_usable) group.scopes = scopes_of(group, *metrics, machine_);
    if (group.scopes.empty()) {
      return fmt::format("the group {} cannot be set up{}", group.name, quote_likwid(printed));
    }
    // Some refusals come only now, such as the kernel's to a likwid that is built on perf_event.
    likwid_->start(group.name);
    const std::string printed_at_start = likwid_->printed();
    likwid_->stop(group.name);
    // If the kernel lacks an event, such a likwid prints that and goes on. For a memory channel or
    // a link that may be harmless, so those are left to the calibration.
    const bool lacks_core_event = group.gives == Group::Gives::locality &&
                                  printed_at_start.find("Setup of event") != std::string::npos;
    if (lacks_core_event) {
      return fmt::format("the group {} cannot start{}", group.name, quote_likwid(printed_at_start));
    }
  }
  groups_.insert(groups_.end(), groups.begin(), groups.end());
  return std::nullopt;
}

Group Instruments::open_perf_group() {
  const PerfEvents& events = processor_.events.value();
  perf_.emplace(events);
  Group group{.name = "perf_event_open",
              .gives = Group::Gives::locality,
              .source = "perf_event_open",
              .covers = events.covers + ", of the measured threads",
              .is_likwids = false};
  group.scopes = locality_scopes(group);
  return group;
}

void Instruments::set_up_perf() {
  if (!processor_.events) return;
  try {
    groups_.insert(groups_.begin(), open_perf_group());
  } catch (const PerfRefusal& refusal) {
    add_gap(explain_perf_refusal(refusal.error_number(), platform_));
  }
}

std::optional<Group> Instruments::try_perf_group() {
  if (!processor_.events) return std::nullopt;
  try {
    return open_perf_group();
  } catch (const PerfRefusal&) {
    return std::nullopt;
  }
}

bool Instruments::works(const Group& group) const {
  return group.is_likwids ? likwid_.has_value() : perf_.has_value();
}

void Instruments::start(const Group& group) {
  if (!works(group)) return;
  try {
    if (group.is_likwids) {
      likwid_->start(group.name);
    } else {
      perf_->start();
    }
  } catch (const LikwidError& error) {
    give_up_likwid(error);
  }
}

std::vector<Measure> Instruments::stop(const Group& group, const Span& span) {
  if (!works(group)) return {};
  if (!group.is_likwids) return stop_perf(span);
  try {
    return derive(group, likwid_->stop(group.name), machine_, span);
  } catch (const LikwidError& error) {
    give_up_likwid(error);
    return {};
  }
}

std::vector<Measure> Instruments::stop_perf(const Span& span) {
  // Below this share of one CPU, what was counted is a launcher that waited, and not the work.
  constexpr double kLeastBusyShare = 0.1;
  const PerfTotals totals = perf_->stop();
  if (totals.cpu_seconds < kLeastBusyShare * span.seconds) {
    add_gap(
        {"a case has no counts, because perf_event_open sees only numagauge and what descends "
         "from it, and those hardly ran; it does not see the ranks that srun starts",
         ""});
    return {};
  }
  return derive_accesses(totals.local, totals.remote, machine_, span.passes);
}

}  // namespace numagauge
