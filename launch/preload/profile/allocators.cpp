// libc's functions that allocate. C++'s `new` and Fortran's `allocate` end in them too.
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdarg>
#include <cstdlib>

#include "launch/preload/profile/allocators.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/tracking.hpp"
#include "launch/preload/support/interpose.hpp"

namespace numagauge::preload {
namespace {

// The code of the allocator that ours hides, and of one in the program that hides ours.
constinit std::array<Span, 2> allocator_code{};

Span code_around(const void* function) {
  Span found = Span::at(address_of(function), 1);
  const auto look_in_module = [](dl_phdr_info* module, std::size_t /*size*/, void* pointer) {
    Span& code = *static_cast<Span*>(pointer);
    for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const Span span = Span::at(module->dlpi_addr + segment.p_vaddr, segment.p_memsz);
      if (segment.p_type == PT_LOAD && span.contains(code.begin)) code = span;
    }
    return 0;
  };
  dl_iterate_phdr(look_in_module, &found);
  return found;
}

// An allocator's own mappings are no arrays, and it calls with its locks held.
bool is_in_allocator(const void* caller) {
  return std::ranges::any_of(allocator_code,
                             [&](Span code) { return code.contains(address_of(caller)); });
}

// These are called before our constructor has run. Before glibc 2.34, the dlsym that finds the
// original calls calloc and free itself, and copes if they do nothing.
template <SymbolName name, typename Function>
Function* original() {
  static constinit std::atomic<void*> found{nullptr};
  static constinit thread_local volatile bool is_looking_up = false;
  if (found.load(std::memory_order_relaxed) == nullptr && !is_looking_up) [[unlikely]] {
    is_looking_up = true;
    found = NextDefinition<name>::find();
    is_looking_up = false;
  }
  return reinterpret_cast<Function*>(found.load(std::memory_order_relaxed));
}

template <SymbolName name, typename... Arguments>
void* allocate(Bytes size, const void* caller, Arguments... arguments) {
  auto* const next = original<name, void*(Arguments...)>();
  if (next == nullptr) return nullptr;
  if (size < kLeastBlockSize) [[likely]]
    return next(arguments...);
  void* const start = next(arguments...);
  if (start != nullptr)
    track_allocation(Span::at(address_of(start), size), ledger::Origin::heap, caller);
  return start;
}

// This comes before the memory is given back, since another thread may then get it at once.
void release(void* start) {
  if (start != nullptr && has_block_at(address_of(start))) [[unlikely]]
    track_free(address_of(start));
}

void track_file(Span span, int file, const void* caller) {
  constexpr std::string_view kFolder = "/proc/self/fd/";
  if (!start_tracking()) return;
  struct stat status{};
  if (call(SYS_fstat, file, &status) != 0 || !S_ISREG(status.st_mode)) return;
  std::array<char, 32> link{};
  std::to_chars(std::ranges::copy(kFolder, link.data()).out, &link.back(), file);
  decltype(ledger::Site::name) path{};
  call(SYS_readlink, link.data(), path.data(), path.size() - 1);
  track_allocation(span, ledger::Origin::file, caller, path.data());
}

void* map(void* wanted, Bytes size, int protection, int flags, int file, off_t offset,
          const void* caller) {
  void* const start = original<"mmap", void*(void*, Bytes, int, int, int, off_t)>()(
      wanted, size, protection, flags, file, offset);
  if (start == MAP_FAILED || size < kLeastBlockSize || is_in_allocator(caller)) return start;
  const Span span = Span::at(address_of(start), size);
  // A hugetlb mapping cannot be armed in parts as small as a sample's.
  const bool is_data = (protection & (PROT_READ | PROT_EXEC)) == PROT_READ &&
                       (flags & (MAP_STACK | MAP_GROWSDOWN | MAP_HUGETLB)) == 0;
  if (!is_data) {
    track_release(span);
  } else if ((flags & MAP_ANONYMOUS) == 0) {
    track_file(span, file, caller);
  } else if ((protection & PROT_WRITE) != 0) {
    track_allocation(span, ledger::Origin::mapping, caller);
  }
  return start;
}

}  // namespace

void find_allocators() {
  allocator_code[0] = code_around(NextDefinition<"malloc">::find());
  // A program that only takes malloc's address has a stub for it, and no allocator.
  const void* const in_force = dlsym(RTLD_DEFAULT, "malloc");
  Dl_info module{};
  void* symbol = nullptr;
  dladdr1(in_force, &module, &symbol, RTLD_DL_SYMENT);
  if (symbol != nullptr && static_cast<const Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF)
    allocator_code[1] = code_around(in_force);
}

}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT void* malloc(size_t size) noexcept {
  return allocate<"malloc">(size, __builtin_return_address(0), size);
}

// If the product overflows, the original fails.
NUMAGAUGE_EXPORT void* calloc(size_t count, size_t size) noexcept {
  return allocate<"calloc">(count * size, __builtin_return_address(0), count, size);
}

NUMAGAUGE_EXPORT void* realloc(void* start, size_t size) noexcept {
  release(start);
  return allocate<"realloc">(size, __builtin_return_address(0), start, size);
}

NUMAGAUGE_EXPORT void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return allocate<"aligned_alloc">(size, __builtin_return_address(0), alignment, size);
}

NUMAGAUGE_EXPORT void* memalign(size_t alignment, size_t size) noexcept {
  return allocate<"memalign">(size, __builtin_return_address(0), alignment, size);
}

NUMAGAUGE_EXPORT int posix_memalign(void** start, size_t alignment, size_t size) noexcept {
  const int error =
      original<"posix_memalign", int(void**, size_t, size_t)>()(start, alignment, size);
  if (error == 0 && size >= kLeastBlockSize) {
    track_allocation(Span::at(address_of(*start), size), numagauge::ledger::Origin::heap,
                     __builtin_return_address(0));
  }
  return error;
}

NUMAGAUGE_EXPORT void free(void* start) noexcept {
  release(start);
  if (auto* const next = original<"free", void(void*)>()) next(start);
}

NUMAGAUGE_EXPORT void* mmap(void* wanted, size_t size, int protection, int flags, int file,
                            off_t offset) noexcept {
  return map(wanted, size, protection, flags, file, offset, __builtin_return_address(0));
}

NUMAGAUGE_EXPORT void* mmap64(void* wanted, size_t size, int protection, int flags, int file,
                              off_t offset) noexcept {
  return map(wanted, size, protection, flags, file, offset, __builtin_return_address(0));
}

NUMAGAUGE_EXPORT int munmap(void* start, size_t size) noexcept {
  if (size >= kLeastBlockSize || has_block_at(address_of(start)))
    track_release(Span::at(address_of(start), size));
  return original<"munmap", int(void*, size_t)>()(start, size);
}

NUMAGAUGE_EXPORT int madvise(void* start, size_t size, int advice) noexcept {
  const int result = original<"madvise", int(void*, size_t, int)>()(start, size, advice);
  if (result == 0 && (advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE))
    track_huge_page_advice(Span::at(address_of(start), size), advice == MADV_HUGEPAGE);
  return result;
}

NUMAGAUGE_EXPORT void* mremap(void* start, size_t old_size, size_t size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* const wanted = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const bool was_tracked = has_block_at(address_of(start));
  void* const moved = original<"mremap", void*(void*, size_t, size_t, int, ...)>()(
      start, old_size, size, flags, wanted);
  if (moved != MAP_FAILED && was_tracked)
    track_move(Span::at(address_of(start), old_size), Span::at(address_of(moved), size));
  return moved;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
