// The ways in which work ends early. Every message gives the cause and, where one exists, a remedy.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace numagauge {

// A failure of the system, such as a full disk. It takes its message as fmt::format does.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

// The user's command or file is at fault: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// This machine cannot measure the case. The run records the reason and goes on.
class Skipped : public Error {
 public:
  using Error::Error;
};

// The case ran, but its pages, threads or output were not what it promised.
class Invalid : public Error {
 public:
  using Error::Error;
};

// The output differs from its reference.
class WrongOutput : public Invalid {
 public:
  template <typename... Args>
  explicit WrongOutput(fmt::format_string<Args...> what, Args&&... args)
      : Invalid("{}; test the memory, and if it is sound, report a bug",
                fmt::format(what, std::forward<Args>(args)...)) {}
};

}  // namespace numagauge
