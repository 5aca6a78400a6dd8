#include "launch/exec/executable.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// The kernel reads this much of a script's first line, and follows this many interpreters.
constexpr std::size_t kFirstLineLength = 256;
constexpr int kMostInterpreters = 5;

// A damaged header may claim any size, so at most 1 MiB is read.
std::string read_at(const Descriptor& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(std::min<std::size_t>(size, kMiB), '\0');
  const ssize_t count = pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(std::max<ssize_t>(0, count));
  return bytes;
}

// What lies beyond the end of the file reads as zero.
template <typename Record>
Record record_at(const Descriptor& file, std::uint64_t offset) {
  Record record{};
  const std::string bytes = read_at(file, offset, sizeof(Record));
  std::memcpy(&record, bytes.data(), bytes.size());
  return record;
}

bool is_go_program(const Descriptor& file, const Elf64_Ehdr& header) {
  if (header.e_shoff == 0) return false;
  const auto table =
      record_at<Elf64_Shdr>(file, header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr));
  const std::string section_names = read_at(file, table.sh_offset, table.sh_size);
  return section_names.find(".go.buildinfo") != std::string::npos;
}

bool names_a_loader(const Descriptor& file, const Elf64_Ehdr& header) {
  for (unsigned index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_INTERP) return true;
  }
  return false;
}

std::optional<std::string> elf_obstacle(const Descriptor& file) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return "it is a 32-bit program; build it for 64 bits";
  const Descriptor ours(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  if (ours && header.e_machine != record_at<Elf64_Ehdr>(ours, 0).e_machine)
    return "it is built for another architecture; build it for this machine";
  if (is_go_program(file, header)) {
    return "it is a Go program, whose runtime moves goroutines between threads of its own; use "
           "interleave or one-bank";
  }
  if (!names_a_loader(file, header))
    return "it is linked statically, so no library can be preloaded; link it dynamically";
  return std::nullopt;
}

bool gains_privileges(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return false;
  const bool changes_identity = (status.st_mode & (S_ISUID | S_ISGID)) != 0;
  return changes_identity || getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

// The file that the kernel loads for `path`: itself, or a script's interpreter.
std::string loaded_file(std::string path) {
  for (int depth = 0; depth < kMostInterpreters; ++depth) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const std::string start = read_at(file, 0, kFirstLineLength);
    if (!start.starts_with("#!")) break;
    const std::string first_line = split(start.substr(2), '\n').front();
    path = split(first_line, ' ').front();
  }
  return path;
}

}  // namespace

std::optional<std::string> preload_obstacle(const std::string& path) {
  const std::string program = loaded_file(path);
  if (gains_privileges(program)) {
    return "it is setuid, setgid or has capabilities, so the loader ignores preloaded libraries; "
           "run a plain copy";
  }
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  if (read_at(file, 0, SELFMAG) != ELFMAG) return std::nullopt;
  return elf_obstacle(file);
}

bool has_own_openmp(const std::string& path) {
  // GNU's, LLVM's and Intel's runtimes all read this variable.
  constexpr std::string_view kVariable = "GOMP_STACKSIZE";
  const Descriptor file(open(loaded_file(path).c_str(), O_RDONLY | O_CLOEXEC));
  // The blocks overlap, so that none of their borders cuts the name in two.
  for (std::uint64_t offset = 0;; offset += kMiB - kVariable.size()) {
    const std::string block = read_at(file, offset, kMiB);
    if (block.find(kVariable) != std::string::npos) return true;
    if (block.size() < kMiB) return false;
  }
}

std::optional<std::string> next_touch_obstacle(const std::string& path) {
  if (auto obstacle = preload_obstacle(path)) return obstacle;
#ifdef __x86_64__
  constexpr int kSetDispatch = 59;  // PR_SET_SYSCALL_USER_DISPATCH, which older headers lack
  if (prctl(kSetDispatch, 0, 0, 0, 0) == 0) return std::nullopt;
  return "this kernel has no Syscall User Dispatch; it needs Linux 5.11 or later";
#else
  return "it needs Syscall User Dispatch on x86-64; use interleave, or numagauge::Placer in the "
         "program";
#endif
}

}  // namespace numagauge
