#include <filesystem>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "cli/command.hpp"
#include "cli/folders.hpp"
#include "cli/page.hpp"
#include "results/records/folder.hpp"
#include "results/report/fleet_page.hpp"
#include "results/report/page.hpp"
#include "results/report/profile_page.hpp"

namespace numagauge::cli {
namespace {

std::string page_content(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  if (arguments.has("expect")) {
    const Expectations expected = read_expectations(arguments.get("expect"));
    return fleet_page(Folders(operands).load_fleet(), expected);
  }
  std::error_code ignored;
  if (operands.size() == 1 && std::filesystem::exists(operands[0] + "/profile.json", ignored))
    return page_of_profile_file(operands[0] + "/profile.json");
  const Folders folders(operands);
  if (folders.is_fleet()) return fleet_page(folders.load_fleet(), std::nullopt);
  const Summary first = folders.load(0);
  if (folders.size() == 1) return run_page(first);
  return changes_page(first, folders.load(1));
}

// A page of several runs, or of a check against limits, must not replace a run's own page.
std::string usual_page_path(const Arguments& arguments) {
  const std::string& first = arguments.operands.front();
  const bool checks_a_run = arguments.has("expect") && holds_run(first);
  if (arguments.operands.size() > 1 || checks_a_run) return "comparison.html";
  std::filesystem::path operand = first;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(operand, ignored)) return operand / "report.html";
  // The page of a kernel's JSON file goes beside it, and never in its place.
  if (operand.extension() == ".json") operand.replace_extension();
  return operand.string() + ".html";
}

void create_figure_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError("cannot create {}: {}; choose another --figures", folder, error.message());
}

int report(const Arguments& arguments) {
  const std::string content = page_content(arguments);
  const std::string path = arguments.get("out", usual_page_path(arguments));
  check_writable(path);
  check_not_run_file(path);
  check_not_input(path, arguments.get("expect"));
  for (const std::string& operand : arguments.operands) check_not_input(path, operand);
  const std::string figures = arguments.get("figures");
  if (!figures.empty()) create_figure_folder(figures);
  try {
    draw_page(content, path, figures);
  } catch (const Error& failure) {
    throw Error("cannot draw {}: {}", path, failure.what());
  } catch (const Stopped&) {
    warn(fmt::format("stopped, so {} was not written", path));
    return kStoppedEarly;
  }
  std::error_code ignored;
  if (!figures.empty() && std::filesystem::is_empty(figures, ignored))
    warn(fmt::format("the page has no plot, so {} stays empty", figures));
  print(fmt::format("Report: {}\n", path));
  return kDone;
}

}  // namespace

Command report_command() {
  return {"report",
          "Draw one self-contained HTML page of a run, of two, or of a fleet",
          "DIR...",
          {{"out", "FILE", "the page (report.html in the folder; comparison.html for several)"},
           {"figures", "DIR", "also save each plot as SVG and PDF, with its CSV"},
           {"expect", "FILE.toml", "pass or fail each host by these limits, as compare does"}},
          report};
}

}  // namespace numagauge::cli
