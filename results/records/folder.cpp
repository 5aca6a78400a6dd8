#include "results/records/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <unordered_set>

#include "results/records/codec.hpp"
#include "results/records/kernel_results.hpp"

namespace numagauge {
namespace {

namespace fs = std::filesystem;

// A write survives the death of the process. Only a crash of the node needs a sync, and one for
// every short repetition would disturb the next. Raising this loses more in such a crash.
constexpr double kSecondsBetweenSyncs = 5;

std::string journal_path(const std::string& folder) { return fs::path(folder) / "journal.jsonl"; }
std::string results_path(const std::string& folder) { return fs::path(folder) / "results.json"; }
std::string summary_path(const std::string& folder) { return fs::path(folder) / "summary.csv"; }
std::string machine_path(const std::string& folder) { return fs::path(folder) / "machine.xml"; }

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Calls `parse`, and adds the place and the remedy to what it throws.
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

std::string identity_of(const Repetition& repetition) {
  return fmt::format("{}/{}/{}/{}/{}", repetition.benchmark, repetition.name, repetition.round,
                     repetition.counted, repetition.heat);
}

// Files that were copied together, or two writers on a file system without locks, may hold a
// repetition twice. One that is there again because it had failed is no such repeat.
void drop_repeats(std::vector<Repetition>& repetitions) {
  std::unordered_set<std::string> measured;
  std::vector<Repetition> distinct;
  for (Repetition& repetition : repetitions) {
    std::string key = identity_of(repetition);
    if (measured.contains(key)) continue;
    if (!is_faulty(repetition.status)) measured.insert(std::move(key));
    distinct.push_back(std::move(repetition));
  }
  repetitions = std::move(distinct);
}

// A last line without its newline was torn by a kill or a full disk, and does not count.
std::optional<Run> parse_journal(std::string_view text, const std::string& folder) {
  std::optional<Run> run;
  const std::string_view header = text.substr(0, text.find('\n'));
  for (int number = 1; text.find('\n') != std::string_view::npos; ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    const std::string place = fmt::format("{}, line {}", journal_path(folder), number);
    if (run && line == header) continue;
    if (run) {
      run->repetitions.push_back(parse_in(place, "delete that line, and --resume measures it again",
                                          [&] { return parse_journal_line(line); }));
    } else {
      run = parse_in(place, "restore the file, or run again into a new folder",
                     [&] { return parse_journal_header(line); });
      run->folder = folder;
    }
  }
  if (run) drop_repeats(run->repetitions);
  return run;
}

std::optional<Run> load_results(const std::string& folder) {
  if (!exists(results_path(folder))) return std::nullopt;
  const std::string remedy = fmt::format(
      "'numagauge run --resume --out {}' writes it anew from the journal", shell_word(folder));
  const std::string text = read_input(results_path(folder));
  Run run = parse_in(results_path(folder), remedy, [&] { return parse_results_json(text); });
  run.folder = folder;
  drop_repeats(run.repetitions);
  return run;
}

// A resumed run writes its results anew from the journal, so a journal that was cut must get back
// the samples that only the results still hold. Damaged results hold none.
std::vector<Repetition> samples_lost_from(const Run& journal) {
  std::optional<Run> results;
  try {
    results = load_results(journal.folder);
  } catch (const InputError&) {
    return {};
  }
  if (!results || results->context.date != journal.context.date) return {};
  std::unordered_set<std::string> kept;
  for (const Repetition& repetition : journal.repetitions) kept.insert(identity_of(repetition));
  std::erase_if(results->repetitions, [&](const Repetition& repetition) {
    return repetition.status != Status::ok || kept.contains(identity_of(repetition));
  });
  return std::move(results->repetitions);
}

// "20260131-235959", in local time.
std::string time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", &local);
  return stamp.data();
}

std::string safe_for_file_name(std::string text) {
  std::erase_if(text, [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '-' && letter != '.' && letter != '_';
  });
  return text;
}

InputError folder_is_taken(const std::string& folder) {
  return InputError(
      "{} already holds a run; choose another --out, or add --resume to go on with it", folder);
}

// Some file systems cannot sync, which is no failure.
bool sync_to_disk(const Descriptor& file) { return fdatasync(file.get()) == 0 || errno == EINVAL; }

}  // namespace

void check_not_run_file(const std::string& path) {
  if (holds_kernel_results(path))
    throw InputError("writing {} would replace a kernel's results; choose another name", path);
  const std::string folder = fs::path(path).parent_path();
  if (!exists(journal_path(folder)) && !exists(results_path(folder))) return;
  for (const std::string& own :
       {journal_path(folder), results_path(folder), summary_path(folder), machine_path(folder)})
    check_not_input(path, own);
}

bool holds_run(const std::string& folder) {
  return exists(journal_path(folder)) || exists(results_path(folder)) ||
         exists(summary_path(folder));
}

