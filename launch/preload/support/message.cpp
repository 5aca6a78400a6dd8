#include "launch/preload/support/message.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>

#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

bool has_users_standard_error() {
  struct stat file{};
  if (fstat(STDERR_FILENO, &file) != 0) return false;
  return file.st_dev == settings().error_device && file.st_ino == settings().error_inode;
}

// A pipe whose reader has gone must not end the program with SIGPIPE.
void write_without_signal(const char* text, std::size_t length) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t written = write(STDERR_FILENO, text, length);
  if (written < 0 && errno == EPIPE) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks the format
void Message::add(const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int added = std::vsnprintf(&text_[length_], text_.size() - length_, format, values);
  va_end(values);
  length_ = std::min(length_ + std::max(added, 0), text_.size() - 1);
}

void Message::print() {
  const KeepErrno keep_errno;
  if (!has_users_standard_error()) return;
  text_[length_] = '\n';
  write_without_signal(text_.data(), length_ + 1);
}

}  // namespace numagauge::preload
