#include "results/records/kernel_results.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/files.hpp"
#include "base/json.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace kernel_file {
namespace {

constexpr std::string_view kCacheResident = "cache-resident";
constexpr const char* kArgumentsAxis = "arguments";
constexpr std::array kCounters{metric::kSetup, metric::kFirstPass, metric::kLocalFraction};
constexpr std::string_view kRunAgain =
    "let the program run to its end with --benchmark_out=FILE.json";

// Google Benchmark writes NaN and Infinity as bare words, for example for the spread of a counter
// that is always zero. JSON has no such numbers.
std::string without_bare_words(std::string_view text) {
  constexpr std::array<std::string_view, 4> kWords{"NaN", "-NaN", "Infinity", "-Infinity"};
  std::string json;
  bool in_string = false;
  while (!text.empty()) {
    const auto starts_text = [&](std::string_view word) { return text.starts_with(word); };
    const auto* word = in_string ? kWords.end() : std::ranges::find_if(kWords, starts_text);
    if (word != kWords.end()) {
      json += "null";
      text.remove_prefix(word->size());
      continue;
    }
    if (text.front() == '"') in_string = !in_string;
    const std::string_view piece = text.substr(0, text.front() == '\\' ? 2 : 1);
    json += piece;
    text.remove_prefix(piece.size());
  }
  return json;
}

double seconds_in(const Json& entry, const char* key) {
  const std::map<std::string, double> units{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = units.find(entry.at("time_unit"));
  if (unit == units.end()) throw InputError("it has an unknown time_unit; {}", kRunAgain);
  return entry.at(key).get<double>() * unit->second;
}

// What follows a case's name in that of a run, without the words on how it was timed.
std::string arguments_in(std::string_view rest_of_name) {
  constexpr std::array<std::string_view, 6> kSettings{
      "real_time", "process_time", "min_time:", "min_warmup_time:", "iterations:", "repeats:"};
  std::vector<std::string> arguments = split(rest_of_name, '/');
  std::erase_if(arguments, [&](const std::string& piece) {
    return piece.empty() || starts_with_any(piece, kSettings);
  });
  return join(arguments, "/");
}

// An error without a status of ours comes from the kernel's own SkipWithError.
void read_error(const Json& entry, Repetition& repetition) {
  if (entry.value("skipped", false)) {
    repetition.status = Status::skipped;
    repetition.reason = entry.value("skip_message", "");
  }
  if (!entry.value("error_occurred", false)) return;
  repetition.status = Status::failed;
  repetition.reason = entry.value("error_message", "");
  for (const Status status : {Status::skipped, Status::invalid, Status::failed}) {
    const std::string start = kernel_error(status, "");
    if (!repetition.reason.starts_with(start)) continue;
    repetition.status = status;
    repetition.reason.erase(0, start.size());
    return;
  }
}

void read_figures(const Json& entry, Repetition& repetition) {
  repetition.iterations = entry.at("iterations");
  repetition.real_seconds = seconds_in(entry, "real_time");
  repetition.cpu_seconds = seconds_in(entry, "cpu_time");
  repetition.metrics.push_back(metric::kTime.of(repetition.real_seconds));
  for (const Metric& counter : kCounters)
    repetition.metrics.push_back(counter.of(entry.at(std::string(counter.name))));
  const Json rate = entry.value("bytes_per_second", Json());
  if (rate.is_number())
    repetition.metrics.push_back(metric::kBandwidth.of(rate.get<double>() / 1e9));
}

// Turns one kernel's planned cases into those that ran, which are one for each list of arguments.
class KernelReader {
 public:
  explicit KernelReader(BenchmarkInfo planned) : planned_(std::move(planned)) {}

  // Nothing for an entry of another benchmark.
  std::optional<Repetition> read(const Json& entry) {
    const std::string run_name = entry.at("run_name").get<std::string>() + '/';
    const auto planned = std::ranges::find_if(planned_.cases, [&](const CaseInfo& info) {
      return run_name.starts_with(info.name + '/');
    });
    if (planned == planned_.cases.end()) return std::nullopt;
    const std::string arguments = arguments_in(run_name.substr(planned->name.size()));
    Found& found = found_case(arguments, planned - planned_.cases.begin());

    Repetition repetition{planned_.name, case_name(*planned, arguments), found.repetitions};
    ++found.repetitions;
    read_error(entry, repetition);
    if (repetition.status != Status::ok) return repetition;
    read_figures(entry, repetition);
    const KernelLabel label = KernelLabel::parse(entry.at("label").get<std::string>());
    repetition.warnings = label.warnings;
    found.label = label;
    return repetition;
  }

  bool has_run() const { return !found_.empty(); }

  int most_repetitions() const {
    int most = 0;
    for (const auto& [key, found] : found_) most = std::max(most, found.repetitions);
    return most;
  }

  BenchmarkInfo benchmark() const {
    BenchmarkInfo info{
        .name = planned_.name,
        .summary = "a kernel in a Google Benchmark program",
        .metric = metric::kTime,
        .axes = {{axis_name::kPlacement, AxisRole::rival}},
        .sections = {{.also = {metric::kBandwidth, metric::kLocalFraction, metric::kSetup,
                               metric::kFirstPass, metric::kBreakEven}}}};
    for (const auto& [key, found] : found_) info.cases.push_back(case_info(key, found));
    return info;
  }

 private:
  // Interleaved repetitions come in any order, so this gives the cases theirs: numbers in the
  // arguments ascend, and the placements follow as they were planned.
  struct Key {
    std::size_t length;
    std::string arguments;
    std::size_t placement;
    auto operator<=>(const Key&) const = default;
  };
  struct Found {
    int repetitions = 0;
    std::optional<KernelLabel> label;
  };

  Found& found_case(const std::string& arguments, std::size_t placement) {
    return found_[{arguments.size(), arguments, placement}];
  }

  static std::string case_name(const CaseInfo& planned, const std::string& arguments) {
    const std::string placement = "placement=" + planned[axis_name::kPlacement];
    return arguments.empty() ? placement
                             : fmt::format("{}={}/{}", kArgumentsAxis, arguments, placement);
  }

  // A case that only failed has no label, and belongs with its rivals all the same.
  KernelLabel label_of(const Key& key, const Found& found) const {
    if (found.label) return *found.label;
    for (const auto& [other_key, other] : found_) {
      if (other_key.arguments == key.arguments && other.label) return *other.label;
    }
    return {};
  }

  CaseInfo case_info(const Key& key, const Found& found) const {
    const CaseInfo& planned = planned_.cases[key.placement];
    const KernelLabel label = label_of(key, found);
    CaseInfo info{.name = case_name(planned, key.arguments),
                  .axes = label.axes,
                  .fidelity = label.oversubscribed ? Fidelity::oversubscribed : Fidelity::exact,
                  .cache_resident = label.cache_resident,
                  .facts = planned.facts};
    if (!key.arguments.empty()) info.axes.emplace(info.axes.begin(), kArgumentsAxis, key.arguments);
    info.axes.emplace_back(axis_name::kPlacement, planned[axis_name::kPlacement]);
    for (const CaseInfo& rival : planned_.cases) {
      if (rival.name == planned.facts.serial_case)
        info.facts.serial_case = case_name(rival, key.arguments);
    }
    return info;
  }

  BenchmarkInfo planned_;
  std::map<Key, Found> found_;
};

Run header_of(const Json& file) {
  const bool is_benchmarks = file.contains("context") && file.contains("benchmarks");
  if (is_benchmarks && file.at("context").contains(kKernelContextKey))
    return parse_journal_header(file.at("context").at(kKernelContextKey).get<std::string>());
  if (is_benchmarks && file.at("context").contains("format_version"))
    throw InputError("it is one file of a run; name the folder that it is in");
  if (!is_benchmarks)
    throw InputError("it is not Google Benchmark's JSON; name a run folder, or {}", kRunAgain);
  throw InputError(
      "it has no placements to compare; register the kernel with NUMAGAUGE_BENCHMARK, and end "
      "the program with NUMAGAUGE_BENCHMARK_MAIN");
}

Run read_file(const Json& file) {
  Run run = header_of(file);
  run.complete = true;
  for (BenchmarkInfo& planned : std::exchange(run.benchmarks, {})) {
    // A kernel that is registered twice, with other arguments, has been read the first time.
    if (std::ranges::count(run.benchmarks, planned.name, &BenchmarkInfo::name) > 0) continue;
    KernelReader reader(std::move(planned));
    for (const Json& entry : file.at("benchmarks")) {
      if (entry.at("run_type") != "iteration") continue;
      if (const auto repetition = reader.read(entry)) run.repetitions.push_back(*repetition);
    }
    if (reader.has_run()) run.benchmarks.push_back(reader.benchmark());
    run.context.repetitions = std::max(run.context.repetitions, reader.most_repetitions());
  }
  if (run.benchmarks.empty()) {
    throw InputError(
        "it holds no repetition of a placed kernel; run the program without "
        "--benchmark_report_aggregates_only, and check --benchmark_filter");
  }
  return run;
}

}  // namespace
}  // namespace kernel_file

