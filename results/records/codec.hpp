// Records to and from JSON text. The readers throw DamagedRun or, for a newer format, InputError.
#pragma once

#include <string>
#include <string_view>

#include "results/records/records.hpp"

namespace numagauge {

class DamagedRun : public InputError {
 public:
  using InputError::InputError;
};

// The journal: a line with the context and the plan, then a line for each repetition.
std::string journal_header(const Run& run);
std::string journal_line(const Repetition& repetition);
Run parse_journal_header(std::string_view line);
Repetition parse_journal_line(std::string_view line);

// Google Benchmark's format, with our own records in its context.
std::string results_json(const Run& run);
Run parse_results_json(std::string_view text);

// JSON holds only UTF-8, so each stray byte of a file's name is stored as U+FFFD. This gives the
// text as it will be read back.
std::string as_stored(const std::string& text);

// Reads what `topo --json` prints.
MappingRecord parse_mapping(std::string_view text);

}  // namespace numagauge
