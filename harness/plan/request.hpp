// What the user asked for, as the benchmarks see it while they plan.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/plan/axis.hpp"
#include "harness/plan/preset.hpp"
#include "placement/pages/memory_budget.hpp"

namespace numagauge {

// A flag or value applies to the chosen benchmarks that know it. One that none of them takes is an
// InputError, thrown as soon as the last that could have taken it has not.
class Request {
 public:
  Request(const Mapping& host_mapping, MemoryBudget free_room, const Preset& chosen_preset,
          Strings flags)
      : mapping(host_mapping),
        room(std::move(free_room)),
        preset(chosen_preset),
        flags_(std::move(flags)) {}

  const Mapping& mapping;
  const MemoryBudget room;
  const Preset& preset;
  // True for a brief preset as a whole, which promises a time, and not for benchmarks by name.
  bool keeps_time = false;

  // Whether the user typed the flag. A preset's value does not count.
  bool given(const Flag& flag) const { return flags_.contains(flag.name); }
  bool toggled(const Flag& flag);
  // What the preset chooses for the benchmark that is being planned.
  const PresetChoices& choices() const { return choices_; }

  // The user's values that this benchmark knows, without repeats; else the preset's; else the
  // defaults.
  template <typename T>
  std::vector<T> values(const Axis<T>& axis, const std::vector<T>& defaults = {}) {
    std::vector<T> taken;
    std::set<std::string> seen;
    const auto take = [&](const std::string& text) {
      for (T& value : values_in(text, axis)) {
        const bool is_new = seen.insert(axis.show(value)).second;
        if (is_new) taken.push_back(std::move(value));
      }
    };
    offer(axis, take);
    if (taken.empty() && choices_.values.contains(axis.name)) {
      for (const std::string& text : split(choices_.values.at(axis.name), ',')) take(text);
    }
    return taken.empty() ? defaults : taken;
  }
  template <typename T>
  std::optional<T> value(const Axis<T>& option) {
    std::vector<T> taken = values(option);
    return taken.empty() ? std::nullopt : std::optional(std::move(taken.front()));
  }

  // `later` holds the flags of the benchmarks that plan after this one.
  void begin_benchmark(const std::string& name, std::set<std::string> later);
  void check_all_used() const;

 private:
  struct Offer {
    bool taken = false;
    Strings refusals;  // the benchmark, by what it said
  };

  // In a list of whole numbers an item may be a range, which is taken or refused as a whole.
  template <typename T>
  std::vector<T> values_in(const std::string& item, const Axis<T>& axis) const {
    const bool takes_ranges = std::is_same_v<T, int> && axis.form == Flag::Form::list;
    std::vector<T> parsed;
    for (const std::string& text : takes_ranges ? expand_range(item) : std::vector{item})
      parsed.push_back(axis.parse(text, mapping));
    return parsed;
  }

  void offer(const Flag& flag, const std::function<void(const std::string&)>& take);
  [[noreturn]] static void refuse(const std::string& flag, const Offer& offer);

  Strings flags_;
  std::string benchmark_;
  PresetChoices choices_;
  std::set<std::string> later_;
  std::map<std::string, std::map<std::string, Offer>> offers_;
};

}  // namespace numagauge
