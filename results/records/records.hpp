// What a run folder holds, as plain records. They describe themselves well enough that tables,
// plots and verdicts need no knowledge of the benchmark that wrote them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fidelity.hpp"
#include "base/names.hpp"
#include "results/records/axis_names.hpp"
#include "results/records/case_facts.hpp"
#include "results/records/memory_record.hpp"
#include "results/records/metrics.hpp"
#include "results/records/warning.hpp"

namespace numagauge {

// Of journal.jsonl and results.json. Raise it only with a migration from the one before.
inline constexpr int kRunFormat = 1;

// From best to worst.
enum class Status { ok, skipped, invalid, failed };
inline const Names<Status> kStatusNames{"status", {"ok", "skipped", "invalid", "failed"}};

// A skipped case is nobody's fault.
inline bool is_faulty(Status status) {
  return status == Status::invalid || status == Status::failed;
}

using Strings = std::map<std::string, std::string>;
// Axis names and values, in the order in which they are shown.
using Coordinates = std::vector<std::pair<std::string, std::string>>;

// The value under a key of Strings or Coordinates, if there is one.
template <typename Pairs>
std::optional<std::string> lookup(const Pairs& pairs, std::string_view key) {
  for (const auto& [name, value] : pairs) {
    if (name == key) return value;
  }
  return std::nullopt;
}

// A metric that divides one case's figure by another's, round by round.
struct Ratio {
  MetricName name;
  MetricName metric;
  std::string reference;  // a case's name
  bool inverse = false;   // the reference's figure over this case's
  double factor = 1;
};

struct CaseInfo {
  std::string name;
  std::string section;
  Coordinates axes;
  Fidelity fidelity = Fidelity::exact;
  bool cache_resident = false;
  std::vector<Ratio> ratios;
  CaseFacts facts;
  Warnings warnings;  // those that are known when the case is planned

  // The cases of one benchmark need not all have the same axes.
  std::optional<std::string> find_axis(std::string_view axis) const { return lookup(axes, axis); }
  // Throws Error if the case has no such axis.
  std::string operator[](std::string_view axis) const {
    if (const auto value = find_axis(axis)) return *value;
    throw Error("the case '{}' has no axis '{}'", name, axis);
  }
};

// What an axis is to a table or a plot. A rival's values compete for the verdict.
enum class AxisRole { category, scale, row, column, rival };
inline const Names<AxisRole> kAxisRoleNames{"axis role",
                                            {"category", "scale", "row", "column", "rival"}};

struct AxisInfo {
  std::string name;
  AxisRole role = AxisRole::category;
};

// What to read from a section's figures, and say in words.
enum class Reading { none, best, levels, saturation, within_tenth, reach };
inline const Names<Reading> kReadingNames{
    "reading", {"none", "best", "levels", "saturation", "within-tenth", "reach"}};

// One experiment of a benchmark. All but the title may be left to the axes' roles.
struct Section {
  std::string title;
  MetricName metric;             // empty for the benchmark's main metric
  std::vector<MetricName> also;  // further metrics to show
  std::string x;                 // the axis along the plot
  std::string series;            // the axis that tells its lines or bars apart
  MetricName x_metric;           // plots against this metric in place of the axis's values
  Reading reading = Reading::none;
  std::string pivot;  // the title of a table of series by x, as a paper prints it
  Strings labels;     // the paper's words for axis values
};

struct BenchmarkInfo {
  std::string name;
  std::string summary;
  MetricName metric;  // the main one
  std::vector<AxisInfo> axes;
  std::vector<Section> sections;
  std::vector<std::string> notes;
  std::vector<CaseInfo> cases;
  Strings inputs;  // checksums of the files that it read
  // The same files' checksums as version 0.1.0 made them, for resuming its runs. Never stored.
  Strings former_inputs = {};
  // How often the run may ask whether its rivals are decided. Each look is a chance of a false
  // winner, so p-values are corrected for them.
  int looks = 1;

  AxisRole role(std::string_view axis) const {
    for (const AxisInfo& known : axes) {
      if (known.name == axis) return known.role;
    }
    return AxisRole::category;
  }
};

struct Repetition {
  std::string benchmark;
  std::string name;  // the case's
  int round = 0;
  bool counted = false;  // an extra repetition, which gives only hardware counters
  Status status = Status::ok;
  std::string reason;
  std::vector<Measure> metrics;
  double real_seconds = 0;  // Google Benchmark's times, for one pass, load or gigabyte
  double cpu_seconds = 0;
  std::int64_t iterations = 1;  // the passes that an application's times are the means of
  Warnings warnings;  // seen while it ran, and still there after the harness had taken it again
  // A run is split into stints, which lie apart in time and start on fresh pages. What differs
  // between them shows how far the machine drifts.
  int stint = 0;
  // A heat only chooses the rivals for a final, and has rounds of its own. A finalist's figures
  // come from the final alone, since the luck that took it there would bias them.
  bool heat = false;
};

struct BankRecord {
  int id = 0;
  int node = 0;
  std::string kind;
  Bytes bytes = 0;
  int socket = 0;
};

struct ClusterRecord {
  int id = 0;
  int bank = 0;
  std::vector<int> cpus;
  std::vector<int> steal_order;
  std::vector<int> siblings;
  int socket = 0;
  std::vector<int> distances;
  std::vector<int> position;
};

struct MachineRecord {
  std::string model;
  int sockets = 0;
  int cores = 0;
  int all_cores = 0;
  int cpus = 0;
  int nodes = 0;
  int all_nodes = 0;
  bool distances_known = false;
  // These describe the whole machine, granted or not. They are empty or 0 where they are unknown.
  std::string vendor;  // as the processor gives it: "GenuineIntel", "AuthenticAMD"
  int all_sockets = 0;
  int nodes_per_socket = 0;  // nodes with CPUs; 0 also where sockets differ or share a node
};

// As `topo --json` prints it.
struct MappingRecord {
  std::string layout;
  Fidelity fidelity = Fidelity::exact;
  int channels = 0;
  Bytes scratchpad_bytes = 0;
  MachineRecord machine;
  std::vector<BankRecord> banks;
  std::vector<ClusterRecord> clusters;
};

struct CounterRecord {
  std::string groups;   // likwid's, as they were set up
  std::string missing;  // why there are none, and how to get them
  Strings scopes;       // by metric: what it covers
  Strings unreliable;   // by metric: how it failed its calibration
};

struct Context {
  std::string date;
  std::string host_name;
  std::string label;
  std::vector<std::string> command;
  Strings options;  // all that decides the cases, by flag
  int repetitions = 0;
  Strings build;
  Strings settings;  // BIOS, kernel, huge pages, balancing, tiering, governor, OpenMP variables
  Strings slurm;
  Strings room;  // the free memory that the default sizes were chosen for
  MappingRecord mapping;
  CounterRecord counters;
  MemoryRecord memory;
  bool virtual_machine = false;  // the processor says that it runs under a hypervisor
  std::string imported;          // the other program that measured it: "Intel MLC v3.5"
};

struct Run {
  std::string folder;
  Context context;
  std::vector<BenchmarkInfo> benchmarks;
  std::vector<Repetition> repetitions;
  bool complete = false;
};

}  // namespace numagauge
