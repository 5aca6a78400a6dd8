// The memory policy and the page size of a whole process. A program inherits both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "placement/pages/buffer.hpp"

namespace numagauge {

enum class MemoryMode { kernel_default, local, bind, preferred, interleave };

struct MemoryPolicy {
  MemoryMode mode = MemoryMode::kernel_default;
  NodeWeights nodes = {};  // in lowest terms

  bool names_nodes() const {
    return mode != MemoryMode::kernel_default && mode != MemoryMode::local;
  }
  bool has_weights() const { return total_weight(nodes) > nodes.size(); }
  std::vector<int> node_ids() const;

  bool operator==(const MemoryPolicy&) const = default;
};

// The kernel has one table of weights for all processes, which only root may write. This says how
// to set it, unless it is in the policy's ratio already.
std::optional<std::string> weights_refusal(const MemoryPolicy& policy);
// The shell command with which root sets that table.
std::string command_for_weights(const MemoryPolicy& policy);
// For the calling thread, and so for a program that replaces it. Throws InputError if the kernel
// refuses it.
void set_memory_policy(const MemoryPolicy& policy);

std::optional<std::string> program_huge_page_refusal();
// The value of GLIBC_TUNABLES with which malloc asks for huge pages. It keeps the user's tunables.
std::string tunables_for_huge_pages();
// For a program that replaces this process. Throws InputError if the kernel refuses.
void set_page_size(PageKind pages);

}  // namespace numagauge
