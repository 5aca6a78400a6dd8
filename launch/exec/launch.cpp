#include "launch/exec/launch.hpp"

#include <algorithm>

#include "harness/plan/axes.hpp"
#include "launch/exec/environment.hpp"

namespace numagauge {

ThreadCount ThreadCount::parse(std::string_view text) {
  if (lower_case(text) == "cores") return {Unit::cores};
  if (lower_case(text) == "cpus") return {Unit::cpus};
  if (!to_integer(text))
    throw InputError("'{}' is no number of threads; write a number, cores or cpus", text);
  return {Unit::threads, static_cast<int>(parse_integer(text, 1, kMostThreads))};
}

std::string ThreadCount::text() const {
  if (unit == Unit::threads) return std::to_string(number);
  return unit == Unit::cores ? "cores" : "cpus";
}

int ThreadCount::on(const Machine& machine, const std::vector<int>& cpus) const {
  if (unit == Unit::threads) return number;
  return unit == Unit::cores ? machine.count_cores(cpus) : static_cast<int>(cpus.size());
}

std::optional<int> threads_on(const Launch& launch, const Machine& machine,
                              const std::vector<int>& cpus) {
  if (launch.threads) return launch.threads->on(machine, cpus);
  const std::optional<int> users = openmp_thread_count();
  if (!users || cpus.size() == machine.cpus.size()) return users;
  const bool uses_siblings = *users > machine.cores();
  const ThreadCount most{uses_siblings ? ThreadCount::Unit::cpus : ThreadCount::Unit::cores};
  return std::min(*users, most.on(machine, cpus));
}

}  // namespace numagauge
