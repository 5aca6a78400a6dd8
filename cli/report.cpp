#include <filesystem>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "cli/command.hpp"
#include "cli/folders.hpp"
#include "cli/page.hpp"
#include "results/report/page.hpp"
#include "results/report/profile_page.hpp"

namespace numagauge::cli {
namespace {

std::string page_content(const std::vector<std::string>& operands) {
  std::error_code ignored;
  if (operands.size() == 1 && std::filesystem::exists(operands[0] + "/profile.json", ignored))
    return page_of_profile_file(operands[0] + "/profile.json");
  const Folders folders(operands);
  if (folders.is_fleet()) return fleet_page(folders.load_fleet());
  const Summary first = folders.load(0);
  if (folders.size() == 1) return run_page(first);
  return changes_page(first, folders.load(1));
}

// A page of several runs must not replace the page of one of them.
std::string usual_page_path(const std::vector<std::string>& operands) {
  if (operands.size() > 1) return "comparison.html";
  return std::filesystem::path(operands.front()) / "report.html";
}

void create_figure_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError("cannot create {}: {}; choose another --figures", folder, error.message());
}

int report(const Arguments& arguments) {
  const std::string content = page_content(arguments.operands);
  const std::string path = arguments.get("out", usual_page_path(arguments.operands));
  check_writable(path);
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
  print(fmt::format("Report: {}\n", path));
  return kDone;
}

}  // namespace

Command report_command() {
  return {"report",
          "Draw one self-contained HTML page of a run, of two, or of a fleet",
          "DIR...",
          {{"out", "FILE", "the page (report.html in the folder; comparison.html for several)"},
           {"figures", "DIR", "also save each plot as SVG and PDF, with its CSV"}},
          report};
}

}  // namespace numagauge::cli
