#include "harness/public/numagauge/kernel_cases.hpp"

#include <algorithm>

#include "harness/application/placement_facts.hpp"
#include "harness/host/environment.hpp"
#include "harness/public/kernel_flags.hpp"
#include "harness/public/kernel_trial.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace {

// The balancer takes many passes to settle, and must start in a fresh process each time. A kernel's
// function has neither to offer.
bool suits_kernels(const PagePolicy& policy) { return !policy.mover || !policy.mover->is_gradual; }

// Policies that differ only in their schedule are one here, since the loop is the user's.
std::vector<std::string> usual_kernel_placements(const Mapping& mapping) {
  std::vector<std::string> names;
  for (const PolicyEntry& entry : PagePolicies::all()) {
    const PagePolicy policy = entry.place(mapping, {});
    if (entry.same_pages_as.empty() && !policy.replicates && suits_kernels(policy))
      names.push_back(entry.name);
  }
  return names;
}

Placement parse_kernel_placement(const std::string& name, const CallerThreads& threads) {
  const Placement placement = parse_pages_alone(name, threads.mapping());
  if (suits_kernels(placement.pages)) return placement;
  throw InputError(
      "{} needs a fresh process for each repetition; time the whole program with 'numagauge "
      "advise'",
      placement.name);
}

// The loop is the user's own, and the parts are those of a static one.
CaseInfo kernel_case(const std::string& kernel, Placement placement) {
  const Schedule& of_policy = placement.schedule;
  const Schedule& usual = *std::ranges::find_if(Schedules::all(), &Schedule::is_usual);
  placement.effort += usual.effort - of_policy.effort;
  placement.schedule = usual;
  CaseInfo info{.name = kernel_case_name(kernel, placement.name),
                .axes = {{axis_name::kPlacement, placement.name}}};
  describe_placement(placement, info.facts);
  return info;
}

}  // namespace

struct KernelCases::State {
  std::vector<std::string> command;
  KernelFlags flags;
  CallerThreads threads = {};
  std::vector<Placement> placements = {};
  std::vector<BenchmarkInfo> kernels = {};
  std::map<std::string, std::string> placement_of_case = {};
  // By the case's name and its arrays' sizes, which stand in for its arguments.
  std::map<std::string, std::string> errors = {};
  OtherWorkWatch other_work = {};
  bool any_failed = false;
};

KernelCases::KernelCases(const std::vector<std::string>& command)
    : state_(new State{command, KernelFlags::parse(command)}) {
  std::vector<std::string> names = state_->flags.placements;
  if (names.empty()) names = usual_kernel_placements(state_->threads.mapping());
  std::vector<Placement>& placements = state_->placements;
  for (const std::string& name : names) {
    Placement placement = parse_kernel_placement(name, state_->threads);
    const bool is_new = std::ranges::count(placements, placement.name, &Placement::name) == 0;
    if (is_new) placements.push_back(std::move(placement));
  }
}

KernelCases::~KernelCases() = default;

std::string KernelCases::help() {
  return "          [--placement=<placement>,...]\n"
         "          [--pages={base|huge}]\n"
         "          [--repetitions=<num_repetitions>]\n";
}

std::vector<std::string> KernelCases::benchmark_arguments() const {
  return state_->flags.benchmark_arguments;
}

std::vector<std::string> KernelCases::add_kernel(const std::string& name) {
  BenchmarkInfo kernel{.name = name};
  std::vector<std::string> case_names;
  const std::vector<Placement>& placements = state_->placements;
  const auto serial = std::ranges::find_if(placements, [](const Placement& rival) {
    return rival.policy->is_unchanged_program && rival.is_plain();
  });
  for (const Placement& placement : placements) {
    CaseInfo info = kernel_case(name, placement);
    if (serial != placements.end() && serial->name != placement.name) {
      info.facts.serial_case = kernel_case_name(name, serial->name);
      info.facts.rivals = static_cast<int>(placements.size());
    }
    case_names.push_back(info.name);
    state_->placement_of_case[info.name] = placement.name;
    kernel.cases.push_back(std::move(info));
  }
  state_->kernels.push_back(std::move(kernel));
  return case_names;
}

std::string KernelCases::describe_run() const {
  state_->threads.check_bound();
  Run run{.context = current_context(state_->threads.mapping()), .benchmarks = state_->kernels};
  run.context.command = state_->command;
  // These would describe the library's build, and pass for the kernel's.
  run.context.build = {{"version", version()}};
  return std::string(trim(journal_header(run)));
}

std::string KernelCases::context_key() { return kKernelContextKey; }

bool KernelCases::any_failed() const { return state_->any_failed; }

struct KernelCall::State {
  // Gives the error of the step, if it has one.
  template <typename Step>
  std::string attempt(const Step& step) {
    try {
      step();
      return "";
    } catch (const Skipped& refusal) {
      return fail(Status::skipped, refusal.what());
    } catch (const Invalid& fault) {
      return fail(Status::invalid, fault.what());
    } catch (const std::exception& fault) {
      return fail(Status::failed, fault.what());
    }
  }

  std::string fail(Status status, std::string_view reason) {
    if (is_faulty(status)) cases.any_failed = true;
    outcome.error = kernel_error(status, reason);
    cases.errors[case_and_sizes] = outcome.error;
    return outcome.error;
  }

  KernelCases::State& cases;
  std::string placement;
  std::string case_and_sizes;
  std::optional<KernelTrial> trial = std::nullopt;
  KernelOutcome outcome = {};
};

KernelCall::KernelCall(KernelCases& cases, const std::string& case_name)
    : state_(new State{*cases.state_, cases.state_->placement_of_case.at(case_name), case_name}) {}

KernelCall::~KernelCall() = default;

// A case keeps its first error. It has no figures after one anyway, and Google Benchmark 1.7
// crashes if only the first repetition has one.
std::string KernelCall::place(const std::vector<KernelArray>& arrays) {
  for (const KernelArray& array : arrays) state_->case_and_sizes += fmt::format(" {}", array.bytes);
  if (const auto earlier = lookup(state_->cases.errors, state_->case_and_sizes)) {
    state_->outcome.error = *earlier;
    return *earlier;
  }
  std::vector<std::span<std::byte>> spans;
  return state_->attempt([&] {
    for (const KernelArray& array : arrays) {
      if (array.bytes > 0) spans.push_back(array_at(array.data, array.bytes));
    }
    state_->trial.emplace(spans, state_->placement, state_->cases.flags.pages);
  });
}

void KernelCall::end_first_pass() { state_->trial->end_first_pass(); }

std::string KernelCall::finish() {
  return state_->attempt([&] {
    KernelTrial& trial = *state_->trial;
    trial.finish(state_->cases.other_work);
    for (const Measure& measure : trial.metrics())
      state_->outcome.counters.emplace_back(measure.name, measure.value);
    state_->outcome.label = trial.label().text();
  });
}

void KernelCall::release() noexcept { state_->trial.reset(); }

KernelOutcome KernelCall::outcome() {
  const bool has_finished = !state_->outcome.error.empty() || !state_->outcome.label.empty();
  if (!has_finished) {
    state_->fail(Status::failed,
                 "no array was placed; write the loop as for (auto _ : numagauge::placed(state, "
                 "arrays...)), and let it run to its end");
  }
  return state_->outcome;
}

}  // namespace numagauge
