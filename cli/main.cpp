// Reads the command line, runs the subcommand, and turns failures into exit statuses.
#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/stop.hpp"
#include "cli/command.hpp"
#include "cli/spelling.hpp"
#include "harness/host/environment.hpp"
#include "topology/affinity.hpp"

namespace numagauge::cli {
namespace {

// Removes "--" and all after it, and returns the latter. Another program's arguments must reach it
// untouched, so the parser never sees them.
std::vector<std::string> split_off_program(std::vector<std::string>& words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes == words.end()) return {};
  std::vector<std::string> program(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return program;
}

CLI::Option* declare_option(CLI::App& parser, const Option& option, Arguments& arguments) {
  const std::string flag = "--" + option.name;
  const std::string help = wrap(option.help);
  if (option.is_switch()) {
    const auto set = [&arguments, name = option.name] { arguments.options[name] = "true"; };
    return parser.add_flag_callback(flag, set, help);
  }
  if (option.takes_several()) {
    const auto store = [&arguments, name = option.name](const std::vector<std::string>& words) {
      arguments.lists[name] = words;
    };
    // CLI11 adds dots of its own.
    const std::string value = option.value.substr(0, option.value.find("..."));
    return parser.add_option_function<std::vector<std::string>>(flag, store, help)
        ->type_name(value);
  }
  const auto store = [&arguments, name = option.name](const std::string& value) {
    arguments.options[name] = value;
  };
  CLI::Option* declared = parser.add_option_function<std::string>(flag, store, help);
  declared->type_name(option.value);
  if (option.value == "LIST") declared->join(',');
  return declared;
}

void declare_command(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  if (!command.operands.empty()) {
    const std::string name = command.operands.substr(0, command.operands.find_first_of(" ."));
    parser->add_option(name, arguments.operands)->type_name("");
  }
  for (const Option& option : command.options) {
    CLI::Option* declared = declare_option(*parser, option, arguments);
    declared->group(option.group);
  }
}

int dispatch(const std::vector<std::string>& command_line) {
  const std::vector<Command> all = commands();
  std::vector<std::string> words(command_line.begin() + 1, command_line.end());
  const Command* command = settle_spelling(words, all);
  std::vector<std::string> program;
  if (command != nullptr && command->takes_program) program = split_off_program(words);

  CLI::App app(
      "Measures what distance costs on a NUMA machine, and which placement of pages and work to "
      "use.",
      "numagauge");
  app.set_version_flag("--version", "numagauge " + version());
  app.require_subcommand(0, 1);
  Arguments arguments{.command_line = command_line};
  for (const Command& declared : all) declare_command(app, declared, arguments);
  try {
    // CLI11 takes the words last first.
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const std::string subject = command == nullptr ? "numagauge" : "numagauge " + command->name;
    throw InputError("{}; see '{} --help'", error.what(), subject);
  }

  if (command == nullptr) {
    print(app.help());
    return kBadInput;
  }
  if (command->takes_program) {
    if (program.empty() || !arguments.operands.empty()) {
      throw InputError(
          "give the program after two dashes: numagauge {} [OPTION...] -- PROGRAM [ARG...]",
          command->name);
    }
    arguments.operands = program;
  }
  const int status = command->run(arguments);
  // An unfinished run keeps the status that has it resumed.
  if (status != kStoppedEarly) check_output();
  return status;
}

}  // namespace
}  // namespace numagauge::cli

int main(int argc, char** argv) {
  using namespace numagauge;
  try {
    // Undoes what libgomp did to this thread under OMP_PROC_BIND, for our children's sake too.
    bind_thread(granted_cpus());
    return cli::dispatch({argv, argv + argc});
  } catch (const InputError& error) {
    cli::warn(error.what());
    return cli::kBadInput;
  } catch (const std::exception& error) {
    cli::warn(error.what());
    return cli::kFaulty;
  } catch (const Stopped&) {
    return cli::kStoppedEarly;
  }
}
