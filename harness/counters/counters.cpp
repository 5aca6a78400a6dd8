#include "harness/counters/counters.hpp"

#include <numeric>

#include "base/stop.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {

Counters::Counters(const Mapping& mapping, const std::string& extra_groups,
                   std::function<void(const std::string&)> say)
    : mapping_(mapping), say_(std::move(say)) {
  guarded([&] {
    likwid_.emplace(mapping.machine().cpu_ids());
    set_up(extra_groups);
    calibrate();
  });
}

void Counters::report_missing(const std::string& what) {
  if (!record_.missing.empty()) return;
  record_.missing = what;
  say_(what);
}

void Counters::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    likwid_.reset();
    report_missing(fmt::format("going on without hardware counters: {}", error.what()));
  }
}

void Counters::set_up(const std::string& extra_groups) {
  Likwid& likwid = likwid_.value();
  std::vector<Group> wanted =
      choose_groups(likwid.processor(), likwid.groups(), mapping_.machine().packages());
  for (const std::string& name :
       extra_groups.empty() ? std::vector<std::string>{} : split(extra_groups, ',')) {
    if (std::count(likwid.groups().begin(), likwid.groups().end(), name) == 0)
      throw InputError("--counter-group: {}", unknown_name("likwid group", name, likwid.groups()));
    wanted.push_back({name});
  }
  std::vector<std::string> names;
  std::vector<std::string> refused;
  for (const Group& group : wanted) {
    Strings scopes = scopes_of(group, likwid.add(group.name).value_or(std::vector<std::string>{}),
                               mapping_.machine());
    (scopes.empty() ? refused : names).push_back(group.name);
    if (!scopes.empty()) groups_.push_back(group);
    record_.scopes.merge(scopes);
  }
  record_.groups = join(names);
  if (!refused.empty()) {
    report_missing(
        fmt::format("likwid cannot count {} on this processor ({}); a newer likwid may, or choose "
                    "a group with --counter-group",
                    join(refused), likwid.processor()));
  }
}

KnownStream Counters::count_stream(const Seating& core, int node) {
  const Machine& machine = mapping_.machine();
  const MemoryBudget room = MemoryBudget::of(machine);
  const Buffer buffer(std::min({memory_sized(machine, core), room.nodes.at(node), room.whole}),
                      PageKind::base);
  const Team team(mapping_, core, Runtime::pthreads);
  steer(buffer.bytes(), {{node, 1}}, PageKind::base);
  touch(buffer.bytes());
  hold(buffer.bytes(), {{node, 1}});
  const bool remote = node != machine.domain_of(core.front().cpu).node;
  KnownStream stream{remote,
                     remote && machine.node(node).package != machine.cpu(core.front().cpu).package,
                     static_cast<double>(buffer.size())};
  for (current_ = 0; current_ < groups_.size(); ++current_) {
    if (groups_[current_].gives == Group::Gives::anything) continue;
    start();
    double passes = 0;
    const Stopwatch watch;
    for (; watch.seconds() < 0.5; ++passes) {
      check_stop();
      for (Bytes offset = 0; offset < buffer.size(); offset += 64) [[maybe_unused]]
        const std::byte read = *static_cast<volatile std::byte*>(buffer.data() + offset);
    }
    if (groups_[current_].gives == Group::Gives::memory || stream.bytes_per_second == 0)
      stream.bytes_per_second = passes * stream.bytes / watch.seconds();
    for (Measure& measure : stop(cpus_of(core), passes))
      stream.counted.push_back(std::move(measure));
  }
  stream.counted = join_halves(stream.counted);
  return stream;
}

void Counters::calibrate() {
  const Seating core = mapping_.seat(1);
  std::vector<int> clusters(mapping_.clusters());
  std::iota(clusters.begin(), clusters.end(), 0);
  const int farthest = *std::max_element(clusters.begin(), clusters.end(), [&](int a, int b) {
    return mapping_.host_distance(0, mapping_.bank_of(a)) <
           mapping_.host_distance(0, mapping_.bank_of(b));
  });
  std::vector<KnownStream> streams;
  for (const int node : std::set{mapping_.node_of_cluster(0), mapping_.node_of_cluster(farthest)})
    streams.push_back(count_stream(core, node));
  record_.unreliable = find_unreliable(record_.scopes, streams);
  if (streams.front().counted.empty()) {
    report_missing(
        "the hardware counters read 0, as they do in most virtual machines, so their metrics are "
        "absent; run on bare metal to get them");
  }
}

Meter* Counters::meter(int round) {
  current_ = round;
  return likwid_ ? this : nullptr;
}

void Counters::start() {
  guarded([&] {
    if (likwid_) likwid_->start(groups_[current_].name);
  });
  counting_ = {};
}

std::vector<Measure> Counters::stop(const std::vector<int>& cpus, double passes) {
  const Span span{cpus, counting_.seconds(), passes};
  std::vector<Measure> measures;
  guarded([&] {
    if (likwid_)
      measures = derive(groups_[current_], likwid_->stop(groups_[current_].name),
                        mapping_.machine(), span);
  });
  return measures;
}

}  // namespace numagauge
