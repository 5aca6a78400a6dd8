#include "results/records/codec.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/records/record_json.hpp"
#include "results/records/released.hpp"

namespace numagauge {
namespace {

constexpr double kNanosecondsPerSecond = 1e9;

// Parses the text and hands it to `reader`. The library's exceptions become DamagedRun.
template <typename Reader>
auto read_json(std::string_view text, const Reader& reader) {
  try {
    return reader(parse_json(text));
  } catch (const Json::parse_error& error) {
    throw DamagedRun("not valid JSON at byte {}", error.byte);
  } catch (const Json::exception& error) {
    // The message starts with an id, as in "[json.exception.type_error.302] ".
    constexpr std::string_view kEndOfId = "] ";
    const std::string_view message = error.what();
    throw DamagedRun("{}", message.substr(message.find(kEndOfId) + kEndOfId.size()));
  }
}

// Google Benchmark's format has a bare number for each metric. What the numbers mean is kept once,
// in the context, by benchmark and metric.
struct MetricLegend {
  std::map<std::string, Strings> units;
  std::map<std::string, Strings> directions;

  void add(const std::string& benchmark, const Measure& measure) {
    units[benchmark][measure.name] = measure.unit;
    directions[benchmark][measure.name] = kBetterNames(measure.better);
  }

  // Nothing for a key that is no metric.
  std::optional<Measure> read(const std::string& benchmark, const std::string& key,
                              const Json& value) const {
    const std::string* unit = find(units, benchmark, key);
    if (unit == nullptr) return std::nullopt;
    const std::string* direction = find(directions, benchmark, key);
    const Better better =
        direction == nullptr ? direction_of_released(key, *unit) : kBetterNames.parse(*direction);
    return Measure{key, value.get<double>(), *unit, better};
  }

  static const std::string* find(const std::map<std::string, Strings>& table,
                                 const std::string& benchmark, const std::string& metric) {
    const auto of_benchmark = table.find(benchmark);
    if (of_benchmark == table.end()) return nullptr;
    const auto of_metric = of_benchmark->second.find(metric);
    return of_metric == of_benchmark->second.end() ? nullptr : &of_metric->second;
  }
};

// Under names of their own, heats and counted repetitions stay out of other tools' comparisons.
constexpr std::string_view kCountedEnding = "/counted";
constexpr std::string_view kHeatEnding = "/heat";

std::string entry_name(const Repetition& repetition, std::string_view ending) {
  return fmt::format("{}/{}{}", repetition.benchmark, repetition.name, ending);
}

std::string_view ending_of(const Repetition& repetition) {
  if (repetition.counted) return kCountedEnding;
  return repetition.heat ? kHeatEnding : "";
}

Json results_entry(const Repetition& repetition, int repetitions) {
  const std::string name = entry_name(repetition, ending_of(repetition));
  Json entry{{"name", name},
             {"run_name", name},
             {"run_type", "iteration"},
             {"repetitions", repetitions},
             {"repetition_index", repetition.round},
             {"threads", 1},
             {"iterations", repetition.iterations},
             {"benchmark", repetition.benchmark},
             {"case", repetition.name},
             {"status", kStatusNames(repetition.status)},
             {"stint", repetition.stint},
             {"warnings", warnings_json(repetition.warnings)}};
  if (repetition.status != Status::ok) {
    entry["error_occurred"] = true;
    entry["error_message"] = repetition.reason;
    return entry;
  }
  entry["real_time"] = repetition.real_seconds * kNanosecondsPerSecond;
  entry["cpu_time"] = repetition.cpu_seconds * kNanosecondsPerSecond;
  entry["time_unit"] = "ns";
  for (const Measure& measure : repetition.metrics) entry[measure.name] = measure.value;
  return entry;
}

Repetition read_results_entry(const Json& entry, const MetricLegend& legend) {
  Repetition repetition{entry.at("benchmark"), entry.at("case"), entry.at("repetition_index")};
  repetition.counted = entry.at("name") == entry_name(repetition, kCountedEnding);
  repetition.heat = entry.at("name") == entry_name(repetition, kHeatEnding);
  repetition.status = kStatusNames.parse(entry.at("status").get<std::string>());
  repetition.reason = entry.value("error_message", "");
  repetition.real_seconds = entry.value("real_time", 0.0) / kNanosecondsPerSecond;
  repetition.cpu_seconds = entry.value("cpu_time", 0.0) / kNanosecondsPerSecond;
  repetition.iterations = entry.value("iterations", std::int64_t{1});
  repetition.stint = entry.value("stint", 0);
  repetition.warnings = warnings_from(entry.value("warnings", Json::array()));
  for (const auto& [key, value] : entry.get_ref<const Json::object_t&>()) {
    if (const auto measure = legend.read(repetition.benchmark, key, value))
      repetition.metrics.push_back(*measure);
  }
  return repetition;
}

Run read_results(const Json& file) {
  const Json& context = file.at("context");
  Run run = header_from(context);
  run.complete = context.at("complete");
  MetricLegend legend;
  context.at("units").get_to(legend.units);
  if (context.contains("better")) context.at("better").get_to(legend.directions);
  for (const Json& entry : file.at("benchmarks"))
    run.repetitions.push_back(read_results_entry(entry, legend));
  return run;
}

}  // namespace

std::string journal_header(const Run& run) { return dump(header_json(run)) + '\n'; }
Run parse_journal_header(std::string_view line) { return read_json(line, header_from); }

std::string journal_line(const Repetition& repetition) {
  return dump(repetition_json(repetition)) + '\n';
}
Repetition parse_journal_line(std::string_view line) { return read_json(line, repetition_from); }

std::string as_stored(const std::string& text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? text : Json::parse(dump(text)).get<std::string>();
}

MappingRecord parse_mapping(std::string_view text) { return read_json(text, mapping_record_from); }

// Each repetition gets one line, which keeps the file small and easy to search.
std::string results_json(const Run& run) {
  MetricLegend legend;
  std::vector<std::string> lines;
  for (const Repetition& repetition : run.repetitions) {
    for (const Measure& measure : repetition.metrics) legend.add(repetition.benchmark, measure);
    lines.push_back(dump(results_entry(repetition, run.context.repetitions)));
  }
  Json context = header_json(run);
  context["executable"] = "numagauge";
  context["num_cpus"] = run.context.mapping.machine.cpus;
  context["complete"] = run.complete;
  context["units"] = legend.units;
  context["better"] = legend.directions;
  return fmt::format("{{\n\"context\": {},\n\"benchmarks\": [\n{}\n]\n}}\n", dump(context, 1),
                     join(lines, ",\n"));
}

Run parse_results_json(std::string_view text) { return read_json(text, read_results); }

}  // namespace numagauge
