// The man page and the shell's completion, from the commands' own declarations.
#include "cli/command.hpp"
#include "harness/host/environment.hpp"
#include "harness/plan/benchmark.hpp"
#include "placement/placement.hpp"

namespace numagauge::cli {
namespace {

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) escaped += letter == '-' ? "\\-" : std::string(1, letter);
  return escaped;
}

std::string man_page() {
  std::string text = fmt::format(
      ".TH NUMAGAUGE 1 \"\" \"numagauge {}\"\n.SH NAME\nnumagauge \\- measure a NUMA machine, and "
      "choose a placement of pages and work\n"
      ".SH SYNOPSIS\n.B numagauge\nCOMMAND [OPTION...]\n.SH COMMANDS\n",
      version());
  for (const Command& command : commands()) {
    text += fmt::format(".SS {}\n{}.\n",
                        roff(fmt::format("{} {}{}", command.name,
                                         command.takes_program ? "-- " : "", command.operands)),
                        roff(command.summary));
    for (const Option& option : command.options)
      text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff("--" + option.name), option.value,
                          roff(option.help));
  }
  text += ".SH BENCHMARKS\n";
  for (const Benchmark& benchmark : benchmarks())
    text += fmt::format(".TP\n.B {}\n{}\n", roff(benchmark.name), roff(benchmark.summary));
  return text +
         ".SH EXIT STATUS\n0 done, skipped cases included; 1 a case was invalid or failed; 2 bad "
         "usage or input; 3 stopped early, and resumable.\n"
         ".SH SEE ALSO\nThe manual in share/doc/numagauge,\n.BR numactl (8)\n";
}

std::string bash_completion() {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    std::vector<std::string> flags{"--help"};
    for (const Option& option : command.options) flags.push_back("--" + option.name);
    cases += fmt::format("    {}) flags='{}' ;;\n", command.name, join(flags, " "));
  }
  std::vector<std::string> runnable;
  for (const Benchmark& benchmark : benchmarks()) runnable.push_back(benchmark.name);
  return fmt::format(R"(_numagauge() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} flags='' words='' list=''
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}'
  elif [[ $word == -* ]]; then words=$flags
  elif [[ $before == --placement ]]; then words='{}'
  elif [[ $before == --layout ]]; then words='{}'
  elif [[ $before == --preset ]]; then words='{}'
  elif [[ $before != --* && ${{COMP_WORDS[1]}} == run ]]; then words='{}'
  fi
  [[ $word != *,* ]] || list=${{word%,*}},
  mapfile -t COMPREPLY < <(compgen -P "$list" -W "$words" -- "${{word##*,}}")
}}
complete -o default -F _numagauge numagauge
)",
                     cases, join(names, " "), join(Placement::names(), " "),
                     join(Layout::built_in_names(), " "), join(Preset::names(), " "),
                     join(runnable, " "));
}

int manual(const Arguments& arguments) {
  print(arguments.has("bash") ? bash_completion() : man_page());
  return kDone;
}

}  // namespace

Command manual_command() {
  return {"manual",
          "Print the man page's source",
          "",
          {{"bash", "", "print the completion for bash instead"}},
          manual};
}

}  // namespace numagauge::cli
