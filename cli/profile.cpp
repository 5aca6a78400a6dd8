#include "launch/profile/profile.hpp"

#include <numaif.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "cli/command.hpp"
#include "cli/page.hpp"
#include "launch/exec/program.hpp"
#include "launch/profile/profile_folder.hpp"
#include "launch/profile/profiled_run.hpp"
#include "launch/profile/remedy.hpp"
#include "results/report/profile_page.hpp"
#include "topology/memory_policy.hpp"

namespace numagauge::cli {
namespace {

constexpr const char* kUsualOverhead = "3";

template <typename Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// Each entry is [stretch, row, count], where the row is a thread or a node.
template <typename Row>
Json counts_json(const profiling::Touches& touches, int stretches, Row ledger::Touch::* row) {
  std::map<std::pair<int, int>, int> counts;
  for (const ledger::Touch& touch : touches)
    ++counts[{static_cast<int>(profiling::position_of(touch) * stretches), touch.*row}];
  Json entries = Json::array();
  for (const auto& [cell, count] : counts) entries.push_back({cell.first, cell.second, count});
  return entries;
}

Json map_json(const profiling::Allocation& allocation) {
  // Each thread has a few sampled pages, so finer stretches would be mostly empty.
  const int stretches = std::clamp(2 * static_cast<int>(allocation.usage.parts.size()), 16, 512);
  std::set<int> nodes;
  for (const ledger::Touch& use : allocation.locality.uses)
    nodes.insert({use.thread_node, use.page_node});
  return {
      {"stretches", stretches},
      {"nodes", nodes},
      {"uses", counts_json(allocation.usage.uses, stretches, &ledger::Touch::thread)},
      {"first_touches", counts_json(allocation.first_touches, stretches, &ledger::Touch::thread)},
      {"pages", counts_json(allocation.locality.uses, stretches, &ledger::Touch::page_node)}};
}

Json allocation_json(const profiling::Allocation& allocation, const profiling::Profile& profile) {
  const profiling::Usage& usage = allocation.usage;
  Json stack = Json::array();
  for (const profiling::Place& place : allocation.stack)
    stack.push_back({{"site", place.text()},
                     {"function", text_or_null(place.symbol)},
                     {"offset", place.offset}});
  Json parts = Json::array();
  for (const profiling::Part& part : usage.parts)
    parts.push_back(
        {{"thread", part.thread}, {"from", part.begin}, {"to", part.end}, {"uses", part.uses}});
  return {{"site", allocation.site},
          {"name", text_or_null(allocation.name)},
          {"kind", profiling::kOriginNames(allocation.origin)},
          {"process", allocation.process},
          {"bytes", allocation.bytes},
          {"blocks", allocation.blocks},
          {"stack", stack},
          {"first_touch",
           {{"site", text_or_null(allocation.first_touch_site)},
            {"threads", allocation.first_touchers().size()}}},
          {"use",
           {{"site", text_or_null(allocation.use_site)},
            {"written", usage.is_written},
            {"parts", parts}}},
          {"pattern", profiling::kPatternNames(usage.pattern)},
          {"local_fraction", value_or_null(allocation.locality.local_share())},
          {"advice",
           {{"action", profiling::kActionNames(allocation.remedy.action)},
            {"text", allocation.remedy.text}}},
          {"samples",
           {{"uses", usage.uses.size()},
            {"located", allocation.locality.uses.size()},
            {"serial", usage.serial_uses},
            {"rounds", usage.rounds},
            {"first_touches", allocation.first_touches.size()}}},
          {"text",
           {{"headline", headline_of(allocation, profile)},
            {"story", story_of(allocation)},
            {"samples", samples_of(allocation)}}},
          {"map", map_json(allocation)}};
}

Json profile_json(const profiling::Profile& profile, const std::string& command,
                  const std::string& outcome) {
  Json allocations = Json::array();
  for (const profiling::Allocation& allocation : profile.allocations)
    allocations.push_back(allocation_json(allocation, profile));
  return {{"command", command},
          {"outcome", outcome},
          {"predicted", profile.is_prediction},
          {"basis", profile.basis},
          {"local_fraction", value_or_null(profile.local_share)},
          {"notes", profile.notes},
          {"allocations", allocations}};
}

double parse_overhead(std::string text) {
  constexpr double kLeastPercent = 0.1;
  if (text.ends_with('%')) text.pop_back();
  const double percent = to_number(text).value_or(0);
  if (percent >= kLeastPercent && percent <= 100) return percent / 100;
  throw InputError("'{}' is no percentage from {} to 100; the default is {}", text, kLeastPercent,
                   kUsualOverhead);
}

profiling::Target target_from(const Arguments& arguments, const Machine& host) {
  profiling::Target target{.host_has_one_node = host.all_nodes == 1};
  const InheritedPolicy policy = inherited_memory_policy();
  if (!policy.nodes.empty())
    target.inherited_policy = policy.text.starts_with("interleave") ? MPOL_INTERLEAVE : MPOL_BIND;
  std::vector<std::string> names;
  if (arguments.has("layout")) names.push_back("the layout " + arguments.get("layout"));
  if (arguments.has("machine")) names.push_back(arguments.get("machine"));
  if (names.empty()) return target;
  target.other = mapping_from(arguments);
  target.name = join(names, " on ");
  return target;
}

// The profile must not be lost for want of Python. Returns what the folder now holds, in words.
std::string draw_profile(const Json& document, const std::string& folder) {
  const std::string page = try_to_draw_page(profile_page(document), folder);
  return page.empty() ? "profile.json" : "profile.json and report.html";
}

// Standard output is the program's, so the profile goes to standard error.
void report_profile(const profiling::Profile& profile, const std::string& outcome,
                    const std::string& folder, const Arguments& arguments) {
  // Hundreds of ranks would bury each other's text, so only the first prints its own.
  if (profiling::world_rank().value_or(0) == 0)
    warn(fmt::format("{}\n{}", outcome, profile_text(profile)));
  const Json document = profile_json(profile, shell_command(arguments.operands), outcome);
  write_file(folder + "/" + profiling::kProfileFile, dump(document) + '\n');
  const std::string files =
      arguments.has("no-report") ? "profile.json" : draw_profile(document, folder);
  warn(fmt::format("wrote {} in {}", files, folder));
}

int profile(const Arguments& arguments) {
  const double overhead = arguments.parsed("overhead", kUsualOverhead, parse_overhead);
  if (arguments.has("out") && arguments.get("out").empty())
    throw InputError("--out needs a folder: --out DIR");
  const Machine host = Machine::host();
  const profiling::Target target = target_from(arguments, host);
  const std::vector<std::string>& words = arguments.operands;
  const std::string path = locate_program(words, "numagauge profile");
  profiling::check_can_profile(path, words);
  const profiling::LedgerFile ledgers;
  const std::string folder = profiling::create_profile_folder(arguments.get("out"));

  const Stopwatch running;
  const int status = profiling::run_profiled(path, words, ledgers, overhead, host);
  const double seconds = running.seconds();
  // The signal that ended the program may have ended the reader of our output too.
  std::signal(SIGPIPE, SIG_IGN);
  const profiling::Profile result = profile_of(ledgers.read(), ledgers.count_left_out(), target);
  const std::string outcome = fmt::format(
      "{} ran for {}{}, and gave {} in {}.", file_name(words.front()), format_seconds(seconds),
      status == 0 ? "" : ", ended with " + describe_status(status), count_of(result.uses, "sample"),
      count_of(result.rounds, "round"));
  report_profile(result, outcome, folder, arguments);
  profiling::end_like(status);
}

}  // namespace

Command profile_command() {
  return {
      "profile",
      "Run a program once, and say which of its arrays are misplaced, and why",
      "PROGRAM [ARG...]",
      {{"out", "DIR", "the folder for profile.json and the page (a new one under runs/)"},
       {"machine", "FILE.xml", "predict the local shares for this machine, as lstopo exports it"},
       {"layout", "LAYOUT", "predict them for a layout: 16-srp, tsar, interlagos, or a TOML file"},
       {"overhead", "PERCENT", "the part of the run that sampling may take (3)"},
       {"no-report", "", "do not draw the page"}},
      profile,
      true};
}

}  // namespace numagauge::cli
