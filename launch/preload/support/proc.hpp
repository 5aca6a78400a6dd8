// Reads /proc without the allocator or stdio, so that signal handlers can do it too.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

// Reads the number at the front of `text`, and removes it and the character after it. Without a
// digit there, the number is 0.
unsigned long take_number(std::string_view& text, int base = 10);

// Owns an open file. One that cannot be opened has no lines.
class LineReader {
 public:
  explicit LineReader(const char* path);
  // Opens /proc/self/task/THREAD_ID/NAME.
  LineReader(long thread_id, std::string_view name);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // Valid until the next call. A long line is cut short, and the end of the file gives "".
  std::string_view next_line();
  // The number in the next line that starts with `key`, as in a status file.
  std::optional<unsigned long> value_of(std::string_view key, int base = 10);

 private:
  // Both are small, since a program's alternate signal stack may have to hold them.
  std::array<char, 512> block_;
  std::array<char, 160> line_;
  std::string_view unread_;
  long file_ = -1;
};

// A line of /proc/self/maps.
struct MemoryMapping {
  explicit MemoryMapping(std::string_view line);
  // The heap, or private writable memory without a file, of 1 MiB and more.
  bool is_large_data() const;

  Span span;
  std::string_view details;  // from the permissions on
};

// The private memory that the process has touched.
Bytes resident_bytes(Bytes page_size);

}  // namespace numagauge::preload
