#include <filesystem>

#include "base/files.hpp"
#include "cli/folders.hpp"
#include "cli/page.hpp"
#include "results/report/page.hpp"

namespace numagauge::cli {
namespace {

int report(const Arguments& arguments) {
  const Folders folders(arguments);
  std::string content;
  if (folders.is_fleet()) {
    content = fleet_page(folders.load_fleet());
  } else {
    content = folders.paths.size() == 1 ? run_page(folders.load(0))
                                        : changes_page(folders.load(0), folders.load(1));
  }
  // A page of several runs must not replace the page of one of them.
  const bool one_folder = arguments.operands.size() == 1;
  const std::string path = arguments.get(
      "out", one_folder ? std::filesystem::path(arguments.operands.front()) / "report.html"
                        : "comparison.html");
  check_writable(path);
  const std::string figures = arguments.get("figures");
  std::error_code error;
  if (!figures.empty()) std::filesystem::create_directories(figures, error);
  if (error)
    throw InputError("cannot create {}: {}; choose another --figures", figures, error.message());
  try {
    draw_page(content, path, figures);
  } catch (const Error& failure) {
    throw Error("cannot draw {}: {}", path, failure.what());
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
