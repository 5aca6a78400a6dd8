#include "harness/counters/likwid.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// The helper talks on this descriptor; see likwid_helper.cpp.
constexpr int kHelperDescriptor = 3;
// The helper needs a moment to give the counters back, and is killed if it takes longer than this.
constexpr double kSecondsToExit = 2;

std::string access_remedy() {
  const bool has_pmu = access("/sys/bus/event_source/devices/cpu", F_OK) == 0;
  const bool has_msr = access("/dev/cpu/0/msr", F_OK) == 0;
  if (!has_pmu && !has_msr) {
    return "this machine shows no counters, as is usual in a virtual machine or container; run on "
           "bare metal, and as root: modprobe msr";
  }
  return "as root: modprobe msr and chmod u+s /usr/sbin/likwid-accessD (for a likwid built on "
         "perf_event: sysctl kernel.perf_event_paranoid=0); "
         "'likwid-perfctr -g MEM true' shows whether it knows this processor";
}

std::vector<std::string> helper_command(const std::vector<int>& cpus) {
  std::optional<std::string> program = environment("NUMAGAUGE_LIKWID_HELPER");
  if (!program) program = installed_file("libexec/numagauge/numagauge-likwid");
  if (!program) {
    throw Error(
        "this numagauge was built without likwid; install it (Debian: likwid) and build again");
  }
  const std::string group_folder = installed_file("share/numagauge/groups").value_or(".");
  std::vector<std::string> command{*program, group_folder};
  for (const int cpu : cpus) command.push_back(std::to_string(cpu));
  return command;
}

// It waits only briefly, so that the caller can notice a request to stop.
bool becomes_readable(const Descriptor& line) {
  constexpr int kWaitMs = 200;
  pollfd watched{line.get(), POLLIN, 0};
  return poll(&watched, 1, kWaitMs) > 0;
}

}  // namespace

Likwid::Likwid(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  const std::vector<std::string> command = helper_command(cpus_);
  std::array<int, 2> ends{};
  const int status = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  if (status != 0) throw Error("cannot reach likwid: {}", errno_text());
  line_ = Descriptor(ends[0]);
  {
    // Our copy of its end must close here, or we would never see the helper die.
    const Descriptor its_end(ends[1]);
    helper_.emplace(command, std::map<int, int>{{kHelperDescriptor, its_end.get()}});
  }
  const std::vector<std::string> greeting = read_reply();
  if (greeting.front() != "ready" || greeting.size() < 2) {
    throw Error("likwid cannot open the counters (error {}); {}", greeting.back(), access_remedy());
  }
  processor_ = greeting[1];
  groups_.assign(greeting.begin() + 2, greeting.end());
}

// At the end of its input the helper gives the counters back.
Likwid::~Likwid() {
  line_ = Descriptor();
  helper_->wait_for(kSecondsToExit);
}

void Likwid::report_death() {
  constexpr int kLoaderFailed = 127;  // the exit status when a shared library is missing
  const int status = helper_->wait_for(kSecondsToExit).value_or(0);
  const bool lacks_library = WIFEXITED(status) && WEXITSTATUS(status) == kLoaderFailed;
  const std::string remedy =
      lacks_library
          ? "its library is missing or has another version: install likwid, and build again"
          : access_remedy();
  throw Error("likwid died ({}); {}", describe_status(status), remedy);
}

std::vector<std::string> Likwid::read_reply() {
  // Opening the counters of hundreds of CPUs takes many seconds.
  constexpr double kPatienceSeconds = 60;
  const Stopwatch waited;
  std::string reply;
  while (!reply.ends_with('\n')) {
    if (waited.seconds() > kPatienceSeconds) {
      throw Error("likwid has not answered for {} s; {}", kPatienceSeconds, access_remedy());
    }
    if (becomes_readable(line_)) {
      std::array<char, 4096> block{};
      const ssize_t count = read(line_.get(), block.data(), block.size());
      if (count <= 0) report_death();
      reply.append(block.data(), count);
    }
    check_stop();
  }
  return split(trim(reply), '\t');
}

std::vector<std::string> Likwid::ask(const std::string& request) {
  // If the helper has died, this fails without a signal, and reading the reply tells of it.
  const std::string line = request + '\n';
  send(line_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  return read_reply();
}

std::optional<std::vector<std::string>> Likwid::add(const std::string& group) {
  if (!added_.contains(group)) {
    const std::vector<std::string> reply = ask("add " + group);
    if (reply.front() != "ok" || reply.size() < 2) return std::nullopt;
    added_[group] = {.id = reply[1], .metrics = {reply.begin() + 2, reply.end()}};
  }
  return added_[group].metrics;
}

void Likwid::start(const std::string& group) {
  const std::vector<std::string> reply = ask("start " + added_.at(group).id);
  if (reply.front() != "ok") {
    throw Error(
        "likwid cannot start group {} (error {}); another tool may hold the counters: end it, or "
        "set LIKWID_FORCE=1",
        group, reply.back());
  }
}

GroupCounts Likwid::stop(const std::string& group) {
  const Added& added = added_.at(group);
  const std::vector<std::string> reply = ask("stop " + added.id);
  if (reply.front() != "ok" || reply.size() != added.metrics.size() + 1) {
    throw Error("likwid cannot read group {}; {}", group, access_remedy());
  }
  GroupCounts counts;
  for (std::size_t metric = 0; metric < added.metrics.size(); ++metric) {
    const std::vector<std::string> values = split(reply[metric + 1], ' ');
    for (std::size_t index = 0; index < std::min(values.size(), cpus_.size()); ++index) {
      counts[added.metrics[metric]][cpus_[index]] = to_number(values[index]).value_or(NAN);
    }
  }
  return counts;
}

}  // namespace numagauge
