// The user's --output, which the first repetition with a verified result writes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace numagauge {

// Copies share whether the file has been written, and so do the processes that are forked later:
// under autonuma each repetition has its own.
class OutputFile {
 public:
  explicit OutputFile(std::optional<std::string> path);

  const std::optional<std::string>& path() const { return path_; }
  // Calls `write` with the path, unless there is none or the file has been written.
  void write_once(const std::function<void(const std::string&)>& write) const;

 private:
  std::optional<std::string> path_;
  std::shared_ptr<bool> is_written_;
};

}  // namespace numagauge
