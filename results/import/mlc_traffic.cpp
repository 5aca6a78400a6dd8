#include "results/import/mlc_traffic.hpp"

#include <algorithm>

namespace numagauge::mlc {
namespace {

// MLC's own defaults are 100 MB for each streaming thread, and 200 MB or more for a chase.
constexpr double kLeastStreamMegabytes = 16;
constexpr double kLeastChaseMegabytes = 100;

// These choose the traffic, or only how MLC goes about the same measurement: its duration, its
// pages, its instructions, the prefetchers, and one thread or all on each core.
constexpr std::string_view kTrafficLetters = "RUW";
constexpr std::string_view kMethodLetters = "aehLrtxXYZ";

bool is_one_of(std::string_view letters, const std::string& option) {
  return option.size() > 1 && option[0] == '-' && letters.find(option[1]) != std::string_view::npos;
}

bool is_random(const Test& test) { return std::ranges::count(test.options, "-U") > 0; }

}  // namespace

Traffic traffic_of(const Test& test) {
  using namespace axis_value;
  static const std::map<std::string, Traffic> kByOption{
      {"-W2", {kTwoToOne, kOrdinary}},      {"-W3", {kThreeToOne, kOrdinary}},
      {"-W5", {kOneToOne, kOrdinary}},      {"-W6", {kWrite, kNonTemporal}},
      {"-W7", {kTwoToOne, kNonTemporal}},   {"-W8", {kOneToOne, kNonTemporal}},
      {"-W9", {kThreeToOne, kNonTemporal}}, {"-W10", {kTriad, kNonTemporal}}};
  Traffic traffic;
  // MLC remarks on its threads in every case, and on its traffic only if that is all reads.
  if (test.names_threads && !test.says_read_only) traffic = {"unknown", "unknown"};
  for (const std::string& option : test.options) {
    if (!option.starts_with("-W")) continue;
    traffic =
        kByOption.contains(option) ? kByOption.at(option) : Traffic{option.substr(1), "unknown"};
  }
  traffic.is_random = is_random(test);
  return traffic;
}

Traffic traffic_of_row(const Test& test, const std::string& row) {
  using namespace axis_value;
  if (row == "ALL Reads") return {kRead, kNoStores, is_random(test)};
  if (row == "Stream-triad like") return {kTriad, kNonTemporal, is_random(test)};
  return {row.substr(0, row.find(' ')), kOrdinary, is_random(test)};
}

std::string notable_options(const Test& test) {
  std::vector<std::string> notable = test.options;
  std::erase_if(notable, [](const std::string& option) {
    return is_one_of(kTrafficLetters, option) || is_one_of(kMethodLetters, option);
  });
  return join(notable, " ");
}

bool is_usual(const Test& test) {
  return std::ranges::all_of(test.options, [](const std::string& option) {
    return is_one_of(kTrafficLetters, option) || is_one_of(kMethodLetters, option) ||
           is_one_of("b", option) || !option.starts_with('-');
  });
}

bool has_small_buffer(const Test& test) {
  const bool is_chase =
      test.kind == Test::Kind::latency_matrix || test.kind == Test::Kind::idle_latency;
  if (test.kind == Test::Kind::cache_to_cache || !test.buffer_megabytes) return false;
  return *test.buffer_megabytes < (is_chase ? kLeastChaseMegabytes : kLeastStreamMegabytes);
}

}  // namespace numagauge::mlc
