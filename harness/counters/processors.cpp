#include "harness/counters/processors.hpp"

#include <fnmatch.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/toml_table.hpp"

namespace numagauge {
namespace {

TomlValue processors_file() {
  const std::map<std::string, std::string> embedded{
#include "processors.inc"
  };
  return TomlValue::parse(embedded.at("processors"), "processors.toml");
}

std::string text_or_empty(const TomlValue& table, const std::string& key) {
  return table.has(key) ? table[key].text() : "";
}

std::vector<std::string> texts_or_none(const TomlValue& table, const std::string& key) {
  if (!table.has(key)) return {};
  std::vector<std::string> texts;
  for (const TomlValue& value : table[key].list()) texts.push_back(value.text());
  return texts;
}

LikwidSource read_likwid_source(const TomlValue& table) {
  using Only = LikwidSource::Only;
  table.allow({"groups", "volumes", "covers", "stands_for_link", "since", "only", "why_not"});
  const std::map<std::string, Only> conditions{{"", Only::anywhere},
                                               {"one-socket", Only::one_socket},
                                               {"one-node-a-socket", Only::one_node_a_socket}};
  return {.groups = texts_or_none(table, "groups"),
          .volumes = texts_or_none(table, "volumes"),
          .covers = text_or_empty(table, "covers"),
          .stands_for_link = table.has("stands_for_link") && table["stands_for_link"].boolean(),
          .since = text_or_empty(table, "since"),
          .only = conditions.at(text_or_empty(table, "only")),
          .why_not = text_or_empty(table, "why_not")};
}

PerfEvents read_perf_events(const TomlValue& table) {
  table.allow({"type", "local", "remote", "covers"});
  const std::map<std::string, std::uint32_t> types{{"raw", PERF_TYPE_RAW},
                                                   {"cache", PERF_TYPE_HW_CACHE}};
  const auto configs = [&](const char* key) {
    std::vector<std::uint64_t> numbers;
    for (const TomlValue& value : table[key].list()) numbers.push_back(value.integer(0, INT_MAX));
    return numbers;
  };
  return {types.at(table["type"].text()), configs("local"), configs("remote"),
          table["covers"].text()};
}

Processor read_processor(const TomlValue& entry, const TomlValue& file) {
  entry.allow(
      {"name", "ids", "brand", "likwid_names", "since", "locality", "memory", "link", "events"});
  const auto sources = [&](const char* quantity) {
    std::vector<LikwidSource> named;
    for (const std::string& name : texts_or_none(entry, quantity)) {
      named.push_back(read_likwid_source(file["sources"][name]));
    }
    return named;
  };
  Processor processor{text_or_empty(entry, "name"), text_or_empty(entry, "since"),
                      sources("locality"), sources("memory"), sources("link")};
  if (entry.has("events")) {
    processor.events = read_perf_events(file["events"][entry["events"].text()]);
  }
  return processor;
}

bool matches_a_pattern(const std::string& text, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

bool is_right_on(const LikwidSource& source, const Platform& platform) {
  if (source.groups.empty()) return false;
  if (source.only == LikwidSource::Only::one_socket) return platform.sockets == 1;
  if (source.only == LikwidSource::Only::one_node_a_socket) {
    return platform.nodes_with_cpus == platform.sockets;
  }
  return true;
}

bool has_all_groups(const LikwidSource& source, const std::vector<std::string>& offered) {
  return std::ranges::all_of(source.groups, [&](const std::string& group) {
    return group.starts_with("NUMAGAUGE_") || std::ranges::count(offered, group) > 0;
  });
}

}  // namespace

Processor find_processor(const Platform& platform, const std::string& likwid_name) {
  const TomlValue file = processors_file();
  for (const TomlValue& entry : file["processors"].list()) {
    if (entry.has("brand") && !matches_a_pattern(platform.brand, {entry["brand"].text()})) continue;
    const bool matches = likwid_name.empty()
                             ? matches_a_pattern(platform.id, texts_or_none(entry, "ids"))
                             : matches_a_pattern(likwid_name, texts_or_none(entry, "likwid_names"));
    if (matches) return read_processor(entry, file);
  }
  return {};
}

bool is_older_likwid(const std::string& version, const std::string& wanted) {
  return !version.empty() && strverscmp(version.c_str(), wanted.c_str()) < 0;
}

SourceChoice choose_source(const std::vector<LikwidSource>& sources, const Platform& platform,
                           const std::string& version, const std::vector<std::string>& offered) {
  SourceChoice choice{.why_not = "it has no group for that on this processor"};
  for (const LikwidSource& source : sources) {
    if (!is_right_on(source, platform)) {
      // That a newer likwid would help is the more useful thing to know.
      if (choice.newer_likwid.empty()) choice.why_not = source.why_not;
    } else if (is_older_likwid(version, source.since)) {
      // The best source comes first, so a later one needs no newer likwid than that does.
      choice.newer_likwid = source.since;
      choice.why_not = fmt::format("it takes likwid {}, and this is {}", source.since, version);
      if (!source.why_not.empty()) choice.why_not += "; " + source.why_not;
    } else if (has_all_groups(source, offered)) {
      return {.source = source};
    }
  }
  return choice;
}

}  // namespace numagauge
