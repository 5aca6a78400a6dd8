#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/stop.hpp"
#include "cli/command.hpp"
#include "harness/host/environment.hpp"
#include "topology/affinity.hpp"

namespace numagauge::cli {
namespace {

bool is_flag(const std::string& word) { return word.starts_with("--") && word.size() > 2; }

// CLI11 would only say that these were not expected; a near name helps more.
void check_names(const std::vector<std::string>& words, const std::vector<Command>& all) {
  if (words.empty() || words.front().starts_with('-')) return;
  std::vector<std::string> names;
  for (const Command& command : all) names.push_back(command.name);
  const auto command = std::find(names.begin(), names.end(), words.front());
  if (command == names.end()) throw InputError("{}", unknown_name("command", words.front(), names));
  Strings values{{"--help", ""}};
  for (const Option& option : all[command - names.begin()].options)
    values["--" + option.name] = option.value;
  std::vector<std::string> flags;
  for (const auto& [flag, value] : values) flags.push_back(flag);
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const std::string flag = word->substr(0, word->find('='));
    if (!is_flag(flag)) continue;
    if (!values.contains(flag)) throw InputError("{}", unknown_name("option", flag, flags));
    if (values[flag].empty() || flag != *word) continue;
    ++word;
    if (word == words.end() || is_flag(*word))
      throw InputError("{} needs a value: {} {}", flag, flag, values[flag]);
  }
}

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  if (!command.operands.empty())
    parser
        ->add_option(command.operands.substr(0, command.operands.find_first_of(" .")),
                     arguments.operands)
        ->type_name("");
  for (const Option& option : command.options) {
    const std::string help = wrap(option.help, "");
    const auto store = [&arguments, name = option.name](const std::string& value) {
      arguments.options[name] = value;
    };
    CLI::Option* added =
        option.value.empty()
            ? parser->add_flag_callback(
                  "--" + option.name, [store] { store("true"); }, help)
            : parser->add_option_function<std::string>("--" + option.name, store, help)
                  ->type_name(option.value);
    added->group(option.group);
    if (option.value == "LIST") added->multi_option_policy(CLI::MultiOptionPolicy::Join)->join(',');
  }
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> all = commands();
  Arguments arguments;
  arguments.command_line = words;
  words.erase(words.begin());
  check_names(words, all);

  // Another program's arguments must reach it untouched, so the parser never sees them.
  const auto named = std::find_if(all.begin(), all.end(), [&](const Command& command) {
    return !words.empty() && command.name == words.front();
  });
  std::vector<std::string> program;
  if (named != all.end() && named->takes_program) {
    const auto divider = std::find(words.begin(), words.end(), "--");
    if (divider != words.end()) program.assign(divider + 1, words.end());
    words.erase(divider, words.end());
  }

  CLI::App app(
      "Measures what distance costs on a NUMA machine, and which placement of pages and work to "
      "use.",
      "numagauge");
  app.set_version_flag("--version", "numagauge " + version());
  app.require_subcommand(0, 1);
  for (const Command& command : all) declare(app, command, arguments);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see 'numagauge {}--help'", error.what(),
                     named == all.end() ? "" : named->name + " ");
  }
  if (named == all.end()) {
    print(app.help());
    return kBadInput;
  }
  if (named->takes_program) {
    if (program.empty() || !arguments.operands.empty())
      throw InputError(
          "give the program after two dashes: numagauge {} [OPTION...] -- PROGRAM [ARG...]",
          named->name);
    arguments.operands = program;
  }
  const int status = named->run(arguments);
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
