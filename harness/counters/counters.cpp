#include "harness/counters/counters.hpp"

#include <algorithm>
#include <set>

#include "base/stop.hpp"
#include "harness/run/trial.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {
namespace {

struct StreamedReads {
  double passes = 0;
  double seconds = 0;
};

// Reads one byte of every cache line, again and again.
StreamedReads read_repeatedly(const Buffer& buffer) {
  // A shorter stream would let the traffic of starting and stopping the counters show.
  constexpr double kLeastSeconds = 0.5;
  const volatile std::byte* data = buffer.data();
  const Stopwatch watch;
  StreamedReads reads;
  while (watch.seconds() < kLeastSeconds) {
    check_stop();
    for (Bytes offset = 0; offset < buffer.size(); offset += kCountedLineBytes) {
      [[maybe_unused]] const std::byte loaded = data[offset];
    }
    ++reads.passes;
  }
  reads.seconds = watch.seconds();
  return reads;
}

// Of the nodes that serve a cluster, the one that is farthest from cluster 0.
int farthest_near_node(const Mapping& mapping) {
  int farthest = mapping.bank_of(0);
  for (int cluster = 1; cluster < mapping.clusters(); ++cluster) {
    const int bank = mapping.bank_of(cluster);
    if (mapping.host_distance(0, bank) > mapping.host_distance(0, farthest)) farthest = bank;
  }
  return mapping.node_of_bank(farthest);
}

std::vector<Group> groups_named(const std::string& comma_list, const Likwid& likwid) {
  if (comma_list.empty()) return {};
  const std::vector<std::string>& offered = likwid.groups();
  std::vector<Group> groups;
  for (const std::string& name : split(comma_list, ',')) {
    if (std::find(offered.begin(), offered.end(), name) == offered.end()) {
      throw InputError("--counter-group: {}", unknown_name("likwid group", name, offered));
    }
    groups.push_back({name});
  }
  return groups;
}

}  // namespace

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
  for (const Group& group : groups_named(extra_groups, likwid)) wanted.push_back(group);

  std::vector<std::string> names;
  std::vector<std::string> refused;
  for (const Group& group : wanted) {
    const std::optional<std::vector<std::string>> metrics = likwid.add(group.name);
    Strings scopes = metrics ? scopes_of(group, *metrics, mapping_.machine()) : Strings{};
    if (scopes.empty()) {
      refused.push_back(group.name);
      continue;
    }
    names.push_back(group.name);
    groups_.push_back(group);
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
  const MemoryBudget budget = MemoryBudget::of(machine);
  const Bytes size = std::min({memory_sized(machine, core), budget.nodes.at(node), budget.whole});
  const Buffer buffer(size, PageKind::base);
  // A team of one pins this very thread.
  const Team team(mapping_, core, Runtime::pthreads);
  steer(buffer.bytes(), {{node, 1}}, PageKind::base);
  touch(buffer.bytes());
  hold(buffer.bytes(), {{node, 1}});

  const int cpu = core.front().cpu;
  KnownStream stream{.bytes = static_cast<double>(buffer.size())};
  stream.remote = node != machine.domain_of(cpu).node;
  stream.crosses_sockets = stream.remote && machine.node(node).package != machine.cpu(cpu).package;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Group::Gives gives = groups_[index].gives;
    if (gives == Group::Gives::anything) continue;
    current_ = index;
    start();
    const StreamedReads reads = read_repeatedly(buffer);
    const std::vector<Measure> counted = stop(cpus_of(core), reads.passes);
    stream.counted.insert(stream.counted.end(), counted.begin(), counted.end());
    // The speed varies a little between groups, and the memory group's is the one to compare with.
    if (gives == Group::Gives::memory || stream.bytes_per_second == 0) {
      stream.bytes_per_second = reads.passes * stream.bytes / reads.seconds;
    }
  }
  stream.counted = join_halves(stream.counted);
  return stream;
}

void Counters::calibrate() {
  const Seating core = mapping_.seat(1);
  const std::set<int> nodes{mapping_.node_of_cluster(0), farthest_near_node(mapping_)};
  std::vector<KnownStream> streams;
  for (const int node : nodes) streams.push_back(count_stream(core, node));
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
  counting_ = Stopwatch();
}

std::vector<Measure> Counters::stop(const std::vector<int>& cpus, double passes) {
  const Span span{cpus, counting_.seconds(), passes};
  std::vector<Measure> measures;
  guarded([&] {
    if (!likwid_) return;
    const Group& group = groups_[current_];
    const GroupCounts counts = likwid_->stop(group.name);
    measures = derive(group, counts, mapping_.machine(), span);
  });
  return measures;
}

}  // namespace numagauge
