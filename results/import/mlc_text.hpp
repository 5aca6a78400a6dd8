// Finds the tables of Intel's Memory Latency Checker (MLC) in a text, as people save and paste it:
// among prompts and prose, indented or quoted, with tabs or spaces.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"

namespace numagauge::mlc {

// MLC's output for the largest machines is some hundred kilobytes.
inline constexpr Bytes kLongestText = 16 * kMiB;
inline constexpr std::size_t kMostNodes = 256;

struct Grid {
  bool of_sockets = false;  // its heading calls the rows sockets, and not NUMA nodes
  std::vector<int> columns;
  // By the row's id, then by the column's. A cell that MLC left blank is absent.
  std::map<int, std::map<int, double>> rows;
};

struct LoadStep {
  int delay = 0;
  double latency_ns = 0;
  double megabytes_per_second = 0;
};

// One of MLC's tests, in MLC's units. Which of the figures it has depends on its kind.
struct Test {
  enum class Kind {
    latency_matrix,
    idle_latency,
    bandwidth_matrix,
    peak_injection,
    max_bandwidth,
    loaded_latency,
    cache_to_cache,
  };

  Kind kind = Kind::latency_matrix;
  int line = 0;        // of its heading, from 1
  int invocation = 0;  // how many of MLC's banners stand before it
  std::string version;
  std::vector<std::string> options;  // "-W5", but not the one that chose the test
  std::optional<double> buffer_megabytes;
  bool names_threads = false;  // MLC's remarks on the traffic were kept in the text
  bool says_read_only = false;

  // A matrix has one grid. Cache-to-cache has one for each home, under "writer" and "reader".
  std::map<std::string, Grid> grids;
  // The mixes ("ALL Reads"), the local transfers ("HIT", "HITM"), or the one idle latency ("").
  std::vector<std::pair<std::string, double>> figures;
  std::vector<LoadStep> steps;
};
inline const Names<Test::Kind> kTestNames{
    "test",
    {"latency matrix", "idle latency", "bandwidth matrix", "peak injection bandwidth",
     "maximum bandwidth", "loaded latency", "cache-to-cache latency"}};

struct Output {
  std::vector<Test> tests;           // at least one, in the order of the text
  std::vector<std::string> remarks;  // on what was passed over
};

// Throws InputError if there is no test, or if a table is damaged. It then names the line.
Output read_output(std::string_view text);

}  // namespace numagauge::mlc
