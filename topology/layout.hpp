// A chip in the 16-SRP's vocabulary: cores form clusters, and each cluster has a nearest bank.
// docs/layouts.md describes the file format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/machine.hpp"

namespace numagauge {

// A place in the chip's mesh.
struct Position {
  int row = 0;
  int column = 0;
  bool operator==(const Position&) const = default;
};

struct Cluster {
  int bank = 0;  // the nearest, as an index into Layout::banks
  std::vector<Position> cores;
  std::vector<double> distance;  // to each bank: mean hops, or the host's figures
  std::vector<int> cpus;         // one for each core, once pinned; they repeat when CPUs run short
};

struct Bank {
  Position position;
  int node = -1;  // the host's node, once pinned
};

// A layout is free until it is pinned, that is, until each core has a CPU and each bank a node.
struct Layout {
  // Takes a built-in name or the path of a TOML file. Throws InputError if it is neither.
  static Layout named(const std::string& typed, const Machine& machine);
  // Throws InputError with the line and key of a fault. Messages call the text `source`.
  static Layout parse(std::string_view toml, const std::string& source);
  static std::vector<std::string> built_in_names();

  bool is_pinned() const { return !clusters.front().cpus.empty(); }
  int cores() const;
  // The text of a file that gives exactly this layout, which must be pinned.
  std::string to_toml() const;

  std::string name;
  std::string description;
  bool inferred = false;         // the geometry is a reading of a paper's text, not a data sheet
  int channels = 1;              // how many transfers between clusters may run at once
  Bytes scratchpad = 64 * kKiB;  // of each core
  // These describe the chip, and limit nothing.
  Bytes local_memory = 0;
  Bytes bank_size = 0;
  std::vector<double> numa_factors;
  std::vector<Cluster> clusters;
  std::vector<Bank> banks;
};

// Lays clusters that have only a number of cores side by side in a mesh `columns` clusters wide.
void arrange_in_mesh(Layout& layout, int columns);

}  // namespace numagauge
