#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace numagauge {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // Both go on after a signal, and leave the cause of a failure in errno.
  bool write_all(std::string_view bytes) const;
  std::optional<std::string> read_all() const;

 private:
  int number_;
};

struct CloseFile {
  void operator()(std::FILE* file) const;
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string errno_text();

// For /proc and /sys, where a missing file is an answer. Trims the content.
std::optional<std::string> read_setting(const std::string& path);
// The number that follows `key` in a table such as /proc/meminfo or memory.stat.
std::optional<std::uint64_t> table_value(std::string_view table, std::string_view key);
std::optional<std::string> environment(const char* name);

// For files that the user names. These throw InputError.
File open_input(const std::string& path);
std::string read_input(const std::string& path);
// UTF-8, whether the file was saved so or as UTF-16, with or without a byte-order mark.
std::string read_text_input(const std::string& path);
void check_writable(const std::string& path);

// Readers see the old file or the new one, never a part, also when the disk fills up.
// `write` fills the temporary file whose path it is given.
void replace_file(const std::string& path, const std::function<void(const std::string&)>& write);
void write_file(const std::string& path, std::string_view content);

std::string file_name(const std::string& path);
// A file that was built or installed with the program, by its path under the prefix.
std::optional<std::string> installed_file(const std::string& relative);

}  // namespace numagauge
