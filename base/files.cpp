#include "base/files.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::string_view kUtf16LittleEndianMark = "\xff\xfe";
constexpr std::string_view kUtf16BigEndianMark = "\xfe\xff";

std::string from_utf16(std::string text, const std::string& path) {
  // Two bytes of UTF-16 become at most three of UTF-8.
  std::string converted(text.size() * 2, '\0');
  char* in = text.data();
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool opened = reinterpret_cast<std::intptr_t>(converter) != -1;
  if (opened) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left != 0) throw InputError("{}: cannot read its UTF-16 text; save it as UTF-8", path);
  converted.resize(converted.size() - out_left);
  return converted;
}

[[noreturn]] void cannot_write(const std::string& path) {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  throw Error("cannot write {}: {}; {}", path, errno_text(),
              full ? "free some space on that disk" : "check the folder and its permissions");
}

// A full disk or quota may show only now. EINVAL means that the file system has nothing to flush.
bool flush_to_disk(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) return false;
  const int status = fsync(file.get());
  return status == 0 || errno == EINVAL;
}

// While it lives, the signals that would end the program wait.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGXFSZ}) {
      sigaddset(&held, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

std::optional<std::string> Descriptor::read_all() const {
  std::string content;
  std::array<char, 16384> block{};
  while (true) {
    const ssize_t count = read(number_, block.data(), block.size());
    if (count == 0) return content;
    if (count > 0) content.append(block.data(), count);
    if (count < 0 && errno != EINTR) return std::nullopt;
  }
}

void CloseFile::operator()(std::FILE* file) const { std::fclose(file); }

std::string errno_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_setting(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  const std::optional<std::string> content = file.read_all();
  if (!content) return std::nullopt;
  return std::string(trim(*content));
}

// Lines read "active_file 9", "MemFree:  12 kB" or "Node 0 MemFree:  12 kB".
std::optional<std::uint64_t> table_value(std::string_view table, std::string_view key) {
  constexpr std::size_t kAbsent = std::string_view::npos;
  for (std::size_t at = table.find(key); at != kAbsent; at = table.find(key, at + 1)) {
    const std::string_view after_key = table.substr(at + key.size());
    const bool starts_word = at == 0 || table[at - 1] == '\n' || table[at - 1] == ' ';
    const bool ends_word = after_key.starts_with(' ') || after_key.starts_with(':');
    if (!starts_word || !ends_word) continue;
    const std::string_view rest_of_line = after_key.substr(0, after_key.find('\n'));
    const std::string_view value_and_unit = trim(rest_of_line.substr(1));
    return to_integer(value_and_unit.substr(0, value_and_unit.find(' ')));
  }
  return std::nullopt;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

File open_input(const std::string& path) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    throw InputError("{} is {}; name a regular file", path,
                     S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  }
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw InputError("cannot read {}: {}; check the path", path, errno_text());
  return file;
}

std::string read_input(const std::string& path) {
  const File file = open_input(path);
  const Descriptor descriptor(dup(fileno(file.get())));
  std::optional<std::string> content = descriptor.read_all();
  if (!content) throw InputError("cannot read {}: {}", path, errno_text());
  return std::move(*content);
}

std::string read_text_input(const std::string& path) {
  std::string text = read_input(path);
  if (text.starts_with(kUtf16LittleEndianMark) || text.starts_with(kUtf16BigEndianMark)) {
    return from_utf16(text, path);
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  return text;
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{} is a folder; name a file", path);
  const std::string folder = fs::absolute(path).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError("cannot write {}: {}; create its folder or choose another", path,
                     errno_text());
  }
}

void check_not_input(const std::string& path, const std::string& input) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && fs::equivalent(path, input, ignored))
    throw InputError("writing {} would replace the input {}; choose another name", path, input);
}

void replace_file(const std::string& path, const std::function<void(const std::string&)>& write) {
  std::error_code ignored;
  // Renaming over /dev/stdout or a named pipe would replace the node itself.
  if (fs::is_other(fs::status(path, ignored))) {
    write(path);
    return;
  }
  // A signal in between would leave the temporary file behind.
  const HeldSignals held;
  const std::string temporary = fmt::format("{}.{}.partial", path, getpid());
  try {
    write(temporary);
    const bool flushed = flush_to_disk(temporary);
    if (!flushed) cannot_write(path);
    const int status = rename(temporary.c_str(), path.c_str());
    if (status != 0) cannot_write(path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void write_file(const std::string& path, std::string_view content) {
  replace_file(path, [&](const std::string& temporary) {
    const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) cannot_write(path);
    const bool written = file.write_all(content);
    if (!written) cannot_write(path);
  });
}

std::string file_name(const std::string& path) { return fs::path(path).filename(); }

std::optional<std::string> installed_file(const std::string& relative) {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  // The build tree keeps the program at the top of the prefix; an installation keeps it in bin/.
  for (const fs::path& prefix : {folder, folder.parent_path()}) {
    if (fs::exists(prefix / relative, ignored)) return prefix / relative;
  }
  return std::nullopt;
}

}  // namespace numagauge
