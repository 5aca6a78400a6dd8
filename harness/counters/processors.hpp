// What each processor can count, and with which likwid. The facts are in processors.toml, which
// also explains the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/counters/platform.hpp"

namespace numagauge {

struct LikwidSource {
  enum class Only { anywhere, one_socket, one_node_a_socket };

  std::vector<std::string> groups;
  std::vector<std::string> volumes;
  std::string covers;
  bool stands_for_link = false;
  std::string since;
  Only only = Only::anywhere;
  std::string why_not;
};

// Events for perf_event_open, as its `type` and its `config`.
struct PerfEvents {
  std::uint32_t type = 0;
  std::vector<std::uint64_t> local;
  std::vector<std::uint64_t> remote;
  std::string covers;
};

struct Processor {
  std::string name;  // empty for one that has no entry of its own
  std::string since;
  std::vector<LikwidSource> locality;
  std::vector<LikwidSource> memory;
  std::vector<LikwidSource> link;
  std::optional<PerfEvents> events;
};

// `likwid_name` is likwid's short name for the processor, or empty where likwid did not start.
Processor find_processor(const Platform& platform, const std::string& likwid_name);

// Whether a likwid of this version, such as "5.2", is older than `wanted`. An empty one is not.
bool is_older_likwid(const std::string& version, const std::string& wanted);

struct SourceChoice {
  std::optional<LikwidSource> source;
  std::string why_not;       // if there is none
  std::string newer_likwid;  // the first version that would have one, if any would
};
// The first of the sources that is right on this platform and that this likwid has. `offered` are
// the groups that came with likwid.
SourceChoice choose_source(const std::vector<LikwidSource>& sources, const Platform& platform,
                           const std::string& version, const std::vector<std::string>& offered);

}  // namespace numagauge
