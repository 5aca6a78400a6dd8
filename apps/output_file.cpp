#include "apps/output_file.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {

OutputFile::OutputFile(std::optional<std::string> path) : path_(std::move(path)) {
  if (!path_) return;
  void* shared =
      mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw Error("cannot map a page: {}; raise ulimit -v", errno_text());
  is_written_.reset(static_cast<bool*>(shared), [](bool* flag) { munmap(flag, sizeof(bool)); });
}

void OutputFile::write_once(const std::function<void(const std::string&)>& write) const {
  if (!path_ || *is_written_) return;
  write(*path_);
  *is_written_ = true;
}

}  // namespace numagauge
