// The runs of many hosts that should be alike.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "results/analysis/verdicts.hpp"
#include "results/compare/figures.hpp"
#include "results/health/health.hpp"

namespace numagauge {

// A run boiled down to a few bytes a figure, so that a thousand fit in memory.
struct Host {
  struct Value {
    std::uint32_t figure;  // its number in Fleet::figures()
    float median;
    float low;  // its interval, or the median again
    float high;
  };

  std::string name;
  std::string folder;
  std::string absence;  // why it gave no result, if it gave none
  bool complete = false;
  std::string processor;
  std::string options;
  std::string topology;
  Strings configuration;
  std::vector<Value> values;  // in the order of their figures
  std::vector<std::string> faults;
  // Its own verdict, which needs no peers. A whole batch can have the same fault.
  Health::Outcome health = Health::Outcome::unchecked;
  std::vector<std::string> health_findings;
  std::map<std::string, Warnings> warnings;  // by benchmark

  // Null if it has no such figure.
  const Value* find(std::uint32_t figure) const;
};

// Hosts with one processor and the same options. Whatever else they differ in is a finding.
struct HostGroup {
  std::string title;
  std::vector<const Host*> hosts;  // valid until a host is added to the fleet
};

class Fleet {
 public:
  struct KnownFigure {
    Figure figure;       // as the first run that had it gave it
    bool by_id = false;  // it holds for one topology only
  };

  void add(const Summary& summary);
  void add_absent(const std::string& folder, const std::string& why);

  const std::vector<Host>& hosts() const { return hosts_; }
  const std::vector<KnownFigure>& figures() const { return figures_; }
  std::optional<std::uint32_t> figure_number(const std::string& key) const;
  std::vector<HostGroup> groups() const;
  // The verdicts of the group's first run.
  const Verdicts& verdicts(const HostGroup& group) const;

 private:
  void add_value(Host& host, const Figure& figure, bool by_id);

  std::vector<Host> hosts_;
  std::vector<KnownFigure> figures_;
  std::unordered_map<std::string, std::uint32_t> figure_numbers_;
  std::map<std::string, Verdicts> verdicts_;  // by the title of the group
};

}  // namespace numagauge
