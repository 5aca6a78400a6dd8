// How the library stands in for a function of libc, and calls the original.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

#define NUMAGAUGE_EXPORT extern "C" __attribute__((visibility("default")))

// The definition of a function that ours hides.
#define NUMAGAUGE_NEXT(name) \
  reinterpret_cast<decltype(&::name)>(::numagauge::preload::NextDefinition<#name>::find())

namespace numagauge::preload {

template <std::size_t size>
struct SymbolName {
  constexpr SymbolName(const char (&literal)[size]) { std::copy_n(literal, size, text); }
  char text[size]{};
};

template <SymbolName name>
class NextDefinition {
 public:
  // Another library's constructor may call before ours has run.
  static void* find() { return found_at_load != nullptr ? found_at_load : look_up(); }

 private:
  static void* look_up() { return dlsym(RTLD_NEXT, name.text); }

  // A later look-up could come in a signal handler, where dlsym is not safe.
  static inline void* found_at_load = look_up();
};

// Keeps the library's own calls from showing in the program's errno.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace numagauge::preload
