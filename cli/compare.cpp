#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/folders.hpp"
#include "results/compare/fleet_csv.hpp"
#include "results/records/folder.hpp"
#include "results/report/change_text.hpp"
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

void check_users_file(const std::string& path) {
  check_writable(path);
  check_not_run_file(path);
}

void write_users_file(const std::string& path, const std::string& text) {
  check_users_file(path);
  write_file(path, text);
}

int print_comparison(const Comparison& comparison, const Arguments& arguments) {
  print(arguments.has("json") ? comparison.json : comparison.text);
  return comparison.passed ? kDone : kFaulty;
}

int write_expectations(const Folders& folders, const Arguments& arguments) {
  if (folders.size() != 1)
    throw InputError("--write-expect takes one run that is known to be good; name only that");
  const double margin = percentage(arguments, "margin").value_or(kUsualMarginPercent);
  const std::string path = arguments.get("write-expect");
  const Summary good_run = folders.load(0);
  write_users_file(path, expectations_from(good_run, margin));
  if (const auto doubt = doubt_about_margin(good_run, margin)) warn(*doubt);
  warn(fmt::format("written; check other runs with: numagauge compare --expect {} DIR...",
                   shell_word(path)));
  return kDone;
}

int check_hosts(const Folders& folders, const Arguments& arguments) {
  std::optional<Expectations> expected;
  if (arguments.has("expect")) expected = read_expectations(arguments.get("expect"));
  const bool with_csv = arguments.has("csv");
  if (with_csv) {
    // A large fleet takes half a minute to read, so a bad path is refused first.
    check_users_file(arguments.get("csv"));
    check_not_input(arguments.get("csv"), arguments.get("expect"));
  }
  FleetCsv csv;
  const Fleet fleet = folders.load_fleet([&](const Summary& run) {
    if (with_csv) csv.add(run);
  });
  const std::vector<Acceptance> outcomes =
      expected ? check_fleet(fleet, *expected) : check_against_peers(fleet);
  if (with_csv) write_file(arguments.get("csv"), csv.text(fleet, outcomes));
  return print_comparison(expected ? show_acceptance(outcomes) : show_fleet(fleet), arguments);
}

int compare_sides(const std::vector<Summary>& before, const std::vector<Summary>& after,
                  const Arguments& arguments) {
  const std::optional<double> gate = percentage(arguments, "fail-on-regression");
  const Changes changes = compare(before, after);
  if (gate && changes.figures.empty()) {
    throw InputError(
        "the runs have no figure in common, so no regression could show; run both with the same "
        "options");
  }
  if (arguments.has("csv")) write_users_file(arguments.get("csv"), changes_csv(changes));
  MachinePair machines;
  // Our own runs of one topology have these figures among their cases, with a test of each.
  if (!changes.same_topology || !before.front().context.imported.empty())
    machines = pair_machines(before.front(), after.front());
  if (before.size() + after.size() > 2 && !machines.figures.rows.empty())
    machines.figures.header.front() += ", by each side's first run";
  return print_comparison(show_changes(changes, machines, gate), arguments);
}

int compare_named_sides(const Arguments& arguments) {
  if (!arguments.has("before") || !arguments.has("after"))
    throw InputError("--before and --after go together: --before DIR... --after DIR...");
  if (!arguments.operands.empty()) {
    throw InputError("{} is on neither side; name it after --before or --after",
                     arguments.operands.front());
  }
  for (const char* flag : {"expect", "write-expect"}) {
    if (arguments.has(flag))
      throw InputError("--{} does not compare sides; leave out --before and --after", flag);
  }
  const std::vector<Summary> before = Folders(arguments.lists.at("before")).load_repeats();
  const std::vector<Summary> after = Folders(arguments.lists.at("after")).load_repeats();
  return compare_sides(before, after, arguments);
}

int compare_runs(const Arguments& arguments) {
  if (arguments.has("margin") && !arguments.has("write-expect"))
    throw InputError("--margin is for --write-expect; add that, or leave it out");
  if (arguments.has("before") || arguments.has("after")) return compare_named_sides(arguments);

  const Folders folders(arguments.operands);
  const bool with_limits = arguments.has("expect") || arguments.has("write-expect");
  if (folders.size() == 2 && !folders.is_fleet() && !with_limits) {
    const Summary before = folders.load(0);
    return compare_sides({before}, {folders.load(1)}, arguments);
  }
  if (arguments.has("fail-on-regression")) {
    throw InputError(
        "--fail-on-regression compares two runs; name the earlier and the later, or several with "
        "--before DIR... --after DIR...");
  }
  const bool checks_hosts = folders.is_fleet() || arguments.has("expect");
  if (arguments.has("csv") && (!checks_hosts || arguments.has("write-expect"))) {
    throw InputError(
        "--csv compares two runs, or lists a fleet's figures; those of one run are in its "
        "summary.csv");
  }
  if (arguments.has("write-expect")) return write_expectations(folders, arguments);
  if (checks_hosts) return check_hosts(folders, arguments);
  return print_comparison(show_ranking(folders.load(0)), arguments);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Rank one run's placements, show what changed between runs, or find a fleet's outliers",
          "DIR...",
          {kJsonOption,
           {"before", "DIR...", "runs from before a change; each counts as one sample"},
           {"after", "DIR...", "runs from after it; three a side tell a change from drift"},
           {"csv", "FILE",
            "also write each figure's change, or all of a fleet's figures, to this file"},
           {"fail-on-regression", "PERCENT",
            "exit 1 if the later runs are worse than the earlier by more than this"},
           {"expect", "FILE.toml",
            "check each host's configuration and figures; exit 1 unless all pass"},
           {"write-expect", "FILE.toml", "write such a file from a run that is known to be good"},
           {"margin", "PERCENT", "how much worse than that run a figure may be (10)"}},
          compare_runs};
}

}  // namespace numagauge::cli
