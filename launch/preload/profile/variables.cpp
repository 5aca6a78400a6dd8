#include "launch/preload/profile/variables.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "launch/preload/profile/tracking.hpp"

namespace numagauge::preload {
namespace {

// Maps a module's file, and unmaps it. Its section headers were not needed to load it, and so may
// hold anything.
class ModuleFile {
 public:
  explicit ModuleFile(const char* path) {
    const long file = call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long size = call(SYS_lseek, file, 0, SEEK_END);
    const long start = call(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
    call(SYS_close, file);
    if (start > 0) content_ = Span::at(start, size);
  }
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;
  ~ModuleFile() { call(SYS_munmap, content_.begin, content_.size()); }

  // It is empty unless it lies within the file.
  template <typename Entry>
  std::span<const Entry> table(Bytes offset, Bytes size) const {
    if (offset > content_.size() || size > content_.size() - offset) return {};
    return {reinterpret_cast<const Entry*>(content_.begin + offset), size / sizeof(Entry)};
  }

  std::span<const Elf64_Shdr> sections() const {
    const auto header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty()) return {};
    return table<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  }

 private:
  Span content_;
};

// False if the file has no symbols.
bool track_symbols(const ModuleFile& file, Address base, Span data) {
  const std::span<const Elf64_Shdr> sections = file.sections();
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
    const auto names =
        file.table<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
    for (const Elf64_Sym& symbol : file.table<Elf64_Sym>(section.sh_offset, section.sh_size)) {
      const Span span = Span::at(base + symbol.st_value, symbol.st_size);
      const bool is_large_variable = ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
                                     span.size() >= kLeastBlockSize && data.overlaps(span);
      if (!is_large_variable || symbol.st_name >= names.size()) continue;
      const std::span<const char> name = names.subspan(symbol.st_name);
      track_variable(span, {name.data(), strnlen(name.data(), name.size())});
    }
    return true;
  }
  return false;
}

int look_in_module(dl_phdr_info* module, std::size_t /*size*/, void* has_any) {
  static constinit char own_variable = 0;
  for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const Span data = Span::at(module->dlpi_addr + segment.p_vaddr, segment.p_memsz);
    const bool is_large_data = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
                               data.size() >= kLeastBlockSize;
    if (!is_large_data || data.contains(address_of(&own_variable))) continue;
    const ModuleFile file(module->dlpi_name[0] == '\0' ? "/proc/self/exe" : module->dlpi_name);
    const bool has_symbols = track_symbols(file, module->dlpi_addr, data);
    if (!has_symbols) track_variable(data, "");
    *static_cast<bool*>(has_any) = true;
  }
  return 0;
}

}  // namespace

bool track_large_variables() {
  bool has_any = false;
  dl_iterate_phdr(look_in_module, &has_any);
  return has_any;
}

}  // namespace numagauge::preload
