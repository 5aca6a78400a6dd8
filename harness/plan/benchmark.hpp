// A benchmark turns a request into a plan of cases. The harness runs, repeats and records them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/plan/axes.hpp"

namespace numagauge {

// harness/run/trial.hpp has it. A plan only says what to call.
class Trial;

struct Case : CaseInfo {
  const Mapping* mapping = nullptr;  // which outlives the plan
  // Throws Skipped or Invalid to end the case so; any other exception fails it.
  std::function<void(Trial&)> run;
  // Work for all repetitions that must stay out of them, such as a serial reference. It is called
  // before each, and should do its work once.
  std::function<void()> prepare;
  std::string skip;  // why this machine cannot run it
  Demand demand;
  double seconds = 0.05;  // a guess at one repetition
  double prepare_seconds = 0;
  double fill_seconds = 0;  // a guess at filling the fixtures that no earlier case needs
  // The cases of a batch take turns in rounds, and share what a Trial keeps.
  std::string batch;
  bool fresh_process = false;

  // Says whether the caches of these threads can hold a set of this size. Plan::add has done so for
  // the whole case, so this is for one whose figure rests on a part, such as a victim's chain.
  void set_working_set(Bytes size, const Seating& seats);
  // The first reason stands.
  void skip_if(const std::optional<std::string>& reason) {
    if (reason && skip.empty()) skip = *reason;
  }
};

struct Plan {
  BenchmarkInfo info;  // without its cases
  std::vector<Case> cases;

  // Later cases belong to this section.
  void section(Section section) { info.sections.push_back(std::move(section)); }
  // A case at this point, on these threads, over a working set of this size.
  Case& add(const Point& point, const Mapping& mapping, const Seating& seats, Bytes working_set);
  void note(const std::string& text);
  // Once all cases have their demand: the warnings that follow from it, and from the sections.
  void settle_warnings();
};

struct Benchmark {
  std::string name;
  std::string summary;
  MetricName metric;
  int order = 0;  // benchmarks run and are listed by this
  std::vector<const Flag*> flags;
  void (*plan)(Request&, Plan&) = nullptr;
  // Other names that choose it, each with the flags that it sets.
  std::map<std::string, Strings> aliases = {};
};

// Each of these values of the flag, as a name of its own.
std::map<std::string, Strings> aliases_for(const Flag& flag,
                                           const std::vector<std::string>& values);

// A benchmark's file defines one of these; nothing else needs to know of it.
struct Registration {
  explicit Registration(Benchmark benchmark);
};
const std::vector<Benchmark>& benchmarks();

// Plans the named benchmarks, or the preset's. Throws InputError before anything is written.
std::vector<Plan> plan_run(const std::vector<std::string>& names, const Mapping& mapping,
                           const MemoryBudget& room, const Preset& preset, Strings flags);
// A plan as the run folder records it.
BenchmarkInfo record_of(const Plan& plan);

}  // namespace numagauge
