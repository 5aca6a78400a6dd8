#include "harness/counters/likwid.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

std::string access_remedy() {
  if (access("/sys/bus/event_source/devices/cpu", F_OK) != 0 &&
      access("/dev/cpu/0/msr", F_OK) != 0) {
    return "this machine shows no counters, as is usual in a virtual machine or container; run on "
           "bare metal, and as root: modprobe msr";
  }
  return "as root: modprobe msr and chmod u+s /usr/sbin/likwid-accessD (for a likwid built on "
         "perf_event: sysctl kernel.perf_event_paranoid=0); "
         "'likwid-perfctr -g MEM true' shows whether it knows this processor";
}

}  // namespace

Likwid::Likwid(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  auto program = environment("NUMAGAUGE_LIKWID_HELPER");
  if (!program) program = installed_file("libexec/numagauge/numagauge-likwid");
  if (!program)
    throw Error(
        "this numagauge was built without likwid; install it (Debian: likwid) and build again");
  std::vector<std::string> command{*program,
                                   installed_file("share/numagauge/groups").value_or(".")};
  for (const int cpu : cpus_) command.push_back(std::to_string(cpu));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot reach likwid: {}", errno_text());
  line_ = Descriptor(ends[0]);
  {
    const Descriptor theirs(ends[1]);
    helper_.emplace(command, std::map<int, int>{{3, theirs.get()}});
  }
  const std::vector<std::string> greeting = ask("");
  if (greeting.front() != "ready" || greeting.size() < 2)
    throw Error("likwid cannot open the counters (error {}); {}", greeting.back(), access_remedy());
  processor_ = greeting[1];
  groups_.assign(greeting.begin() + 2, greeting.end());
}

// At the end of its input the helper gives the counters back.
Likwid::~Likwid() {
  line_ = Descriptor();
  helper_->wait_for(2);
}

std::vector<std::string> Likwid::ask(const std::string& request) {
  constexpr double kPatience = 60;
  if (!request.empty())
    send(line_.get(), (request + '\n').data(), request.size() + 1, MSG_NOSIGNAL);
  std::string reply;
  for (const Stopwatch waited; !reply.ends_with('\n'); check_stop()) {
    if (waited.seconds() > kPatience)
      throw Error("likwid has not answered for {} s; {}", kPatience, access_remedy());
    if (pollfd readable{line_.get(), POLLIN, 0}; poll(&readable, 1, 200) <= 0) continue;
    std::array<char, 4096> block{};
    const ssize_t count = read(line_.get(), block.data(), block.size());
    if (count <= 0) {
      const int status = helper_->wait_for(2).value_or(0);
      const bool unloadable = status == 127 << 8;
      throw Error(
          "likwid died ({}); {}", describe_status(status),
          unloadable
              ? "its library is missing or has another version: install likwid, and build again"
              : access_remedy());
    }
    reply.append(block.data(), count);
  }
  return split(trim(reply), '\t');
}

std::optional<std::vector<std::string>> Likwid::add(const std::string& group) {
  if (!added_.contains(group)) {
    const std::vector<std::string> reply = ask("add " + group);
    if (reply.front() != "ok" || reply.size() < 2) return std::nullopt;
    added_[group] = {reply[1], {reply.begin() + 2, reply.end()}};
  }
  return added_[group].metrics;
}

void Likwid::start(const std::string& group) {
  const std::vector<std::string> reply = ask("start " + added_.at(group).id);
  if (reply.front() != "ok")
    throw Error(
        "likwid cannot start group {} (error {}); another tool may hold the counters: end it, or "
        "set LIKWID_FORCE=1",
        group, reply.back());
}

GroupCounts Likwid::stop(const std::string& group) {
  const Added& added = added_.at(group);
  const std::vector<std::string> reply = ask("stop " + added.id);
  if (reply.front() != "ok" || reply.size() != added.metrics.size() + 1)
    throw Error("likwid cannot read group {}; {}", group, access_remedy());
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
