// A command with placeholders: {ranks}, {threads}, and the names of --set. All other braces belong
// to the program, as in awk '{print}' and "${HOME}".
#pragma once

#include <string>
#include <vector>

#include "launch/exec/program.hpp"
#include "results/records/records.hpp"

namespace numagauge {

inline const std::string kRanksName = "ranks";
inline const std::string kThreadsName = "threads";

struct Setting {
  std::string name;
  std::vector<std::string> values;

  // Reads "NAME=V1,V2". Throws InputError.
  static Setting parse(const std::string& text);
};

bool has_placeholder(const Words& command, const std::string& name);
// A value is never searched for further placeholders, and never splits its word.
Words fill_in(const Words& command, const Strings& values);

// Throws InputError, with a command that would work, for a setting that the command does not use
// and for a placeholder that nothing fills.
void check_placeholders(const Words& command, const std::vector<Setting>& settings, bool has_ranks);
// The command for a message, in which placeholders need no quotes.
std::string template_text(const Words& command);

}  // namespace numagauge
