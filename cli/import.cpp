#include <filesystem>

#include "base/files.hpp"
#include "cli/command.hpp"
#include "results/analysis/csv.hpp"
#include "results/import/mlc_runs.hpp"
#include "results/records/folder.hpp"
#include "results/report/terminal.hpp"

namespace numagauge::cli {
namespace {

mlc::KnownFacts known_facts(const Arguments& arguments) {
  mlc::KnownFacts facts{.processor = arguments.get("processor")};
  if (arguments.has("sockets"))
    facts.sockets = static_cast<int>(arguments.integer("sockets", 1, 1, mlc::kMostNodes));
  if (arguments.has(kMemoryChannelsFlag))
    facts.memory = arguments.parsed(kMemoryChannelsFlag, "", parse_memory_channels);
  return facts;
}

std::vector<mlc::ImportedRun> read_mlc_file(const std::string& path, const mlc::KnownFacts& facts) {
  std::error_code unreadable;
  if (std::filesystem::file_size(path, unreadable) > mlc::kLongestText && !unreadable) {
    throw InputError("{} is over {}, far more than MLC prints; name a file with its output alone",
                     path, format_size(mlc::kLongestText));
  }
  const std::string text = read_text_input(path);
  try {
    const mlc::Output output = mlc::read_output(text);
    std::vector<mlc::ImportedRun> runs = mlc::runs_of(output, facts);
    for (const std::string& remark : output.remarks)
      warn(fmt::format("{}: {}, and is left out", path, remark));
    return runs;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

// Several runs go into numbered subfolders. None is written unless all can be.
std::vector<std::string> import_folders(const std::string& out, std::size_t runs) {
  std::vector<std::string> folders{out};
  for (std::size_t number = 1; runs > 1 && number <= runs; ++number)
    folders.push_back(std::filesystem::path(out) / std::to_string(number));
  for (const std::string& folder : folders) {
    if (holds_run(folder)) throw InputError("{} already holds a run; choose another --out", folder);
  }
  if (runs > 1) folders.erase(folders.begin());
  return folders;
}

Summary write_imported_run(Run run, const std::string& folder) {
  const std::vector<Repetition> repetitions = std::exchange(run.repetitions, {});
  RunWriter writer(folder, false);
  writer.begin(std::move(run), "");
  for (const Repetition& repetition : repetitions) writer.append(repetition);
  writer.finish(true, summary_csv(summarise(writer.run())));
  return summarise(writer.run());
}

int import_mlc(const Arguments& arguments) {
  if (arguments.operands.size() != 1)
    throw InputError("name one file of Intel MLC's output: numagauge import FILE --out DIR");
  const std::string out = arguments.get("out");
  if (out.empty()) throw InputError("name the run folder to write: --out DIR");
  const std::string& path = arguments.operands.front();
  std::vector<mlc::ImportedRun> runs = read_mlc_file(path, known_facts(arguments));
  const std::vector<std::string> folders = import_folders(out, runs.size());

  for (std::size_t index = 0; index < runs.size(); ++index) {
    Context& context = runs[index].run.context;
    // MLC does not name the host, so the file's name stands for it.
    const std::string number = runs.size() == 1 ? "" : fmt::format("-{}", index + 1);
    context.host_name = std::filesystem::path(path).stem().string() + number;
    if (arguments.has("label")) context.label = arguments.get("label") + number;
    context.command = arguments.command_line;
    const Summary summary = write_imported_run(runs[index].run, folders[index]);
    print(wrap(fmt::format("Imported from {}: {}.", context.imported, join(runs[index].origins)),
               "  ") +
          "\n\n");
    if (const std::optional<Health> health = judge_machine(summary)) print(health_text(*health));
    print(fmt::format("Results: {}\n{}", folders[index], runs.size() == 1 ? "" : "\n"));
  }
  if (runs.size() > 1) {
    print(fmt::format("The file holds {} runs. To set two side by side: numagauge compare {} {}\n",
                      runs.size(), shell_word(folders[0]), shell_word(folders[1])));
  }
  return kDone;
}

}  // namespace

Command import_command() {
  return {"import",
          "Turn the saved output of Intel MLC into a run folder, and judge that machine",
          "MLC-OUTPUT",
          {{"out", "DIR", "the run folder to write; several runs go into DIR/1, DIR/2 and so on"},
           {"label", "TEXT", "a name for this run, in comparisons and reports"},
           {"processor", "TEXT", "the processor, as in 'EPYC 9354P', for the name of its mode"},
           {"sockets", "N", "the number of sockets, where the matrices do not show it"},
           {kMemoryChannelsFlag, "VALUE", kMemoryChannelsHelp}},
          import_mlc};
}

}  // namespace numagauge::cli
