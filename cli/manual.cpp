// The man page and the shell's completion, from the commands' own declarations.
#include "cli/command.hpp"
#include "harness/host/environment.hpp"
#include "harness/plan/benchmark.hpp"
#include "placement/placement.hpp"

namespace numagauge::cli {
namespace {

// In roff a line that starts with a dot is a request, and a bare dash is a hyphen.
std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '-') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string man_section(const Command& command) {
  const std::string_view dashes = command.takes_program ? "-- " : "";
  const std::string usage = fmt::format("{} {}{}", command.name, dashes, command.operands);
  std::string text = fmt::format(".SS {}\n{}.\n", roff(usage), roff(command.summary));
  for (const Option& option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff("--" + option.name), option.value,
                        roff(option.help));
  }
  return text;
}

std::string man_page() {
  std::string command_sections;
  for (const Command& command : commands()) command_sections += man_section(command);
  std::string benchmark_entries;
  for (const Benchmark& benchmark : benchmarks()) {
    benchmark_entries +=
        fmt::format(".TP\n.B {}\n{}\n", roff(benchmark.name), roff(benchmark.summary));
  }
  return fmt::format(R"(.TH NUMAGAUGE 1 "" "numagauge {}"
.SH NAME
numagauge \- measure a NUMA machine, and choose a placement of pages and work
.SH SYNOPSIS
.B numagauge
COMMAND [OPTION...]
.SH DESCRIPTION
numagauge measures what distance costs on a NUMA machine, says whether the machine is healthy,
and finds where to put a program's threads and data.
By default a \fIcluster\fR is the cores of one NUMA node, and a \fIbank\fR is its memory.
A \fIplacement\fR says which bank holds each page, and which thread takes which work.
.SH COMMANDS
{}.SH BENCHMARKS
{}.SH EXIT STATUS
0 done, skipped cases included; 1 a case was invalid or failed, a comparison did not pass, or output could not be written; 2 bad usage or input; 3 stopped early, and resumable.
.SH SEE ALSO
The guides and the glossary that share/doc/numagauge/README.md lists,
.BR numactl (8)
)",
                     version(), command_sections, benchmark_entries);
}

// The last two lines of the function complete one item of a comma list, and keep those before it.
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
{flag_cases}  esac
  if ((COMP_CWORD == 1)); then words='{commands}'
  elif [[ $word == -* ]]; then words=$flags
  elif [[ $before == --placement ]]; then words='{placements}'
  elif [[ $before == --layout ]]; then words='{layouts}'
  elif [[ $before == --preset ]]; then words='{presets}'
  elif [[ $before != --* && ${{COMP_WORDS[1]}} == run ]]; then words='{benchmarks}'
  fi
  [[ $word != *,* ]] || list=${{word%,*}},
  mapfile -t COMPREPLY < <(compgen -P "$list" -W "$words" -- "${{word##*,}}")
}}
complete -o default -F _numagauge numagauge
)",
                     fmt::arg("flag_cases", cases), fmt::arg("commands", join(names, " ")),
                     fmt::arg("placements", join(Placement::names(), " ")),
                     fmt::arg("layouts", join(Layout::built_in_names(), " ")),
                     fmt::arg("presets", join(Preset::names(), " ")),
                     fmt::arg("benchmarks", join(runnable, " ")));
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
