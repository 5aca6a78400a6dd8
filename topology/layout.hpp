// A chip in the 16-SRP's vocabulary: cores form clusters, and each cluster has a nearest bank.
// docs/layouts.md describes the file format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace numagauge {

struct Position {
  int row = 0;
  int column = 0;
  bool operator==(const Position&) const = default;
};

struct Cluster {
  int bank = 0;
  std::vector<Position> cores;
  std::vector<double> distance;  // to each bank: mean hops, or the host's figures
  std::vector<int> cpus;         // one for each core, once pinned; they repeat when CPUs run short
};

struct Bank {
  Position position;
  int node = -1;  // once pinned
};

struct Layout {
  // A built-in name or the path of a TOML file.
  static Layout named(const std::string& name, const Machine& machine);
  static Layout parse(std::string_view toml, const std::string& source);
  static std::vector<std::string> built_in_names();

  bool is_pinned() const { return !clusters.front().cpus.empty(); }
  int cores() const;
  // A file that gives exactly this layout, which must be pinned.
  std::string to_toml() const;

  std::string name;
  std::string description;
  bool inferred = false;  // the geometry is a reading of a paper's text, not a data sheet
  int channels = 1;
  Bytes scratchpad = 64 * kKiB;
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
