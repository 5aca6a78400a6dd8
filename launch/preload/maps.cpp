#include <fcntl.h>

#include <cstdlib>
#include <cstring>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

// "7f00-7f80 rw-p 00000000 00:00 0    [name]"
bool read_line(const char* line, void (*visit)(Span)) {
  char* rest = nullptr;
  Span span;
  span.begin = std::strtoul(line, &rest, 16);
  span.end = std::strtoul(rest + 1, &rest, 16);
  if (std::strstr(rest, "[io_uring]") != nullptr || std::strstr(rest, "/[aio]") != nullptr)
    return false;
  constexpr const char* kAnonymous = " rw-p 00000000 00:00 0 ";
  if (std::strncmp(rest, kAnonymous, std::strlen(kAnonymous)) != 0) return true;
  const char* name = rest + std::strlen(kAnonymous);
  name += std::strspn(name, " ");
  const bool large = span.end - span.begin >= 1 << 20;
  if (large &&
      (*name == '\0' || std::strcmp(name, "[heap]") == 0 || std::strncmp(name, "[anon:", 6) == 0))
    visit(span);
  return true;
}

}  // namespace

bool for_each_anonymous(void (*visit)(Span)) {
  const long file = call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  std::array<char, 4096> block;
  std::array<char, 256> line;
  std::size_t length = 0;
  bool safe = file >= 0;
  for (long count = 0; safe && (count = call(SYS_read, file, block.data(), block.size())) > 0;) {
    for (long index = 0; index < count; ++index) {
      line[length] = block[index] == '\n' ? '\0' : block[index];
      length += length + 1 < line.size() ? 1 : 0;
      if (block[index] != '\n') continue;
      safe = safe && read_line(line.data(), visit);
      length = 0;
    }
  }
  call(SYS_close, file);
  return safe;
}

}  // namespace numagauge::preload
