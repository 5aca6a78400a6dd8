#include "launch/advise/mapped_files.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/checksum.hpp"
#include "harness/run/race_rounds.hpp"

namespace numagauge {
namespace {

// Less than this stays in the processor's caches, wherever its pages are.
constexpr double kLeastMappedBytes = 2.0 * kMiB;
// Placing reads a whole file, which is waste if the program uses less of it than this.
constexpr double kLeastUsedShare = 0.05;

bool is_code(const std::string& path) {
  std::string start(SELFMAG, '\0');
  std::ifstream(path).read(start.data(), SELFMAG);
  return start == ELFMAG;
}

// What the program creates follows its memory policy without any help.
bool is_earlier_file(const std::string& path, std::chrono::system_clock::time_point run_began) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_TYPE | STATX_BTIME, &status) != 0) return false;
  const auto born = std::chrono::seconds(status.stx_btime.tv_sec) +
                    std::chrono::nanoseconds(status.stx_btime.tv_nsec);
  const bool is_new = (status.stx_mask & STATX_BTIME) != 0 && born > run_began.time_since_epoch();
  return S_ISREG(status.stx_mode) && !is_new && access(path.c_str(), R_OK) == 0;
}

// The kernel names a System V segment after its key, as "/SYSV0000abcd (deleted)".
bool is_lasting_segment(const std::string& name) {
  constexpr std::string_view kPrefix = "/SYSV";
  if (!name.starts_with(kPrefix)) return false;
  const auto key = static_cast<key_t>(std::strtoul(name.c_str() + kPrefix.size(), nullptr, 16));
  return key != IPC_PRIVATE && shmget(key, 0, 0) >= 0;
}

PageNodes stored_census(const CachedFile& file, const std::string& record) {
  PageNodes nodes(divide_up(file.size(), base_page_size()));
  const std::size_t bytes = nodes.size() * sizeof(PageNodes::value_type);
  std::error_code missing;
  if (std::filesystem::file_size(record, missing) == bytes) {
    std::memcpy(nodes.data(), read_input(record).data(), bytes);
    return nodes;
  }
  nodes = file.census();
  try {
    write_file(record, {reinterpret_cast<const char*>(nodes.data()), bytes});
  } catch (const Error& error) {
    throw CannotGoOn{error.what()};
  }
  return nodes;
}

}  // namespace

MappedFiles::~MappedFiles() {
  for (const File& file : files_) {
    try {
      CachedFile(file.path).restore(file.as_found);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a file that is gone needs nothing
    }
  }
}

void MappedFiles::add(const std::string& path, const std::string& folder) {
  if (std::ranges::count(files_, path, &File::path) > 0) return;
  const std::string record =
      fmt::format("{}/output/{:016x}.nodes", folder, checksum(path.data(), path.size()));
  files_.push_back({path, stored_census(CachedFile(path), record)});
}

void MappedFiles::adopt(const std::vector<std::string>& named,
                        const std::map<std::string, double>& seen_bytes,
                        std::chrono::system_clock::time_point run_began,
                        const std::string& folder) {
  if (sole_node()) return;
  for (const std::string& path : named) add(path, folder);
  for (const auto& [path, bytes] : seen_bytes) {
    if (bytes < kLeastMappedBytes || std::ranges::count(named, path) > 0) continue;
    if (is_lasting_segment(path)) {
      has_unreachable_ = true;
      say_once("a System V segment", "it outlives the program; remove it with ipcrm in --prepare");
    }
    if (!is_earlier_file(path, run_began) || is_code(path)) continue;
    if (bytes < kLeastUsedShare * static_cast<double>(std::filesystem::file_size(path))) {
      has_unreachable_ = true;
      say_once(path, "the program uses little of it; --files places all of it");
      continue;
    }
    add(path, folder);
  }
}

std::vector<std::string> MappedFiles::paths() const {
  std::vector<std::string> all;
  for (const File& file : files_) all.push_back(file.path);
  return all;
}

bool MappedFiles::needs_first_touch(const std::string& rival, const MemoryPolicy& memory) const {
  if (memory.mode != MemoryMode::local || primed_.contains(rival)) return false;
  return std::ranges::any_of(files_, [](const File& file) {
    return std::filesystem::exists(file.path) && !CachedFile(file.path).is_in_memory();
  });
}

void MappedFiles::drop_all(const std::string& rival) {
  for (File& file : files_) {
    if (!std::filesystem::exists(file.path)) continue;
    if (const auto fault = CachedFile(file.path).drop()) file.not_dropped[rival] = *fault;
  }
}

void MappedFiles::remember_first_touch(const std::string& rival) {
  primed_.insert(rival);
  for (File& file : files_) {
    if (std::filesystem::exists(file.path) && !file.not_dropped.contains(rival))
      file.first_touched[rival] = CachedFile(file.path).census();
  }
}

// A file that the placement cannot reach starts as it was found, as it does for as-is.
std::optional<std::string> MappedFiles::arrange_one(const File& file, const std::string& rival,
                                                    const MemoryPolicy& memory) const {
  const CachedFile cached(file.path);
  if (memory.mode == MemoryMode::kernel_default) return cached.restore(file.as_found);
  if (file.first_touched.contains(rival)) return cached.restore(file.first_touched.at(rival));
  std::optional<std::string> fault;
  if (memory.names_nodes()) {
    fault = cached.spread(memory, machine_);
  } else {
    fault = file.not_dropped.contains(rival) ? file.not_dropped.at(rival) : cached.drop();
  }
  if (fault) cached.restore(file.as_found);
  return fault;
}

bool MappedFiles::arrange(const std::string& rival, const MemoryPolicy& memory) {
  bool is_placed = !has_unreachable_ || memory.mode == MemoryMode::kernel_default;
  for (const File& file : files_) {
    // --prepare may remove a file for the program to write anew.
    if (!std::filesystem::exists(file.path)) continue;
    const auto fault = arrange_one(file, rival, memory);
    if (!fault) continue;
    is_placed = false;
    say_once(file.path, *fault);
  }
  return is_placed;
}

void MappedFiles::say_once(const std::string& what, const std::string& fault) {
  const std::string message = fmt::format("not every placement reaches {}: {}", what, fault);
  if (said_.insert(message).second) warn_(message);
}

}  // namespace numagauge
