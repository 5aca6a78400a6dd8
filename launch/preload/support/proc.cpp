#include "launch/preload/support/proc.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

namespace numagauge::preload {
namespace {

long open_to_read(const char* path) {
  return call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
}

}  // namespace

unsigned long take_number(std::string_view& text, int base) {
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  unsigned long number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number, base).ptr;
  const std::size_t digits = end - text.begin();
  text.remove_prefix(std::min(digits + 1, text.size()));
  return number;
}

LineReader::LineReader(const char* path) : file_(open_to_read(path)) {}

LineReader::LineReader(long thread_id, std::string_view name) {
  constexpr std::string_view kFolder = "/proc/self/task/";
  char* end = std::ranges::copy(kFolder, line_.data()).out;
  end = std::to_chars(end, line_.data() + line_.size() / 2, thread_id).ptr;
  *end++ = '/';
  end = std::ranges::copy(name, end).out;
  *end = '\0';
  file_ = open_to_read(line_.data());
}

LineReader::~LineReader() {
  if (file_ >= 0) call(SYS_close, file_);
}

std::string_view LineReader::next_line() {
  std::size_t length = 0;
  while (true) {
    if (unread_.empty()) {
      const long count = call(SYS_read, file_, block_.data(), block_.size());
      if (count <= 0) break;
      unread_ = {block_.data(), static_cast<std::size_t>(count)};
    }
    const char letter = unread_.front();
    unread_.remove_prefix(1);
    if (letter == '\n') break;
    if (length < line_.size()) line_[length++] = letter;
  }
  return {line_.data(), length};
}

std::optional<unsigned long> LineReader::value_of(std::string_view key, int base) {
  for (std::string_view line = next_line(); !line.empty(); line = next_line()) {
    if (!line.starts_with(key)) continue;
    line.remove_prefix(key.size());
    skip_blanks(line);
    return take_number(line, base);
  }
  return std::nullopt;
}

// "7f00-7f80 rw-p 00000000 00:00 0    [name]"
MemoryMapping::MemoryMapping(std::string_view line) {
  span.begin = take_number(line, 16);
  span.end = take_number(line, 16);
  details = line;
}

bool MemoryMapping::is_large_data() const {
  constexpr std::string_view kPrivateWithoutFile = "rw-p 00000000 00:00 0 ";
  if (span.size() < kMiB || !details.starts_with(kPrivateWithoutFile)) return false;
  std::string_view name = details;
  name.remove_prefix(kPrivateWithoutFile.size());
  skip_blanks(name);
  return name.empty() || name == "[heap]" || name.starts_with("[anon:");
}

Bytes resident_bytes(Bytes page_size) {
  LineReader file("/proc/self/statm");
  std::string_view pages = file.next_line();
  take_number(pages);  // all that are mapped
  const Bytes resident = take_number(pages);
  const Bytes shared_or_from_files = take_number(pages);
  return (resident - std::min(resident, shared_or_from_files)) * page_size;
}

}  // namespace numagauge::preload
