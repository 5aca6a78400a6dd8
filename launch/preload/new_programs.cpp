// libc's functions that start another program. It inherits the caller's affinity mask and signal
// mask, and must get the ones that the caller believes it has.
#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/pinning/pinning.hpp"
#include "launch/preload/support/interpose.hpp"

namespace numagauge::preload {
namespace {

template <typename Function, typename... Arguments>
auto start_program(Function* start, Arguments... arguments) {
  const WholeGrant whole_grant;
  watch_callers_signals();
  const auto result = start(arguments...);
  watch_callers_signals();
  return result;
}

using Words = char* const*;

// execl and its kin take the words as arguments, up to a null pointer. This calls `start` with them
// as an array, and leaves `rest` after that pointer.
template <typename Start>
int with_listed_words(const char* first, va_list rest, const Start& start) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);
  // The allocator is not safe between fork and exec.
  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) words[index] = va_arg(rest, char*);
  return start(words, rest);
}

}  // namespace
}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int execve(const char* path, Words words, Words variables) noexcept {
  return start_program(NUMAGAUGE_NEXT(execve), path, words, variables);
}

NUMAGAUGE_EXPORT int fexecve(int file, Words words, Words variables) noexcept {
  return start_program(NUMAGAUGE_NEXT(fexecve), file, words, variables);
}

NUMAGAUGE_EXPORT int execv(const char* path, Words words) noexcept {
  return start_program(NUMAGAUGE_NEXT(execv), path, words);
}

NUMAGAUGE_EXPORT int execvp(const char* file, Words words) noexcept {
  return start_program(NUMAGAUGE_NEXT(execvp), file, words);
}

NUMAGAUGE_EXPORT int execvpe(const char* file, Words words, Words variables) noexcept {
  return start_program(NUMAGAUGE_NEXT(execvpe), file, words, variables);
}

NUMAGAUGE_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed_words(first, rest, [&](Words words, va_list /*after*/) {
    return start_program(NUMAGAUGE_NEXT(execv), path, words);
  });
  va_end(rest);
  return result;
}

NUMAGAUGE_EXPORT int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed_words(first, rest, [&](Words words, va_list /*after*/) {
    return start_program(NUMAGAUGE_NEXT(execvp), file, words);
  });
  va_end(rest);
  return result;
}

NUMAGAUGE_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed_words(first, rest, [&](Words words, va_list after) {
    const Words variables = va_arg(after, Words);
    return start_program(NUMAGAUGE_NEXT(execve), path, words, variables);
  });
  va_end(rest);
  return result;
}

NUMAGAUGE_EXPORT int posix_spawn(pid_t* child, const char* path,
                                 const posix_spawn_file_actions_t* files,
                                 const posix_spawnattr_t* attributes, Words words,
                                 Words variables) {
  return start_program(NUMAGAUGE_NEXT(posix_spawn), child, path, files, attributes, words,
                       variables);
}

NUMAGAUGE_EXPORT int posix_spawnp(pid_t* child, const char* file,
                                  const posix_spawn_file_actions_t* files,
                                  const posix_spawnattr_t* attributes, Words words,
                                  Words variables) {
  return start_program(NUMAGAUGE_NEXT(posix_spawnp), child, file, files, attributes, words,
                       variables);
}

NUMAGAUGE_EXPORT int system(const char* command) {
  return start_program(NUMAGAUGE_NEXT(system), command);
}

NUMAGAUGE_EXPORT FILE* popen(const char* command, const char* mode) {
  return start_program(NUMAGAUGE_NEXT(popen), command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
