#include "harness/counters/likwid.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// The helper talks on this descriptor; see likwid_helper.cpp.
constexpr int kHelperDescriptor = 3;
// The helper needs a moment to give the counters back, and is killed if it takes longer than this.
constexpr double kSecondsToExit = 5;

// It waits only briefly, so that the caller can notice a request to stop.
bool becomes_readable(const Descriptor& line) {
  constexpr int kWaitMs = 200;
  pollfd watched{line.get(), POLLIN, 0};
  return poll(&watched, 1, kWaitMs) > 0;
}

}  // namespace

Likwid::Likwid(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  start_helper();
  stage_ = LikwidFault::Stage::opening;
  std::vector<std::string> greeting = read_reply();
  if (greeting.front() == "likwid" && greeting.size() == 3) {
    build_ = {.version = greeting[1], .access = greeting[2]};
    greeting = read_reply();
  }
  if (greeting.front() == "unknown") {
    stage_ = LikwidFault::Stage::recognising;
    fail("likwid does not know this processor");
  }
  if (greeting.front() != "ready" || greeting.size() < 2) {
    fail("likwid cannot open the counters", greeting.back());
  }
  processor_ = greeting[1];
  groups_.assign(greeting.begin() + 2, greeting.end());
  stage_ = LikwidFault::Stage::counting;
}

// At the end of its input the helper gives the counters back.
Likwid::~Likwid() {
  line_ = Descriptor();
  helper_->wait_for(kSecondsToExit);
}

void Likwid::start_helper() {
  std::optional<std::string> program = environment("NUMAGAUGE_LIKWID_HELPER");
  if (!program) program = installed_file("libexec/numagauge/numagauge-likwid");
  if (!program) fail("this numagauge was built without likwid");
  const std::string group_folder = installed_file("share/numagauge/groups").value_or(".");
  std::vector<std::string> command{*program, group_folder};
  for (const int cpu : cpus_) command.push_back(std::to_string(cpu));

  std::array<int, 2> ends{};
  const int status = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  if (status != 0) fail("cannot reach likwid: " + errno_text());
  line_ = Descriptor(ends[0]);
  // Our copy of its end must close on return, or we would never see the helper die.
  const Descriptor its_end(ends[1]);
  // Unlike a pipe, a file never makes likwid wait, however much it prints.
  errors_ = Descriptor(memfd_create("likwid-errors", MFD_CLOEXEC));
  fcntl(errors_.get(), F_SETFL, O_APPEND);
  try {
    helper_.emplace(command, std::map<int, int>{{STDERR_FILENO, errors_.get()},
                                                {kHelperDescriptor, its_end.get()}});
  } catch (const Error& error) {
    fail(error.what());
  }
}

std::string Likwid::printed() const {
  return read_setting(fmt::format("/proc/self/fd/{}", errors_.get())).value_or("");
}

void Likwid::fail(const std::string& what, const std::string& code) const {
  throw LikwidError(
      {stage_, what, printed(), static_cast<int>(to_integer(code).value_or(0)), build_});
}

void Likwid::report_death() {
  constexpr int kLoaderFailed = 127;  // the exit status when a shared library is missing
  const int status = helper_->wait_for(kSecondsToExit).value_or(0);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kLoaderFailed) {
    stage_ = LikwidFault::Stage::loading;
    fail("likwid's library is missing, or is not the version that numagauge was built with");
  }
  fail(fmt::format("likwid died ({})", describe_status(status)));
}

std::vector<std::string> Likwid::read_reply() {
  // Opening the counters of hundreds of CPUs takes many seconds.
  constexpr double kPatienceSeconds = 60;
  const Stopwatch waited;
  while (unread_.find('\n') == std::string::npos) {
    if (waited.seconds() > kPatienceSeconds) {
      fail(fmt::format("likwid has not answered for {} s", kPatienceSeconds));
    }
    if (becomes_readable(line_)) {
      std::array<char, 4096> block{};
      const ssize_t count = read(line_.get(), block.data(), block.size());
      if (count <= 0) report_death();
      unread_.append(block.data(), count);
    }
    check_stop();
  }
  const std::string reply = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, reply.size() + 1);
  return split(reply, '\t');
}

std::vector<std::string> Likwid::ask(const std::string& request) {
  if (ftruncate(errors_.get(), 0) != 0) fail("cannot reach likwid: " + errno_text());
  // If the helper has died, this fails without a signal, and reading the reply tells of it.
  const std::string line = request + '\n';
  send(line_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  return read_reply();
}

std::optional<std::vector<std::string>> Likwid::add(const std::string& group) {
  if (!added_.contains(group)) {
    const std::vector<std::string> reply = ask("add " + group);
    // likwid may go on without a counter that is in use, and would overwrite it for the next group.
    if (printed().find("is in use") != std::string::npos) fail("the counters are in use");
    if (reply.front() != "ok" || reply.size() < 2) return std::nullopt;
    added_[group] = {.id = reply[1], .metrics = {reply.begin() + 2, reply.end()}};
  }
  return added_[group].metrics;
}

void Likwid::start(const std::string& group) {
  const std::vector<std::string> reply = ask("start " + added_.at(group).id);
  if (reply.front() != "ok") fail("likwid cannot start the group " + group, reply.back());
}

GroupCounts Likwid::stop(const std::string& group) {
  const Added& added = added_.at(group);
  const std::vector<std::string> reply = ask("stop " + added.id);
  if (reply.front() != "ok" || reply.size() != added.metrics.size() + 1) {
    fail("likwid cannot read the group " + group, reply.back());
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
