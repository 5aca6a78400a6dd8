#include "harness/plan/benchmark.hpp"

namespace numagauge {
namespace {

std::vector<Benchmark>& registry() {
  static std::vector<Benchmark> all;
  return all;
}

bool knows(const Benchmark& benchmark, const std::string& flag) {
  return std::any_of(benchmark.flags.begin(), benchmark.flags.end(),
                     [&](const Flag* own) { return own->name == flag; });
}

std::vector<const Benchmark*> choose(const std::vector<std::string>& names, const Preset& preset,
                                     Strings& flags) {
  std::set<std::string> left(names.begin(), names.end());
  std::vector<const Benchmark*> chosen;
  std::vector<std::string> known;
  for (const Benchmark& benchmark : benchmarks()) {
    bool wanted =
        left.erase(benchmark.name) > 0 || (names.empty() && preset.includes(benchmark.name));
    known.push_back(benchmark.name);
    for (const auto& [alias, settings] : benchmark.aliases) {
      known.push_back(alias);
      if (left.erase(alias) == 0) continue;
      wanted = true;
      for (const auto& [flag, value] : settings)
        flags[flag] += (flags[flag].empty() ? "" : ",") + value;
    }
    if (wanted) chosen.push_back(&benchmark);
  }
  if (!left.empty()) throw InputError("{}", unknown_name("benchmark", *left.begin(), known));
  return chosen;
}

void check_known(const std::string& flag, const std::vector<const Benchmark*>& chosen) {
  if (std::any_of(chosen.begin(), chosen.end(),
                  [&](const Benchmark* one) { return knows(*one, flag); }))
    return;
  std::vector<std::string> owners;
  for (const Benchmark& benchmark : benchmarks()) {
    if (knows(benchmark, flag)) owners.push_back(benchmark.name);
  }
  throw InputError("none of the chosen benchmarks takes --{}; leave it out, or run {}", flag,
                   join(owners, " or "));
}

// A case that two sections ask for is measured once, for the first.
void finish_plan(const Benchmark& benchmark, Plan& plan) {
  std::set<std::string> names;
  std::erase_if(plan.cases, [&](const Case& one) { return !names.insert(one.name).second; });
  std::set<std::string> seen;
  for (const Case& one : plan.cases) {
    for (const auto& coordinate : one.axes) {
      const std::string& axis = coordinate.first;
      if (!seen.insert(axis).second) continue;
      const auto flag = std::find_if(benchmark.flags.begin(), benchmark.flags.end(),
                                     [&](const Flag* own) { return own->name == axis; });
      plan.info.axes.push_back(
          {axis, flag == benchmark.flags.end() ? AxisRole::category : (*flag)->role});
    }
  }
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
  cache_resident = is_cache_resident(size, mapping->machine(), seats);
}

Case& Plan::add(const Point& point, const Mapping& mapping, const Seating& seats,
                Bytes working_set) {
  if (info.sections.empty()) section({});
  Case& one = cases.emplace_back();
  one.mapping = &mapping;
  one.name = point.name();
  one.axes = point.coordinates();
  one.batch = one.section = info.sections.back().title;
  one.fidelity = mapping.fidelity(seats);
  one.set_working_set(working_set, seats);
  if (point.has(kPages) && point[kPages] == PageKind::huge && mapping.machine().is_host)
    one.skip_if(huge_page_refusal());
  if (!sole_node() && mapping.machine().is_host) one.skip_if(placement_refusal());
  return one;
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
  for (auto at = chosen.begin(); at != chosen.end(); ++at) {
    const Benchmark& benchmark = **at;
    std::set<std::string> later;
    for (auto next = at + 1; next != chosen.end(); ++next) {
      for (const Flag* flag : (*next)->flags) later.insert(flag->name);
    }
    request.begin_benchmark(benchmark.name, std::move(later));
    Plan& plan =
        plans.emplace_back(Plan{{benchmark.name, benchmark.summary, benchmark.metric}, {}});
    if (!request.choices().note.empty()) plan.note(request.choices().note);
    benchmark.plan(request, plan);
    finish_plan(benchmark, plan);
  }
  request.check_all_used();
  return plans;
}

BenchmarkInfo record_of(const Plan& plan) {
  BenchmarkInfo info = plan.info;
  for (const CaseInfo& one : plan.cases) info.cases.push_back(one);
  return info;
}

}  // namespace numagauge
