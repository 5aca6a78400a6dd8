// Many hosts that should be alike, and which of them are not.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "results/analysis/verdict.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {

// A run boiled down to a few bytes a figure, so that a thousand fit in memory.
struct Host {
  struct Value {
    std::uint32_t figure;
    float median;
    float best;  // the favourable end of its interval
  };

  std::string name;
  std::string folder;
  std::string absence;  // why it gave no result, if it gave none
  bool complete = false;
  std::string kind;
  std::string options;
  std::string topology;
  Strings configuration;
  std::vector<Value> values;  // by figure
  std::vector<std::string> faults;

  const Value* find(std::uint32_t figure) const;
};

struct Finding {
  std::string host;
  std::string kind;  // outlier, configuration, fault or missing
  std::string text;
};

struct HostGroup {
  std::string title;
  std::vector<std::size_t> hosts;
};

class Fleet {
 public:
  struct Known {
    Figure figure;  // without samples
    bool by_id = false;
  };

  void add(const Summary& summary);
  void add_absent(const std::string& folder, const std::string& why);

  const std::vector<Host>& hosts() const { return hosts_; }
  const std::vector<Known>& figures() const { return figures_; }
  std::optional<std::uint32_t> figure_number(const std::string& key) const;
  // By processor and options. Hosts that differ in anything else stay together, and are findings.
  std::vector<HostGroup> groups() const;
  // The verdicts of the group's first run.
  const Verdicts& verdicts(const HostGroup& group) const;
  std::vector<Finding> findings() const;
  std::string headline(const std::vector<Finding>& findings) const;

 private:
  void find_minorities(const HostGroup& group, std::vector<Finding>& findings) const;
  void find_outliers(const HostGroup& group, std::vector<Finding>& findings) const;

  std::vector<Host> hosts_;
  std::vector<Known> figures_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::map<std::pair<std::string, std::string>, Verdicts> verdicts_;
};

}  // namespace numagauge
