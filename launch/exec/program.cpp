#include "launch/exec/program.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

std::string read_at(const Descriptor& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(std::min<std::size_t>(size, kMiB), '\0');
  bytes.resize(std::max<ssize_t>(
      0, pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset))));
  return bytes;
}

template <typename Record>
Record record_at(const Descriptor& file, std::uint64_t offset) {
  Record record{};
  const std::string bytes = read_at(file, offset, sizeof(Record));
  std::memcpy(&record, bytes.data(), bytes.size());
  return record;
}

std::optional<std::string> elf_obstacle(const Descriptor& file) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return "it is a 32-bit program; build it for 64 bits";
  const auto names =
      record_at<Elf64_Shdr>(file, header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr));
  if (header.e_shoff != 0 &&
      read_at(file, names.sh_offset, names.sh_size).find(".go.buildinfo") != std::string::npos) {
    return "it is a Go program, whose runtime moves goroutines between threads of its own; use "
           "interleave or one-bank";
  }
  for (unsigned segment = 0; segment < header.e_phnum; ++segment) {
    if (record_at<Elf64_Phdr>(file, header.e_phoff + segment * sizeof(Elf64_Phdr)).p_type ==
        PT_INTERP)
      return std::nullopt;
  }
  return "it is linked statically, so no library can be preloaded; link it dynamically";
}

}  // namespace

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::string locate_program(const std::vector<std::string>& program,
                           const std::string& own_command) {
  static const std::set<std::string> kLaunchers{"srun",    "mpirun", "mpiexec", "orterun",
                                                "prterun", "aprun",  "jsrun",   "sbatch"};
  const std::string name = file_name(program.front());
  if (kLaunchers.contains(name.substr(0, name.find('.')))) {
    throw InputError(
        "{0} starts its ranks elsewhere, where a placement would not reach them; put it first: {0} "
        "[ITS OPTIONS] {1} -- PROGRAM [ARG...]",
        name, own_command);
  }
  if (auto path = find_program(program.front())) return std::move(*path);
  const bool here = program.front() == name && find_program("./" + name);
  throw InputError("cannot run {}: {}", program.front(),
                   here ? fmt::format("it is not on PATH; write ./{}", name)
                        : "no such executable file; check its path and permissions");
}

std::optional<std::string> preload_obstacle(const std::string& path) {
  std::string program = path;
  for (int depth = 0; depth < 5; ++depth) {
    const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
    const std::string start = read_at(file, 0, 256);
    if (start.starts_with("#!")) {
      program = split(split(start.substr(2), '\n').front(), ' ').front();
      continue;
    }
    struct stat status{};
    stat(program.c_str(), &status);
    if ((status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
        getxattr(program.c_str(), "security.capability", nullptr, 0) > 0) {
      return "it is setuid, setgid or has capabilities, so the loader ignores preloaded libraries; "
             "run a plain copy";
    }
    return start.starts_with(ELFMAG) ? elf_obstacle(file) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::string> next_touch_obstacle(const std::string& path) {
  if (auto obstacle = preload_obstacle(path)) return obstacle;
#ifdef __x86_64__
  constexpr int kSetDispatch = 59;
  if (prctl(kSetDispatch, 0, 0, 0, 0) == 0) return std::nullopt;
  return "this kernel has no Syscall User Dispatch; it needs Linux 5.11 or later";
#else
  return "it needs Syscall User Dispatch on x86-64; use interleave, or numagauge::Placer in the "
         "program";
#endif
}

}  // namespace numagauge
