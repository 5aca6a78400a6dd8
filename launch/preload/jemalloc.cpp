// jemalloc starts its background threads through dlsym(RTLD_NEXT, "pthread_create"). Where the
// program links it, it comes after us in the loader's order, and would so get libc's function. Its
// threads would then inherit their creator's one CPU, and no memory could be armed while they live.
// So the library stands in for dlsym too, and answers that one question of jemalloc's itself.
#ifdef __x86_64__

#include <dlfcn.h>

#include <atomic>
#include <string_view>

#include "launch/preload/preload.hpp"
#include "launch/preload/support/interpose.hpp"

// It is null unless the process was started with jemalloc.
extern "C" [[gnu::weak, gnu::visibility("default")]] int mallctlnametomib(const char* name,
                                                                          size_t* mib,
                                                                          size_t* length);

// dlsym's answer depends on its return address, so ours must jump to the next one, not call it.
asm(R"(
  .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  mov (%rsp), %rdx
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  sub $8, %rsp
  .cfi_adjust_cfa_offset 8
  call numagauge_choose_look_up
  add $8, %rsp
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
)");

namespace numagauge::preload {
namespace {

using LookUp = void* (*)(void* handle, const char* name);

// Asking for a version finds libc's dlsym, which then finds that of any other library after us.
LookUp next_look_up() {
  static constinit std::atomic<LookUp> next{nullptr};
  if (next == nullptr) {
    const auto of_libc = reinterpret_cast<LookUp>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    next = reinterpret_cast<LookUp>(of_libc(RTLD_NEXT, "dlsym"));
  }
  return next;
}

bool is_in_jemalloc(const void* code) {
  Dl_info module{};
  Dl_info jemalloc{};
  dladdr(code, &module);
  dladdr(reinterpret_cast<const void*>(mallctlnametomib), &jemalloc);
  return module.dli_fbase == jemalloc.dli_fbase;
}

void* give_our_pthread_create(void* /*handle*/, const char* /*name*/) {
  return reinterpret_cast<void*>(create_posix_thread);
}

}  // namespace

// A sanitizer calls dlsym before the libc functions that it replaces work, so without jemalloc this
// calls none of them.
extern "C" [[gnu::used]] LookUp numagauge_choose_look_up(void* handle, const char* name,
                                                         const void* caller) {
  if (mallctlnametomib == nullptr || handle != RTLD_NEXT) return next_look_up();
  if (std::string_view(name) != "pthread_create" || !is_in_jemalloc(caller)) return next_look_up();
  // A jemalloc that has a pthread_create of its own is called by ours, and must not call back.
  const bool follows_us = is_in_jemalloc(reinterpret_cast<void*>(NUMAGAUGE_NEXT(pthread_create)));
  return follows_us ? next_look_up() : give_our_pthread_create;
}

}  // namespace numagauge::preload

#endif