std::optional<Run> load_journal(const std::string& folder) {
  if (!exists(journal_path(folder))) return std::nullopt;
  return parse_journal(read_input(journal_path(folder)), folder);
}

Run load_run(const std::string& folder) {
  std::optional<Run> results = load_results(folder);
  if (results && results->complete) return std::move(*results);
  // The journal of an unfinished run may be ahead of its results.
  std::optional<Run> journal = load_journal(folder);
  const bool journal_is_cut =
      journal && results && journal->repetitions.size() < results->repetitions.size();
  if (journal && !journal_is_cut) return std::move(*journal);
  if (results) return std::move(*results);
  throw not_a_run_folder(folder);
}

InputError not_a_run_folder(const std::string& folder) {
  return InputError(
      "{} is not a run folder: {}; name the folder that 'numagauge run' printed, or was given as "
      "--out",
      folder, exists(folder) ? "it holds neither results.json nor a journal" : "it does not exist");
}

std::string RunWriter::fresh_folder(const std::string& host) {
  const std::string stem = fmt::format("runs/{}-{}", time_stamp(), safe_for_file_name(host));
  for (int attempt = 1;; ++attempt) {
    std::string folder = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
    std::error_code error;
    const bool created = fs::create_directories(folder, error);
    if (created) return folder;
    if (error) {
      throw InputError("cannot create {}: {}; choose another place with --out", folder,
                       error.message());
    }
  }
}

RunWriter::RunWriter(const std::string& folder, bool resume) {
  run_.folder = folder;
  if (holds_run(folder) && !resume) throw folder_is_taken(folder);
  const bool has_results = exists(results_path(folder)) || exists(summary_path(folder));
  if (has_results && !load_journal(folder))
    throw InputError("{} holds results but no journal to resume; choose another --out", folder);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError("cannot create the folder {}: {}; choose another --out", folder,
                     error.message());
  }
  open_journal(resume);
}

RunWriter::~RunWriter() {
  const std::string journal = journal_path(run_.folder);
  std::error_code ignored;
  if (fs::file_size(journal, ignored) == 0) fs::remove(journal, ignored);
}

void RunWriter::open_journal(bool resume) {
  const std::string& folder = run_.folder;
  // O_EXCL decides between two runs that start in one folder at the same moment.
  const int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | (resume ? 0 : O_EXCL);
  journal_ = Descriptor(open(journal_path(folder).c_str(), flags, 0666));
  if (!journal_ && errno == EEXIST) throw folder_is_taken(folder);
  if (!journal_)
    throw InputError("cannot write in {}: {}; choose another --out", folder, errno_text());
  // Some cluster file systems are mounted without locks; a run there must still work.
  const bool locked = flock(journal_.get(), LOCK_EX | LOCK_NB) == 0;
  if (!locked && errno == EWOULDBLOCK) {
    throw InputError("another run is writing {}; wait for it to end, or choose another --out",
                     folder);
  }
}

bool RunWriter::cut_journal_to_whole_lines() const {
  return ftruncate(journal_.get(), static_cast<off_t>(journal_size_)) == 0;
}

void RunWriter::begin(Run planned, const std::string& machine_xml) {
  const std::string folder = run_.folder;
  const std::string text = journal_.read_all().value_or("");
  std::optional<Run> earlier = parse_journal(text, folder);
  journal_size_ = earlier ? text.rfind('\n') + 1 : 0;
  const bool cut = cut_journal_to_whole_lines();
  if (!cut) throw Error("cannot write {}: {}", journal_path(folder), errno_text());
  if (earlier) {
    run_ = std::move(*earlier);
    for (Repetition& lost : samples_lost_from(run_)) append(std::move(lost));
  } else {
    run_ = std::move(planned);
    run_.folder = folder;
    write_journal(journal_header(run_));
  }
  // An imported run has no description of its machine.
  if (!machine_xml.empty() && !exists(machine_path(folder)))
    write_file(machine_path(folder), machine_xml);
}

void RunWriter::write_journal(const std::string& line) {
  bool written = journal_.write_all(line);
  if (written && since_sync_.seconds() > kSecondsBetweenSyncs) {
    written = sync_to_disk(journal_);
    since_sync_ = {};
  }
  if (!written) {
    const std::string cause = errno_text();
    // If this fails too, readers pass over the torn line.
    cut_journal_to_whole_lines();
    throw Error(
        "cannot write {}: {}; what was measured is kept: free some space, then add --resume to the "
        "same command",
        journal_path(run_.folder), cause);
  }
  journal_size_ += line.size();
}

void RunWriter::append(Repetition repetition) {
  write_journal(journal_line(repetition));
  run_.repetitions.push_back(std::move(repetition));
}

void RunWriter::finish(bool complete, const std::string& summary) {
  run_.complete = complete;
  sync_to_disk(journal_);
  write_file(summary_path(run_.folder), summary);
  write_file(results_path(run_.folder), results_json(run_));
}

}  // namespace numagauge
