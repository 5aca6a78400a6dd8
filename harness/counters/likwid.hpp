// Our end of the line to the likwid helper. Everything throws Error with the cause and the remedy.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"

namespace numagauge {

// A group's metrics by name, each with its value on each CPU.
using GroupCounts = std::map<std::string, std::map<int, double>>;

// Owns the helper process, and with it the counters of these CPUs, which it gives back at its end.
class Likwid {
 public:
  explicit Likwid(std::vector<int> cpus);
  Likwid(const Likwid&) = delete;
  Likwid& operator=(const Likwid&) = delete;
  ~Likwid();

  const std::string& processor() const { return processor_; }
  const std::vector<std::string>& groups() const { return groups_; }
  // The names of the group's metrics; nothing if likwid cannot set it up.
  std::optional<std::vector<std::string>> add(const std::string& group);
  // These take a group that has been added. One group counts at a time.
  void start(const std::string& group);
  GroupCounts stop(const std::string& group);

 private:
  struct Added {
    std::string id;
    std::vector<std::string> metrics;
  };
  // A reply is one line, and these give its fields.
  std::vector<std::string> ask(const std::string& request);
  std::vector<std::string> read_reply();
  [[noreturn]] void report_death();

  std::vector<int> cpus_;
  Descriptor line_;
  std::optional<Process> helper_;
  std::string processor_;
  std::vector<std::string> groups_;
  std::map<std::string, Added> added_;
};

}  // namespace numagauge
