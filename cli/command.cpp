#include "cli/command.hpp"

#include <cerrno>
#include <cstdio>

#include "base/files.hpp"

namespace numagauge::cli {

namespace {

// Why some output was lost, if any was.
std::string output_failure;

}  // namespace

std::vector<Command> commands() {
  return {run_command(),     list_command(),   topo_command(),  doctor_command(), compare_command(),
          report_command(),  import_command(), exec_command(),  advise_command(), profile_command(),
          inspect_command(), sweep_command(),  manual_command()};
}

Mapping mapping_from(const Arguments& arguments, const std::string& default_layout) {
  Machine machine =
      arguments.has("machine") ? Machine::from_xml(arguments.get("machine")) : Machine::host();
  Layout layout = Layout::named(arguments.get("layout", default_layout), machine);
  return {std::move(layout), std::move(machine)};
}

void print(const std::string& text) {
  const std::size_t written = std::fwrite(text.data(), 1, text.size(), stdout);
  const int flush_status = std::fflush(stdout);
  const bool failed = written != text.size() || flush_status != 0;
  if (failed && errno != EPIPE) output_failure = errno_text();
}

void check_output() {
  if (output_failure.empty()) return;
  throw Error("cannot write the output: {}; free some space, or send it elsewhere", output_failure);
}

void warn(const std::string& message) {
  std::fputs(fmt::format("numagauge: {}\n", message).c_str(), stderr);
}

}  // namespace numagauge::cli
