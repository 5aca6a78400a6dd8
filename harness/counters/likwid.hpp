// Our end of the line to the likwid helper.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"

namespace numagauge {

// A group's metrics by name, each with its value on each CPU.
using GroupCounts = std::map<std::string, std::map<int, double>>;

struct LikwidBuild {
  std::string version;  // "5.2"; empty if it is not known
  std::string access;   // how it reaches the counters: "daemon", "direct" or "perf_event"
};

// All that is known of a failure. remedies.hpp makes a message of it.
struct LikwidFault {
  enum class Stage {
    loading,      // there is no helper, or no library for it
    recognising,  // likwid does not know the processor
    opening,      // it cannot open the counters at all
    counting,     // it cannot add, start or read a group
  };

  Stage stage = Stage::opening;
  std::string what;     // in our words
  std::string printed;  // what likwid wrote to its standard error meanwhile
  int code = 0;         // what likwid returned, which is often a negated errno
  LikwidBuild build;
};

class LikwidError : public Error {
 public:
  explicit LikwidError(LikwidFault fault) : Error("{}", fault.what), fault_(std::move(fault)) {}
  const LikwidFault& fault() const { return fault_; }

 private:
  LikwidFault fault_;
};

// Owns the helper process, and with it the counters of these CPUs, which it gives back at its end.
// Whatever fails throws LikwidError.
class Likwid {
 public:
  explicit Likwid(std::vector<int> cpus);
  Likwid(const Likwid&) = delete;
  Likwid& operator=(const Likwid&) = delete;
  ~Likwid();

  const LikwidBuild& build() const { return build_; }
  const std::string& processor() const { return processor_; }
  const std::vector<std::string>& groups() const { return groups_; }
  // The names of the group's metrics; nothing if likwid cannot set this group up.
  std::optional<std::vector<std::string>> add(const std::string& group);
  // These take a group that has been added. One group counts at a time.
  void start(const std::string& group);
  GroupCounts stop(const std::string& group);
  // What likwid wrote to its standard error for the last request.
  std::string printed() const;

 private:
  struct Added {
    std::string id;
    std::vector<std::string> metrics;
  };
  void start_helper();
  // A reply is one line, and these give its fields.
  std::vector<std::string> ask(const std::string& request);
  std::vector<std::string> read_reply();
  [[noreturn]] void report_death();
  [[noreturn]] void fail(const std::string& what, const std::string& code = "") const;

  std::vector<int> cpus_;
  LikwidFault::Stage stage_ = LikwidFault::Stage::loading;
  Descriptor line_;
  Descriptor errors_;  // the helper's standard error
  std::string unread_;
  std::optional<Process> helper_;
  LikwidBuild build_;
  std::string processor_;
  std::vector<std::string> groups_;
  std::map<std::string, Added> added_;
};

}  // namespace numagauge
