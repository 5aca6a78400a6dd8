#include "harness/plan/benchmark.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "placement/placement.hpp"

namespace numagauge {
namespace {

std::vector<Benchmark>& registry() {
  static std::vector<Benchmark> all;
  return all;
}

// Null if the benchmark has no such flag.
const Flag* flag_of(const Benchmark& benchmark, const std::string& name) {
  for (const Flag* flag : benchmark.flags) {
    if (flag->name == name) return flag;
  }
  return nullptr;
}

bool knows(const Benchmark& benchmark, const std::string& flag) {
  return flag_of(benchmark, flag) != nullptr;
}

// Several aliases of one flag add up to a list.
void add_to_flags(const Strings& settings, Strings& flags) {
  for (const auto& [flag, value] : settings) {
    if (!flags[flag].empty()) flags[flag] += ',';
    flags[flag] += value;
  }
}

// The name of a benchmark or of an alias, as it is registered.
std::string benchmark_named(const std::string& typed) {
  std::vector<std::string> known;
  for (const Benchmark& benchmark : benchmarks()) {
    known.push_back(benchmark.name);
    for (const auto& [alias, settings] : benchmark.aliases) known.push_back(alias);
  }
  std::string name = known_spelling(typed, known);
  if (std::ranges::count(known, name) > 0) return name;
  if (std::ranges::count(Placement::names(), plain_spelling(typed)) > 0) {
    throw InputError(
        "unknown benchmark '{0}', which is a placement; write --placement {0}, with commas between "
        "several",
        typed);
  }
  if (std::ranges::count(Preset::names(), plain_spelling(typed)) > 0)
    throw InputError("unknown benchmark '{0}', which is a preset; write --preset {0}", typed);
  throw InputError("{}", unknown_name("benchmark", typed, known));
}

// The benchmarks that the names or the preset choose. An alias also adds to the flags.
std::vector<const Benchmark*> choose(const std::vector<std::string>& names, const Preset& preset,
                                     Strings& flags) {
  std::set<std::string> named;
  for (const std::string& name : names) named.insert(benchmark_named(name));
  std::vector<const Benchmark*> chosen;
  for (const Benchmark& benchmark : benchmarks()) {
    bool wanted = named.empty() ? preset.includes(benchmark.name) : named.contains(benchmark.name);
    for (const auto& [alias, settings] : benchmark.aliases) {
      if (!named.contains(alias)) continue;
      wanted = true;
      add_to_flags(settings, flags);
    }
    if (wanted) chosen.push_back(&benchmark);
  }
  return chosen;
}

void check_known(const std::string& flag, const std::vector<const Benchmark*>& chosen) {
  if (std::any_of(chosen.begin(), chosen.end(),
                  [&](const Benchmark* benchmark) { return knows(*benchmark, flag); }))
    return;
  std::vector<std::string> owners;
  for (const Benchmark& benchmark : benchmarks()) {
    if (knows(benchmark, flag)) owners.push_back(benchmark.name);
  }
  throw InputError("none of the chosen benchmarks takes --{}; leave it out, or run {}", flag,
                   join(owners, " or "));
}

// A case that two sections ask for is measured once, for the first.
void drop_repeated_cases(Plan& plan) {
  std::set<std::string> names;
  std::vector<Case> distinct;
  for (Case& planned : plan.cases) {
    const bool is_new = names.insert(planned.name).second;
    if (is_new) distinct.push_back(std::move(planned));
  }
  plan.cases = std::move(distinct);
}

void list_axes(const Benchmark& benchmark, Plan& plan) {
  std::set<std::string> listed;
  for (const Case& planned : plan.cases) {
    for (const auto& [axis, value] : planned.axes) {
      const bool is_new = listed.insert(axis).second;
      if (!is_new) continue;
      const Flag* flag = flag_of(benchmark, axis);
      plan.info.axes.push_back({axis, flag == nullptr ? AxisRole::category : flag->role});
    }
  }
}

bool uses_side_cache(const Case& planned) {
  return std::any_of(planned.demand.begin(), planned.demand.end(), [&](const auto& on_node) {
    return on_node.first != kNowhere &&
           planned.mapping->machine().node(on_node.first).side_cache > 0;
  });
}

// --output names one file, which every application that takes it writes in its turn.
void note_replaced_output(Plan& plan, std::span<const Benchmark* const> later) {
  const auto writer = std::ranges::find_if(
      later, [](const Benchmark* benchmark) { return knows(*benchmark, "output"); });
  if (writer == later.end()) return;
  plan.note(fmt::format(
      "{} runs later, and replaces this result in --output; run {} alone to keep its own",
      (*writer)->name, plan.info.name));
}

std::set<std::string> flag_names(std::span<const Benchmark* const> some) {
  std::set<std::string> names;
  for (const Benchmark* benchmark : some) {
    for (const Flag* flag : benchmark->flags) names.insert(flag->name);
  }
  return names;
}

}  // namespace

Registration::Registration(Benchmark benchmark) {
  auto& all = registry();
  const auto later = std::find_if(all.begin(), all.end(), [&](const Benchmark& other) {
    return other.order > benchmark.order;
  });
  all.insert(later, std::move(benchmark));
}

std::map<std::string, Strings> aliases_for(const Flag& flag,
                                           const std::vector<std::string>& values) {
  std::map<std::string, Strings> aliases;
  for (const std::string& value : values) aliases[value] = {{flag.name, value}};
  return aliases;
}

const std::vector<Benchmark>& benchmarks() { return registry(); }

void Case::set_working_set(Bytes size, const Seating& seats) {
  const Machine& machine = mapping->machine();
  cache_resident = is_cache_resident(size, machine, seats);
  warnings.erase(Warning::partly_cached);
  if (is_partly_cached(size, machine, seats)) warnings.insert(Warning::partly_cached);
}

Case& Plan::add(const Point& point, const Mapping& mapping, const Seating& seats,
                Bytes working_set) {
  if (info.sections.empty()) section({});
  Case& planned = cases.emplace_back();
  planned.mapping = &mapping;
  planned.name = point.name();
  planned.axes = point.coordinates();
  planned.section = info.sections.back().title;
  planned.batch = planned.section;
  planned.fidelity = mapping.fidelity(seats);
  planned.set_working_set(working_set, seats);
  if (mapping.machine().mixes_core_kinds(cpus_of(seats)))
    planned.warnings.insert(Warning::mixed_cores);
  if (point.has(kPages) && point[kPages] == PageKind::huge && mapping.machine().is_host)
    planned.skip_if(huge_page_refusal());
  if (!sole_node() && mapping.machine().is_host) planned.skip_if(placement_refusal());
  return planned;
}

void Plan::note(const std::string& text) {
  if (std::find(info.notes.begin(), info.notes.end(), text) == info.notes.end())
    info.notes.push_back(text);
}

std::vector<Plan> plan_run(const std::vector<std::string>& names, const Mapping& mapping,
                           const MemoryBudget& room, const Preset& preset, Strings flags) {
  const std::vector<const Benchmark*> chosen = choose(names, preset, flags);
  for (const auto& [flag, value] : flags) check_known(flag, chosen);
  Request request(mapping, room, preset, flags);
  request.keeps_time = preset.brief && names.empty();
  std::vector<Plan> plans;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const Benchmark& benchmark = *chosen[index];
    const auto later = std::span(chosen).subspan(index + 1);
    request.begin_benchmark(benchmark.name, flag_names(later));
    Plan plan{{benchmark.name, benchmark.summary, benchmark.metric}, {}};
    if (!request.choices().note.empty()) plan.note(request.choices().note);
    benchmark.plan(request, plan);
    if (flags.contains("output") && knows(benchmark, "output")) note_replaced_output(plan, later);
    drop_repeated_cases(plan);
    list_axes(benchmark, plan);
    plans.push_back(std::move(plan));
  }
  request.check_all_used();
  return plans;
}

void Plan::settle_warnings() {
  std::set<std::string> curves_by_size;
  for (const Section& known : info.sections) {
    if (known.x == axis_name::kSize) curves_by_size.insert(known.title);
  }
  for (Case& planned : cases) {
    // Such a curve passes through the caches on purpose.
    if (curves_by_size.contains(planned.section)) planned.warnings.erase(Warning::partly_cached);
    if (!planned.cache_resident && uses_side_cache(planned))
      planned.warnings.insert(Warning::memory_side_cache);
  }
}

BenchmarkInfo record_of(const Plan& plan) {
  BenchmarkInfo info = plan.info;
  for (const CaseInfo& planned : plan.cases) info.cases.push_back(planned);
  return info;
}

}  // namespace numagauge
