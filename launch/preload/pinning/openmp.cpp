// A runtime may be renamed, as in Python's wheels, or be linked into the program, so it is not
// known by its file's name. It is known by the name of a variable that GNU's, LLVM's and Intel's
// all read.
#include "launch/preload/pinning/openmp.hpp"

#include <link.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <string_view>

#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

constexpr std::string_view kRuntimesVariable = "GOMP_STACKSIZE";
// Searching a segment reads all of it from its file, so a larger one is taken for no runtime.
constexpr Bytes kLargestSegment = 16 * kMiB;

// The answers so far, by the address of a module's headers.
struct KnownModule {
  std::atomic<const void*> headers;
  std::atomic<bool> is_runtime;
};
constinit std::array<KnownModule, 64> known_modules{};
constinit std::atomic<std::size_t> known_count{0};

struct Search {
  Address code = 0;
  bool is_runtime = false;
};

Span span_in_memory(const dl_phdr_info& module, const ElfW(Phdr) & segment) {
  if (segment.p_type != PT_LOAD) return {};
  return Span::at(module.dlpi_addr + segment.p_vaddr, segment.p_filesz);
}

bool mentions_variable(const dl_phdr_info& module) {
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const Span span = span_in_memory(module, segment);
    const bool is_constant = (segment.p_flags & (PF_R | PF_W)) == PF_R;
    if (!is_constant || span.is_empty() || span.size() > kLargestSegment) continue;
    // A sanitizer checks libc's searches, and would report this one for crossing its red zones.
    const std::string_view text(reinterpret_cast<const char*>(span.begin), span.size());
    if (!std::ranges::search(text, kRuntimesVariable).empty()) return true;
  }
  return false;
}

bool is_runtime_module(const dl_phdr_info& module) {
  for (const KnownModule& known : known_modules) {
    if (known.headers == module.dlpi_phdr) return known.is_runtime;
  }
  const bool is_runtime = mentions_variable(module);
  const std::size_t index = known_count.fetch_add(1);
  if (index < known_modules.size()) {
    known_modules[index].is_runtime = is_runtime;
    known_modules[index].headers = module.dlpi_phdr;
  }
  return is_runtime;
}

// For dl_iterate_phdr, which stops at the first result other than 0.
int examine_module(dl_phdr_info* module, std::size_t /*size*/, void* pointer) {
  Search& search = *static_cast<Search*>(pointer);
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (!span_in_memory(*module, segment).contains(search.code)) continue;
    search.is_runtime = is_runtime_module(*module);
    return 1;
  }
  return 0;
}

}  // namespace

bool is_openmp_runtime(const void* code) {
  if (!settings().openmp_follows_us) return false;
  Search search{address_of(code)};
  dl_iterate_phdr(examine_module, &search);
  return search.is_runtime;
}

}  // namespace numagauge::preload
