// The run folder on disk.
#pragma once

#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "results/records/records.hpp"

namespace numagauge {

// Whether the folder holds any file of a run.
bool holds_run(const std::string& folder);
// For an output that the user names. Throws InputError if it would replace one of a run's files.
void check_not_run_file(const std::string& path);
InputError not_a_run_folder(const std::string& folder);
// For reading. Throws InputError for a folder that is no run, is damaged or has a newer format.
Run load_run(const std::string& folder);
// The run that --resume would go on with, if the folder has one. Writes nothing.
std::optional<Run> load_journal(const std::string& folder);

// The one writer of a folder, for as long as it lives. A folder that cannot be used is an
// InputError, and a write that fails later is an Error; the journal then still holds whole lines.
class RunWriter {
 public:
  // Creates the folder and locks it. Unless `resume` is set, it must not hold a run.
  RunWriter(const std::string& folder, bool resume);
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;
  // A run that never began leaves no journal, so the folder can be used again.
  ~RunWriter();
  // A name under runs/ that no other run has, already created.
  static std::string fresh_folder(const std::string& host);

  // Goes on with the journal's run if there is one, and otherwise starts `planned`.
  void begin(Run planned, const std::string& machine_xml);
  void append(Repetition repetition);
  // Writes results.json, and `summary` as summary.csv.
  void finish(bool complete, const std::string& summary);

  const Run& run() const { return run_; }
  void record_counters(CounterRecord counters) { run_.context.counters = std::move(counters); }

 private:
  void open_journal(bool resume);
  bool cut_journal_to_whole_lines() const;
  void write_journal(const std::string& line);

  Run run_;
  Descriptor journal_;
  std::size_t journal_size_ = 0;  // up to the end of its last whole line
  Stopwatch since_sync_;
};

}  // namespace numagauge
