// A subcommand declares its flags as plain data. main.cpp turns them into a parser, and manual.cpp
// into the man page and the shell's completion.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/records/records.hpp"
#include "topology/mapping.hpp"

namespace numagauge::cli {

enum ExitStatus : int { kDone = 0, kFaulty = 1, kBadInput = 2, kStoppedEarly = 3 };

struct Option {
  std::string name;
  // What the help calls its value; empty for a switch. A "LIST" may be given several times, and
  // is joined by commas. A name that ends in "...", such as "DIR...", takes one or more words.
  std::string value;
  std::string help;
  std::string group = "Options";

  bool is_switch() const { return value.empty(); }
  bool takes_several() const { return value.ends_with("..."); }
};

// What the user typed. Options are named without their dashes.
struct Arguments {
  Strings options;                                        // a switch has the value "true"
  std::map<std::string, std::vector<std::string>> lists;  // the options that take several words
  std::vector<std::string> operands;
  std::vector<std::string> command_line;

  bool has(const std::string& name) const { return options.contains(name) || lists.contains(name); }
  std::string get(const std::string& name, const std::string& fallback = "") const {
    return options.contains(name) ? options.at(name) : fallback;
  }
  // Applies `parse` to the flag's value. If that throws InputError, the message gains the flag's
  // name.
  template <typename Parse>
  auto parsed(const std::string& name, const std::string& fallback, const Parse& parse) const {
    try {
      return parse(get(name, fallback));
    } catch (const InputError& error) {
      throw InputError("--{}: {}", name, error.what());
    }
  }
  std::int64_t integer(const std::string& name, std::int64_t fallback, std::int64_t least,
                       std::int64_t most) const {
    return parsed(name, std::to_string(fallback),
                  [&](const std::string& text) { return parse_integer(text, least, most); });
  }
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  // "DIR..."; empty if it takes none
  std::vector<Option> options;
  // Returns the exit status. An InputError gives kBadInput, and any other exception kFaulty.
  int (*run)(const Arguments&) = nullptr;
  bool takes_program = false;  // its operands are another program's command line, after --
};

std::vector<Command> commands();
Command topo_command();
Command list_command();
Command run_command();
Command exec_command();
Command advise_command();
Command profile_command();
Command inspect_command();
Command sweep_command();
Command manual_command();
Command doctor_command();
Command compare_command();
Command report_command();
Command import_command();

inline const Option kLayoutOption{
    "layout", "LAYOUT", "auto (the default), l3, 16-srp, tsar, interlagos, or a TOML file"};
inline const Option kMachineOption{
    "machine", "FILE.xml", "another machine, as hwloc's lstopo exports it, for inspection only"};
inline const Option kJsonOption{"json", "", "print JSON, for scripts"};
// The mapping that --machine and --layout ask for. Throws InputError.
Mapping mapping_from(const Arguments& arguments, const std::string& default_layout = "auto");

// Unlike fmt::print, these do not throw when the reader of a pipe has gone.
void print(const std::string& text);
void warn(const std::string& message);
// Throws Error if something that was printed is lost for another reason, such as a full disk.
void check_output();

}  // namespace numagauge::cli
