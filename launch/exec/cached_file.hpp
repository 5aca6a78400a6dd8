// A file's pages in the page cache. A memory policy decides only where new pages go, so a file that
// is cached already has to be read again, or moved. Neither needs root or changes the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "launch/exec/process_memory.hpp"

namespace numagauge {

// The node of each of a file's pages; kNowhere for one that is not cached.
using PageNodes = std::vector<std::int16_t>;

// The functions that return text say why the pages are not where they should be, if they are not.
class CachedFile {
 public:
  // Throws InputError unless it is a regular file that can be read.
  explicit CachedFile(const std::string& path);

  Bytes size() const { return size_; }
  // On tmpfs the cached pages are the only copy, so they can be moved but not dropped.
  bool is_in_memory() const { return is_in_memory_; }
  PageNodes census() const;

  // Spreads all of the file over the policy's nodes, by their weights.
  std::optional<std::string> spread(const MemoryPolicy& policy, const Machine& machine) const;
  // Puts the pages back where an earlier census found them.
  std::optional<std::string> restore(const PageNodes& nodes) const;
  // Empties the cache, so that each page goes to the node of the thread that next reads it.
  std::optional<std::string> drop() const;

 private:
  void move(const PageNodes& targets) const;
  void read_under(const MemoryPolicy& policy) const;
  PageNodes striped(const NodeWeights& nodes) const;

  std::string path_;
  Descriptor file_;
  Bytes size_ = 0;
  Bytes block_ = 0;  // a huge page where tmpfs uses those
  bool is_in_memory_ = false;
};

}  // namespace numagauge