std::string kernel_case_name(std::string_view kernel, std::string placement) {
  std::ranges::replace(placement, '/', ',');
  return fmt::format("{}/placement:{}", kernel, placement);
}

std::string kernel_error(Status status, std::string_view reason) {
  return fmt::format("{}: {}", kStatusNames(status), reason);
}

KernelLabel KernelLabel::parse(std::string_view text) {
  KernelLabel label;
  for (const std::string& word : split(text, ' ')) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos) {
      label.axes.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    } else if (word == kernel_file::kCacheResident) {
      label.cache_resident = true;
    } else if (word == kFidelityNames(Fidelity::oversubscribed)) {
      label.oversubscribed = true;
    } else {
      label.warnings.insert(kWarningNames.parse(word));
    }
  }
  return label;
}

std::string KernelLabel::text() const {
  std::vector<std::string> words;
  for (const auto& [axis, value] : axes) words.push_back(fmt::format("{}={}", axis, value));
  if (cache_resident) words.emplace_back(kernel_file::kCacheResident);
  if (oversubscribed) words.push_back(kFidelityNames(Fidelity::oversubscribed));
  for (const Warning warning : warnings) words.push_back(kWarningNames(warning));
  return join(words, " ");
}

bool holds_kernel_results(const std::string& path) {
  if (std::filesystem::path(path).extension() != ".json") return false;
  return read_setting(path).value_or("").find(kKernelContextKey) != std::string::npos;
}

Run parse_kernel_results(std::string_view text) {
  try {
    return kernel_file::read_file(parse_json(kernel_file::without_bare_words(text)));
  } catch (const Json::parse_error&) {
    throw InputError("it is not whole JSON; name a run folder, or {}", kernel_file::kRunAgain);
  } catch (const Json::exception& error) {
    throw InputError("it is damaged ({}); {}", error.what(), kernel_file::kRunAgain);
  }
}

Run load_kernel_results(const std::string& path) {
  const std::string text = read_text_input(path);
  try {
    Run run = parse_kernel_results(text);
    run.folder = path;
    return run;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace numagauge
