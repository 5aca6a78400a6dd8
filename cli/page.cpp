#include "cli/page.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/stop.hpp"
#include "cli/command.hpp"
#include "results/report/page.hpp"

namespace numagauge::cli {
namespace {

// With this status, report/draw.py says that its interpreter lacks matplotlib or Jinja2.
constexpr int kMissingLibrary = 42;

std::vector<std::string> interpreters() {
  if (const auto chosen = environment("NUMAGAUGE_PYTHON")) return {*chosen};
  return {NUMAGAUGE_PYTHON, "python3", "/usr/bin/python3"};
}

std::string all_written_to(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return file.read_all().value_or("");
}

// The page's HTML, or nothing if the interpreter lacks a library, so that the next may be tried.
std::optional<std::string> run_drawing_script(const std::vector<std::string>& command,
                                              const Descriptor& content) {
  const Descriptor html(memfd_create("html", MFD_CLOEXEC));
  const Descriptor messages(memfd_create("messages", MFD_CLOEXEC));
  lseek(content.get(), 0, SEEK_SET);
  Process script(command, {{STDIN_FILENO, content.get()},
                           {STDOUT_FILENO, html.get()},
                           {STDERR_FILENO, messages.get()}});
  const int status = script.wait();
  if (status == 0) return all_written_to(html);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kMissingLibrary) return std::nullopt;
  // A batch system signals every process of a job, so Python may have heard of the stop first.
  check_stop();
  // The last line of a traceback names the fault.
  const std::string traceback = all_written_to(messages);
  throw Error("{} ended with {}: {}", command.front(), describe_status(status),
              split(trim(traceback), '\n').back());
}

std::string draw_with_any_python(const std::string& script, const std::string& figures,
                                 const Descriptor& content) {
  for (const std::string& name : interpreters()) {
    const auto python = find_program(name);
    if (!python) continue;
    // -B keeps Python from writing its caches into the installation.
    std::vector<std::string> command{*python, "-B", script};
    if (!figures.empty()) command.push_back(figures);
    if (const auto html = run_drawing_script(command, content)) return *html;
  }
  throw Error(
      "it needs Python 3.10 with matplotlib and Jinja2 (Debian: python3-matplotlib "
      "python3-jinja2; NUMAGAUGE_PYTHON chooses the interpreter)");
}

void say_how_to_draw_later(const std::string& cause, const std::string& folder) {
  warn(fmt::format("no report.html: {}; draw it later, on any machine, with: numagauge report {}",
                   cause, shell_word(folder)));
}

}  // namespace

void draw_page(const std::string& content, const std::string& path, const std::string& figures) {
  const auto script = installed_file("share/numagauge/report/draw.py");
  if (!script) {
    throw Error(
        "share/numagauge/report is not beside the program; install all of numagauge, not its "
        "binary alone");
  }
  const Descriptor input(memfd_create("page", MFD_CLOEXEC));
  const bool written = input.write_all(content);
  if (!written) throw Error("cannot hand the page over: {}", errno_text());
  // Python has a process group of its own, and would draw on if a signal simply ended us.
  stop_on_signals();
  write_file(path, draw_with_any_python(*script, figures, input));
}

std::string try_to_draw_page(const std::string& content, const std::string& folder) {
  std::string path = std::filesystem::path(folder) / "report.html";
  try {
    draw_page(content, path, "");
    return path;
  } catch (const Error& error) {
    say_how_to_draw_later(error.what(), folder);
  } catch (const Stopped&) {
    say_how_to_draw_later("stopped", folder);
  }
  return "";
}

std::string draw_run_page(const Summary& summary) {
  return try_to_draw_page(run_page(summary), summary.folder);
}

}  // namespace numagauge::cli
