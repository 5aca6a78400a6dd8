#include "results/records/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>

#include "results/analysis/summary.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace {

namespace fs = std::filesystem;

std::string journal_path(const std::string& folder) { return fs::path(folder) / "journal.jsonl"; }
std::string results_path(const std::string& folder) { return fs::path(folder) / "results.json"; }

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

template <typename Parse>
auto parse_in(const std::string& place, std::string_view remedy, const Parse& parse) {
  try {
    return parse();
  } catch (const DamagedRun& error) {
    throw InputError("{} is damaged: {}; {}", place, error.what(), remedy);
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

// A last line without its newline was torn by a kill or a full disk, and does not count.
std::optional<Run> parse_journal(std::string_view text, const std::string& folder) {
  std::optional<Run> run;
  for (int number = 1; text.find('\n') != std::string_view::npos; ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    const std::string place = fmt::format("{}, line {}", journal_path(folder), number);
    if (run) {
      run->repetitions.push_back(parse_in(place, "delete that line, and --resume measures it again",
                                          [&] { return parse_journal_line(line); }));
    } else {
      run = parse_in(place, "restore the file, or run again into a new folder",
                     [&] { return parse_journal_header(line); });
    }
  }
  if (run) run->folder = folder;
  return run;
}

}  // namespace

bool holds_run(const std::string& folder) {
  return exists(journal_path(folder)) || exists(results_path(folder)) ||
         exists(fs::path(folder) / "summary.csv");
}

std::optional<Run> load_journal(const std::string& folder) {
  if (!exists(journal_path(folder))) return std::nullopt;
  return parse_journal(read_input(journal_path(folder)), folder);
}

Run load_run(const std::string& folder) {
  std::optional<Run> run;
  if (exists(results_path(folder))) {
    const std::string remedy = fmt::format(
        "'numagauge run --resume --out {}' writes it anew from the journal", shell_word(folder));
    const std::string text = read_input(results_path(folder));
    run = parse_in(results_path(folder), remedy, [&] { return parse_results_json(text); });
    run->folder = folder;
  }
  // The journal of an unfinished run may be ahead of its results.
  if (!run || !run->complete) {
    if (auto journal = load_journal(folder)) run = std::move(journal);
  }
  if (run) return std::move(*run);
  throw InputError(
      "{} is not a run folder: {}; name the folder that 'numagauge run' printed, or was given as "
      "--out",
      folder, exists(folder) ? "it holds neither results.json nor a journal" : "it does not exist");
}

std::string RunWriter::fresh_folder(const std::string& host) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  std::string safe_host = host;
  std::erase_if(safe_host, [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '.' && c != '_';
  });
  for (int attempt = 1;; ++attempt) {
    std::string folder = fmt::format("runs/{}-{}{}", stamp.data(), safe_host,
                                     attempt == 1 ? "" : fmt::format("-{}", attempt));
    std::error_code error;
    if (fs::create_directories(folder, error)) return folder;
    if (error)
      throw InputError("cannot create {}: {}; choose another place with --out", folder,
                       error.message());
  }
}

RunWriter::RunWriter(const std::string& folder, bool resume) {
  run_.folder = folder;
  const auto taken = [&] {
    return InputError(
        "{} already holds a run; choose another --out, or add --resume to go on with it", folder);
  };
  if (holds_run(folder) && !resume) throw taken();
  if (holds_run(folder) && !exists(journal_path(folder))) {
    throw InputError("{} holds results but no journal to resume; choose another --out", folder);
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError("cannot create the folder {}: {}; choose another --out", folder,
                     error.message());
  journal_ =
      Descriptor(open(journal_path(folder).c_str(),
                      O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | (resume ? 0 : O_EXCL), 0666));
  if (!journal_ && errno == EEXIST) throw taken();
  if (!journal_)
    throw InputError("cannot write in {}: {}; choose another --out", folder, errno_text());
  // Some cluster file systems are mounted without locks; a run there must still work.
  if (flock(journal_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("another run is writing {}; wait for it to end, or choose another --out",
                     folder);
  }
}

void RunWriter::begin(Run planned, const std::string& machine_xml) {
  const std::string folder = run_.folder;
  const std::string text = journal_.read_all().value_or("");
  std::optional<Run> earlier = parse_journal(text, folder);
  journal_size_ = earlier ? text.rfind('\n') + 1 : 0;
  if (ftruncate(journal_.get(), static_cast<off_t>(journal_size_)) != 0) {
    throw Error("cannot write {}: {}", journal_path(folder), errno_text());
  }
  run_ = earlier ? std::move(*earlier) : std::move(planned);
  run_.folder = folder;
  if (journal_size_ == 0) write_journal(journal_header(run_));
  const std::string machine_path = fs::path(folder) / "machine.xml";
  if (!exists(machine_path)) write_file(machine_path, machine_xml);
}

void RunWriter::write_journal(const std::string& line) {
  // A write survives the death of the process. Only a crash of the node needs the sync, and one
  // for every short repetition would disturb the next.
  const bool sync = since_sync_.seconds() > 5;
  if (!journal_.write_all(line) || (sync && fdatasync(journal_.get()) != 0 && errno != EINVAL)) {
    const std::string cause = errno_text();
    [[maybe_unused]] const int ignored =
        ftruncate(journal_.get(), static_cast<off_t>(journal_size_));
    throw Error(
        "cannot write {}: {}; what was measured is kept: free some space, then add --resume to the "
        "same command",
        journal_path(run_.folder), cause);
  }
  if (sync) since_sync_ = {};
  journal_size_ += line.size();
}

void RunWriter::append(Repetition repetition) {
  write_journal(journal_line(repetition));
  run_.repetitions.push_back(std::move(repetition));
}

void RunWriter::finish(bool complete) {
  run_.complete = complete;
  fdatasync(journal_.get());
  write_file(fs::path(run_.folder) / "summary.csv", summary_csv(summarise(run_)));
  write_file(results_path(run_.folder), results_json(run_));
}

}  // namespace numagauge
