// Files: the kernel's settings, the user's inputs, and outputs that are never left half written.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace numagauge {

// Owns a file descriptor and closes it. A negative number, as a failed open() gives, is empty.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  // The number stays the Descriptor's own; do not close it.
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // Both carry on after a signal. On failure they return false or nothing, and errno has the cause.
  bool write_all(std::string_view bytes) const;
  std::optional<std::string> read_all() const;

 private:
  int number_;
};

struct CloseFile {
  void operator()(std::FILE* file) const;
};
// Owns a C stream and closes it.
using File = std::unique_ptr<std::FILE, CloseFile>;

// The system's words for the present errno.
std::string errno_text();

// The trimmed content of a file in /proc or /sys, or nothing if it is missing or unreadable.
std::optional<std::string> read_setting(const std::string& path);
// The number that follows `key` in a table such as /proc/meminfo or memory.stat, if any.
std::optional<std::uint64_t> table_value(std::string_view table, std::string_view key);
// The value of an environment variable, or nothing if it is unset or empty.
std::optional<std::string> environment(const char* name);

// These are for files that the user names. They throw InputError if the file is unreadable, or is
// a folder, a pipe or a device.
File open_input(const std::string& path);
std::string read_input(const std::string& path);
// Gives UTF-8 without a byte-order mark, whether the file was saved as UTF-8 or as UTF-16.
std::string read_text_input(const std::string& path);
// Throws InputError if the file could not be created, so that a run can refuse before it measures.
void check_writable(const std::string& path);
// Throws InputError if writing `path` would replace `input`, under whatever name or link.
void check_not_input(const std::string& path, const std::string& input);

// Readers see the old file or the new one, never a part, also when the disk fills up.
// `write` fills the temporary file whose path it is given. Both throw Error if writing fails.
void replace_file(const std::string& path, const std::function<void(const std::string&)>& write);
void write_file(const std::string& path, std::string_view content);

// The last part of a path.
std::string file_name(const std::string& path);
// Finds a file that was built or installed with the program, by its path under the prefix. Gives
// nothing if this build lacks it.
std::optional<std::string> installed_file(const std::string& relative);

}  // namespace numagauge
