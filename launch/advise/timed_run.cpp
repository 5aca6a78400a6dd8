#include "launch/advise/timed_run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/files.hpp"
#include "harness/run/race_rounds.hpp"

namespace numagauge {
namespace {

// The words in each kind of line, with the kind itself.
constexpr std::size_t kWordsInLogLine = 5;

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int logged_integer(const std::string& word) {
  return static_cast<int>(to_integer(word).value_or(0));
}
double logged_seconds(const std::string& nanoseconds) {
  return to_number(nanoseconds).value_or(0) * 1e-9;
}

}  // namespace

std::string timer_path() {
  if (const auto path = installed_file("libexec/numagauge/numagauge-timer")) return *path;
  throw InputError(
      "libexec/numagauge is not beside the program; install all of numagauge, not its binary "
      "alone");
}

// In /dev/shm a write takes no time, and no other host sees the file.
TimedRun::TimedRun(const Words& launch, const Words& program, const std::map<int, int>& streams)
    : log_("/dev/shm/numagauge-XXXXXX") {
  const std::string timer = timer_path();
  // The first line takes the page that a full /dev/shm would otherwise deny to the timer.
  const Descriptor created(mkostemp(log_.data(), O_CLOEXEC));
  if (!created || !created.write_all("log\n")) {
    const std::string cause = errno_text();
    if (created) unlink(log_.c_str());
    throw CannotGoOn{fmt::format(
        "cannot write in /dev/shm: {}; make room there, then add --resume to the same command",
        cause)};
  }
  Words command{timer, "keep", log_, std::to_string(getpid())};
  append(command, launch);
  append(command, {timer, "start", log_});
  append(command, program);
  began_ = monotonic_seconds();
  keeper_.emplace(command, streams);
}

TimedRun::~TimedRun() {
  keeper_.reset();
  unlink(log_.c_str());
}

std::vector<Words> TimedRun::log_lines(std::string_view kind) const {
  std::vector<Words> lines;
  for (const std::string& line : split(read_setting(log_).value_or(""), '\n')) {
    Words words = split(line, ' ');
    if (words.size() == kWordsInLogLine && words.front() == kind) lines.push_back(std::move(words));
  }
  return lines;
}

std::vector<RankStart> TimedRun::starts() const {
  std::vector<RankStart> found;
  for (const Words& words : log_lines("start")) {
    RankStart start{logged_seconds(words[1]), logged_integer(words[2]), words[3]};
    for (const std::string& cpu : split(words[4], ',')) {
      if (!cpu.empty()) start.cpus.push_back(logged_integer(cpu));
    }
    found.push_back(std::move(start));
  }
  return found;
}

std::optional<RunEnding> TimedRun::wait_for(double seconds) {
  const std::optional<int> keepers_status = keeper_->wait_for(seconds);
  if (!keepers_status) return std::nullopt;
  const std::vector<Words> ends = log_lines("end");
  if (ends.empty()) return RunEnding{.status = *keepers_status, .was_told_to_end = true};

  const Words& words = ends.back();
  const double end = logged_seconds(words[1]);
  RunEnding ending{.status = logged_integer(words[2]),
                   .was_told_to_end = words[4] == "1",
                   .whole_seconds = end - began_,
                   .cpu_seconds = to_number(words[3]).value_or(0) * 1e-6};
  const std::vector<RankStart> ranks = starts();
  if (!ranks.empty())
    ending.program_seconds = end - std::ranges::min(ranks, {}, &RankStart::seconds).seconds;
  return ending;
}

}  // namespace numagauge
