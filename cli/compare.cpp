#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/folders.hpp"
#include "results/report/comparison.hpp"

namespace numagauge::cli {
namespace {

// Far beyond any useful gate or margin; it only keeps infinities out.
constexpr double kLargestPercentage = 1e6;

std::optional<double> percentage(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  std::string text = arguments.get(name);
  if (text.ends_with('%')) text.pop_back();
  const auto value = to_number(text);
  if (!value || *value < 0 || *value > kLargestPercentage)
    throw InputError("--{}: '{}' is not a percentage; write it like 5", name, arguments.get(name));
  return value;
}

void write_expectations(const Folders& folders, const std::string& path, double margin_percent) {
  if (folders.size() != 1)
    throw InputError("--write-expect takes one run that is known to be good; name only that");
  const std::string text = expectations_from(folders.load(0), margin_percent);
  check_writable(path);
  write_file(path, text);
  warn(fmt::format("written; check other runs with: numagauge compare --expect {} DIR...",
                   shell_word(path)));
}

Comparison compare_two(const Folders& folders, std::optional<double> gate_percent) {
  const Summary before = folders.load(0);
  const Summary after = folders.load(1);
  const Changes changes = compare(before, after);
  if (gate_percent && changes.figures.empty()) {
    throw InputError(
        "the runs have no figure in common, so no regression could show; run both with the same "
        "options");
  }
  return show_changes(changes, gate_percent);
}

int print_comparison(const Comparison& comparison, const Arguments& arguments) {
  print(arguments.has("json") ? comparison.json : comparison.text);
  return comparison.passed ? kDone : kFaulty;
}

int compare_runs(const Arguments& arguments) {
  const std::optional<double> gate = percentage(arguments, "fail-on-regression");
  const std::optional<double> margin = percentage(arguments, "margin");
  const Folders folders(arguments.operands);
  if (gate && (folders.size() != 2 || folders.is_fleet() || arguments.has("expect")))
    throw InputError("--fail-on-regression compares two runs; name the earlier and the later");
  if (margin && !arguments.has("write-expect"))
    throw InputError("--margin is for --write-expect; add that, or leave it out");

  if (arguments.has("write-expect")) {
    write_expectations(folders, arguments.get("write-expect"),
                       margin.value_or(kUsualMarginPercent));
    return kDone;
  }
  if (arguments.has("expect")) {
    const Fleet fleet = folders.load_fleet();
    const Expectations expected = read_expectations(arguments.get("expect"));
    return print_comparison(show_acceptance(check_fleet(fleet, expected)), arguments);
  }
  if (folders.is_fleet()) return print_comparison(show_fleet(folders.load_fleet()), arguments);
  if (folders.size() == 1) return print_comparison(show_ranking(folders.load(0)), arguments);
  return print_comparison(compare_two(folders, gate), arguments);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Rank one run's placements, show what changed between two, or find a fleet's outliers",
          "DIR...",
          {kJsonOption,
           {"fail-on-regression", "PERCENT",
            "exit 1 if the second run is worse than the first by more than this"},
           {"expect", "FILE.toml",
            "check each host's configuration and figures; exit 1 unless all pass"},
           {"write-expect", "FILE.toml", "write such a file from a run that is known to be good"},
           {"margin", "PERCENT", "how much worse than that run a figure may be (10)"}},
          compare_runs};
}

}  // namespace numagauge::cli
