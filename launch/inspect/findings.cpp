#include "launch/inspect/findings.hpp"

#include <algorithm>

namespace numagauge::inspection {
namespace {

using Findings = std::vector<Finding>;

// Less than this fits into the caches of a server, so its node hardly matters.
constexpr Bytes kLeastNotableSize = 32 * kMiB;
// Memory is "on one node" from this share on.
constexpr double kOneNodeShare = 0.8;
// Such memory is misplaced if this share of the busy threads runs elsewhere.
constexpr double kLeastDistantThreads = 1.0 / 3;
// Memory that is spread is misplaced if less than this is on the nodes of the busy threads.
constexpr double kLeastShareAtHome = 0.25;
// Below this share of available memory, the kernel soon sends new pages to other nodes.
constexpr double kNearlyFull = 0.1;

double part_of(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string id_list(const std::set<int>& ids) { return format_ids({ids.begin(), ids.end()}); }

// "node 0", "nodes 0-3"
std::string named_ids(std::string_view noun, const std::set<int>& ids) {
  return fmt::format("{}{} {}", noun, ids.size() == 1 ? "" : "s", id_list(ids));
}

// The busy threads that have one mask, and their processes.
struct Crowd {
  std::size_t threads = 0;
  std::set<int> processes;
};

std::map<std::vector<int>, Crowd> crowds_by_mask(const Snapshot& snapshot) {
  std::map<std::vector<int>, Crowd> crowds;
  for (const ProcessState& process : snapshot.processes) {
    for (const ThreadState* thread : process.busy_threads()) {
      ++crowds[thread->cpus].threads;
      crowds[thread->cpus].processes.insert(process.id);
    }
  }
  return crowds;
}

// Masks decide this, and not where the threads were seen: the scheduler may put two on one CPU for
// a moment, but it cannot help a mask that holds more busy threads than CPUs.
void find_shared_cpus(const ProcessState& process, const Snapshot& snapshot, Findings& findings) {
  const auto crowds = crowds_by_mask(snapshot);
  std::set<int> crowded_cpus;
  std::set<int> idle;
  std::map<std::vector<int>, Crowd> involved;
  for (const auto& [mask, crowd] : crowds) {
    std::set<int> idle_outside;
    for (const int cpu : process.granted_cpus) {
      if (snapshot.idle_cpus.contains(cpu) && !std::ranges::binary_search(mask, cpu))
        idle_outside.insert(cpu);
    }
    std::map<std::vector<int>, Crowd> within;
    std::size_t threads = 0;
    bool has_ours = false;
    for (const auto& [other_mask, other] : crowds) {
      if (!std::ranges::includes(mask, other_mask)) continue;
      within[other_mask] = other;
      threads += other.threads;
      has_ours = has_ours || other.processes.contains(process.id);
    }
    if (!has_ours || threads <= mask.size() || idle_outside.empty()) continue;
    crowded_cpus.insert(mask.begin(), mask.end());
    idle.merge(idle_outside);
    involved.merge(within);
  }
  if (involved.empty()) return;

  Crowd all;
  for (auto& [mask, crowd] : involved) {
    all.threads += crowd.threads;
    all.processes.merge(crowd.processes);
  }
  const bool is_between_processes = all.processes.size() > 1;
  findings.push_back(
      {"shared-cpu",
       fmt::format("{} busy threads{} share {}, while {} {} idle.", all.threads,
                   is_between_processes ? " of processes " + id_list(all.processes) : "",
                   named_ids("CPU", crowded_cpus), named_ids("CPU", idle),
                   idle.size() == 1 ? "is" : "are"),
       is_between_processes
           ? "Give each process CPUs of its own: use mpirun --map-by slot:PE=THREADS or srun "
             "--cpus-per-task THREADS --cpu-bind cores, or start each rank under 'numagauge exec'."
           : "Give it a CPU for each thread: check taskset, OMP_PLACES and the launcher's binding "
             "(mpirun --map-by slot:PE=THREADS, srun --cpus-per-task THREADS), or start fewer."});
}

void find_unpinned_threads(const ProcessState& process, const Host& host, Findings& findings) {
  std::size_t roaming = 0;
  std::set<int> nodes;
  for (const ThreadState* thread : process.busy_threads()) {
    std::set<int> homes = host.homes_of(thread->cpus);
    if (homes.size() < 2) continue;
    ++roaming;
    nodes.merge(homes);
  }
  if (roaming == 0) return;
  findings.push_back(
      {"not-pinned",
       fmt::format("{} of its {} may move between {}, away from the pages that they have touched.",
                   roaming, count_of(process.busy_threads().size(), "busy thread"),
                   named_ids("node", nodes)),
       "Start it under 'numagauge exec --placement first-touch', or with OMP_PROC_BIND=spread "
       "OMP_PLACES=cores."});
}

// How some memory lies with respect to a process's busy threads.
class Whereabouts {
 public:
  Whereabouts(const BytesByNode& bytes, const ProcessState& process, const Host& host)
      : size_(total_of(bytes)) {
    const std::vector<const ThreadState*> busy = process.busy_threads();
    if (size_ < kLeastNotableSize || busy.empty()) return;
    fullest_node_ = std::ranges::max_element(bytes, {}, &BytesByNode::value_type::second)->first;
    fullest_share_ = part_of(bytes.at(fullest_node_), size_);
    std::size_t distant = 0;
    for (const ThreadState* thread : busy) {
      thread_nodes_.insert(host.home_of(thread->cpu));
      if (host.home_of(thread->cpu) != fullest_node_) ++distant;
    }
    for (const auto& [node, on_node] : bytes) {
      if (thread_nodes_.contains(node)) share_at_home_ += part_of(on_node, size_);
    }
    is_on_one_node_ = thread_nodes_.size() > 1 && fullest_share_ >= kOneNodeShare &&
                      part_of(distant, busy.size()) >= kLeastDistantThreads;
    is_remote_ = !is_on_one_node_ && share_at_home_ < kLeastShareAtHome;
  }

  // While the threads are on several.
  bool is_on_one_node() const { return is_on_one_node_; }
  bool is_remote() const { return is_remote_; }
  std::string thread_nodes() const { return id_list(thread_nodes_); }

  std::string sentence(const std::string& subject) const {
    const std::string threads = named_ids("node", thread_nodes_);
    if (fullest_share_ < kOneNodeShare) {
      return fmt::format("Only {:.0f}% of {} ({}) is on {}, where its busy threads run.",
                         100 * share_at_home_, subject, format_size(size_), threads);
    }
    return fmt::format("{:.0f}% of {} ({}) is on node {}, while its busy threads run on {}.",
                       100 * fullest_share_, subject, format_size(size_), fullest_node_, threads);
  }

 private:
  Bytes size_;
  int fullest_node_ = 0;
  double fullest_share_ = 0;
  double share_at_home_ = 0;
  std::set<int> thread_nodes_;
  bool is_on_one_node_ = false;
  bool is_remote_ = false;
};

void find_misplaced_memory(const ProcessState& process, const Host& host, Findings& findings) {
  BytesByNode bytes;
  std::string policy;  // of the largest area
  for (const Area& area : process.areas) {
    if (area.kind == MemoryKind::file) continue;
    add_to(bytes, area.bytes);
    if (policy.empty()) policy = area.policy;
  }
  const Whereabouts memory(bytes, process, host);
  if (!memory.is_on_one_node() && !memory.is_remote()) return;

  std::string remedy;
  if (policy != "default" && policy != "local") {
    remedy = fmt::format(
        "Its memory policy, {}, puts it there. Unless that is meant, drop the policy (numactl, "
        "srun "
        "--mem-bind, or the program's own setting).",
        policy);
  } else if (memory.is_on_one_node()) {
    remedy =
        "Start it under 'numagauge exec --placement auto-next-touch', or interleave if all threads "
        "use all data. 'numagauge profile' names the arrays to initialise in parallel.";
  } else {
    remedy = fmt::format(
        "Move it now with 'migratepages {} all {}'. Next time, pin the threads before they fill "
        "it, as 'numagauge exec' does.",
        process.id, memory.thread_nodes());
  }
  findings.push_back({memory.is_remote() ? "remote-memory" : "memory-on-one-node",
                      memory.sentence("its memory"), remedy});
}

// Libraries are left out, since all processes share them and the caches hold their hot parts.
void find_misplaced_files(const ProcessState& process, const Host& host, Findings& findings) {
  std::map<std::string, BytesByNode> files;
  for (const Area& area : process.areas) {
    if (area.kind == MemoryKind::file && !area.is_code) add_to(files[area.name], area.bytes);
  }
  for (const auto& [path, bytes] : files) {
    const Whereabouts file(bytes, process, host);
    if (!file.is_on_one_node() && !file.is_remote()) continue;
    findings.push_back(
        {"file-on-wrong-node", file.sentence(path),
         fmt::format("No memory policy moves a file's cached pages. While no process maps it, drop "
                     "them with 'dd if={} iflag=nocache count=0', and then start the program{}.",
                     shell_word(path),
                     file.is_remote() ? ""
                                      : " under 'numagauge exec --placement interleave', or let "
                                        "each thread read its own part")});
  }
}

void find_full_nodes(const ProcessState& process, const Host& host, Findings& findings) {
  std::set<int> thread_nodes;
  for (const ThreadState& thread : process.threads) thread_nodes.insert(host.home_of(thread.cpu));
  BytesByNode own;
  for (const Area& area : process.areas) add_to(own, area.bytes);
  for (const auto& [node, memory] : host.memory) {
    const bool is_used = thread_nodes.contains(node) || own[node] >= kLeastNotableSize;
    if (!is_used || memory.size == 0) continue;
    if (part_of(memory.available, memory.size) >= kNearlyFull) continue;
    const bool has_other_nodes = host.memory.size() > 1;
    findings.push_back(
        {"node-nearly-full",
         fmt::format("Node {} has only {} of {} available, and this process holds {} there.{}",
                     node, format_size(memory.available), format_size(memory.size),
                     format_size(own[node]),
                     has_other_nodes ? " Further pages go to other nodes, or under a binding end "
                                       "the process."
                                     : ""),
         has_other_nodes ? "Spread the data with 'numagauge exec --placement interleave', or free "
                           "memory there: 'numastat -m' shows what holds it, files in /dev/shm too."
                         : "Free some memory, or give the program less data."});
  }
}

}  // namespace

std::vector<Finding> findings_of(const ProcessState& process, const Snapshot& snapshot) {
  Findings findings;
  find_shared_cpus(process, snapshot, findings);
  find_unpinned_threads(process, snapshot.host, findings);
  find_misplaced_memory(process, snapshot.host, findings);
  find_misplaced_files(process, snapshot.host, findings);
  find_full_nodes(process, snapshot.host, findings);
  return findings;
}

}  // namespace numagauge::inspection
