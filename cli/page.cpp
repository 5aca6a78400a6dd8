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

// False if the interpreter lacks a library, so that the next one may be tried.
bool run_drawing_script(const std::vector<std::string>& command, const Descriptor& content) {
  const Descriptor messages(memfd_create("messages", MFD_CLOEXEC));
  lseek(content.get(), 0, SEEK_SET);
  Process script(command, {{STDIN_FILENO, content.get()}, {STDERR_FILENO, messages.get()}});
  const int status = script.wait();
  if (status == 0) return true;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kMissingLibrary) return false;
  // The last line of a traceback names the fault.
  lseek(messages.get(), 0, SEEK_SET);
  const std::string traceback = messages.read_all().value_or("");
  throw Error("{} ended with {}: {}", command.front(), describe_status(status),
              split(trim(traceback), '\n').back());
}

void draw_with_any_python(const std::vector<std::string>& script_and_arguments,
                          const Descriptor& content) {
  for (const std::string& name : interpreters()) {
    const auto python = find_program(name);
    if (!python) continue;
    // -B keeps Python from writing its caches into the installation.
    std::vector<std::string> command{*python, "-B"};
    command.insert(command.end(), script_and_arguments.begin(), script_and_arguments.end());
    const bool drawn = run_drawing_script(command, content);
    if (drawn) return;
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
  replace_file(path, [&](const std::string& temporary) {
    std::vector<std::string> words{*script, temporary};
    if (!figures.empty()) words.push_back(figures);
    draw_with_any_python(words, input);
  });
}

std::string draw_run_page(const Summary& summary) {
  std::string path = std::filesystem::path(summary.folder) / "report.html";
  try {
    draw_page(run_page(summary), path, "");
    return path;
  } catch (const Error& error) {
    say_how_to_draw_later(error.what(), summary.folder);
  } catch (const Stopped&) {
    say_how_to_draw_later("stopped", summary.folder);
  }
  return "";
}

}  // namespace numagauge::cli
