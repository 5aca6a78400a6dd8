#include "cli/page.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/stop.hpp"
#include "cli/command.hpp"
#include "results/report/page.hpp"

namespace numagauge::cli {
namespace {

constexpr int kMissingLibrary = 42 << 8;  // as report/draw.py exits

std::vector<std::string> interpreters() {
  if (const auto chosen = environment("NUMAGAUGE_PYTHON")) return {*chosen};
  return {NUMAGAUGE_PYTHON, "python3", "/usr/bin/python3"};
}

}  // namespace

void draw_page(const std::string& content, const std::string& path, const std::string& figures) {
  const auto script = installed_file("share/numagauge/report/draw.py");
  if (!script)
    throw Error(
        "share/numagauge/report is not beside the program; install all of numagauge, not its "
        "binary alone");
  const Descriptor input(memfd_create("page", MFD_CLOEXEC));
  if (!input.write_all(content)) throw Error("cannot hand the page over: {}", errno_text());
  replace_file(path, [&](const std::string& temporary) {
    for (const std::string& name : interpreters()) {
      const auto python = find_program(name);
      if (!python) continue;
      const Descriptor messages(memfd_create("messages", MFD_CLOEXEC));
      lseek(input.get(), 0, SEEK_SET);
      std::vector<std::string> command{*python, "-B", *script, temporary};
      if (!figures.empty()) command.push_back(figures);
      const int status = Process(command, {{0, input.get()}, {2, messages.get()}}).wait();
      if (status == 0) return;
      if (status == kMissingLibrary) continue;
      lseek(messages.get(), 0, SEEK_SET);
      throw Error("{} ended with {}: {}", *python, describe_status(status),
                  split(trim(messages.read_all().value_or("")), '\n').back());
    }
    throw Error(
        "it needs Python 3.10 with matplotlib and Jinja2 (Debian: python3-matplotlib "
        "python3-jinja2; NUMAGAUGE_PYTHON chooses the interpreter)");
  });
}

std::string draw_run_page(const Summary& summary) {
  std::string path = std::filesystem::path(summary.folder) / "report.html";
  std::string cause = "stopped";
  try {
    draw_page(run_page(summary), path, "");
    return path;
  } catch (const Error& error) {
    cause = error.what();
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the run itself is whole
  }
  warn(fmt::format("no report.html: {}; draw it later, on any machine, with: numagauge report {}",
                   cause, shell_word(summary.folder)));
  return "";
}

}  // namespace numagauge::cli
