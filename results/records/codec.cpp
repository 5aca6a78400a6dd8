#include "results/records/codec.hpp"

#include <cmath>
#include <set>

#include "base/json.hpp"

namespace numagauge {
namespace {

// Each record lists its fields once, for both directions. A missing field keeps its default, so
// that adding one needs no new format version.
template <typename Record, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): only a macro can spell a member's name.
#define FIELD(member) visit(#member, record.member)

void fields(Is<Ratio> auto& record, const auto& visit) {
  FIELD(name), FIELD(metric), FIELD(reference), FIELD(inverse), FIELD(factor);
}
void fields(Is<CaseInfo> auto& record, const auto& visit) {
  FIELD(name), FIELD(section), FIELD(axes), FIELD(fidelity), FIELD(cache_resident), FIELD(ratios),
      visit("tags", record.facts), FIELD(warnings);
}
void fields(Is<AxisInfo> auto& record, const auto& visit) { FIELD(name), FIELD(role); }
void fields(Is<Section> auto& record, const auto& visit) {
  FIELD(title), FIELD(metric), FIELD(also), FIELD(x), FIELD(series), FIELD(x_metric),
      FIELD(reading), FIELD(pivot), FIELD(labels);
}
void fields(Is<BenchmarkInfo> auto& record, const auto& visit) {
  FIELD(name), FIELD(summary), FIELD(metric), FIELD(axes), FIELD(sections), FIELD(notes),
      FIELD(cases), FIELD(inputs);
}
void fields(Is<Measure> auto& record, const auto& visit) { FIELD(name), FIELD(value), FIELD(unit); }
void fields(Is<Repetition> auto& record, const auto& visit) {
  FIELD(benchmark), visit("case", record.name), FIELD(round), FIELD(counted), FIELD(status),
      FIELD(reason);
  FIELD(metrics), FIELD(real_seconds), FIELD(cpu_seconds), FIELD(iterations);
  FIELD(warnings), FIELD(stint);
}
void fields(Is<BankRecord> auto& record, const auto& visit) {
  FIELD(id), FIELD(node), FIELD(kind), FIELD(bytes), FIELD(socket);
}
void fields(Is<ClusterRecord> auto& record, const auto& visit) {
  FIELD(id), FIELD(bank), FIELD(cpus), FIELD(steal_order), FIELD(siblings), FIELD(socket),
      FIELD(distances), FIELD(position);
}
void fields(Is<MachineRecord> auto& record, const auto& visit) {
  FIELD(model), FIELD(sockets), FIELD(cores), FIELD(all_cores), FIELD(cpus), FIELD(nodes),
      FIELD(all_nodes), FIELD(distances_known);
}
void fields(Is<MappingRecord> auto& record, const auto& visit) {
  FIELD(layout), FIELD(fidelity), FIELD(channels), FIELD(scratchpad_bytes), FIELD(machine),
      FIELD(banks), FIELD(clusters);
}
void fields(Is<CounterRecord> auto& record, const auto& visit) {
  FIELD(groups), FIELD(missing), FIELD(scopes), FIELD(unreliable);
}
void fields(Is<Context> auto& record, const auto& visit) {
  FIELD(date), FIELD(host_name), FIELD(label), FIELD(command), FIELD(options), FIELD(repetitions),
      FIELD(build);
  FIELD(settings), FIELD(slurm), FIELD(room), FIELD(mapping), FIELD(counters);
}
#undef FIELD

const auto& names_of(Status /*value*/) { return kStatusNames; }
const auto& names_of(AxisRole /*value*/) { return kAxisRoleNames; }
const auto& names_of(Warning /*value*/) { return kWarningNames; }
const auto& names_of(Reading /*value*/) { return kReadingNames; }

// Format 1 stores a case's facts as text, under these keys.
Strings tags_of(const CaseFacts& facts) {
  Strings tags{{"pages", facts.pages},
               {"schedule", facts.schedule},
               {"serial_case", facts.serial_case},
               {"fits", facts.fits_cache},
               {"command", facts.command},
               {"note", facts.note},
               {"part", facts.part_of_machine}};
  std::erase_if(tags, [](const auto& tag) { return tag.second.empty(); });
  if (!facts.pages.empty() || !facts.command.empty()) tags["effort"] = std::to_string(facts.effort);
  if (facts.rivals > 0) tags["rivals"] = std::to_string(facts.rivals);
  if (facts.distance) tags["path"] = facts.distance->text();
  if (!facts.judged) tags["verdict"] = "no";
  return tags;
}

CaseFacts facts_from(Strings tags) {
  CaseFacts facts;
  facts.pages = tags["pages"];
  facts.schedule = tags["schedule"];
  facts.effort = static_cast<int>(to_integer(tags["effort"]).value_or(0));
  facts.serial_case = tags["serial_case"];
  facts.rivals = static_cast<int>(to_integer(tags["rivals"]).value_or(0));
  if (tags.contains("path")) facts.distance = Distance::parse(tags["path"]);
  facts.fits_cache = tags["fits"];
  facts.command = tags["command"];
  facts.note = tags["note"];
  facts.part_of_machine = tags["part"];
  facts.judged = tags["verdict"] != "no";
  return facts;
}

struct IgnoreField {
  void operator()(const char* /*key*/, const auto& /*value*/) const {}
};
template <typename T>
concept HasFields = requires(T& value) { fields(value, IgnoreField{}); };
template <typename T>
concept RecordList = HasFields<typename T::value_type>;

template <typename T>
Json encode(const T& value) {
  if constexpr (HasFields<T>) {
    Json object = Json::object();
    fields(value, [&](const char* key, const auto& member) { object[key] = encode(member); });
    return object;
  } else if constexpr (RecordList<T> || std::is_same_v<T, Warnings>) {
    Json list = Json::array();
    for (const auto& element : value) list.push_back(encode(element));
    return list;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value)(value);
  } else if constexpr (std::is_same_v<T, CaseFacts>) {
    return Json(tags_of(value));
  } else if constexpr (std::is_same_v<T, Coordinates>) {
    Json object = Json::object();
    for (const auto& [axis, text] : value) object[axis] = text;
    return object;
  } else {
    return Json(value);
  }
}

template <typename T>
void decode(const Json& json, T& value) {
  if constexpr (HasFields<T>) {
    if (!json.is_object()) throw DamagedRun("a record is not a JSON object");
    fields(value, [&](const char* key, auto& member) {
      if (const auto found = json.find(key); found != json.end()) decode(*found, member);
    });
  } else if constexpr (RecordList<T>) {
    for (const Json& element : json.get_ref<const Json::array_t&>())
      decode(element, value.emplace_back());
  } else if constexpr (std::is_enum_v<T>) {
    value = names_of(value).parse(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, Warnings>) {
    for (const std::string& word : json.get<std::vector<std::string>>())
      value.insert(kWarningNames.parse(word));
  } else if constexpr (std::is_same_v<T, CaseFacts>) {
    value = facts_from(json.get<Strings>());
  } else if constexpr (std::is_same_v<T, Coordinates>) {
    for (const auto& [axis, text] : json.get_ref<const Json::object_t&>())
      value.emplace_back(axis, text.template get<std::string>());
  } else {
    json.get_to(value);
  }
}

template <typename Reader>
auto read_json(std::string_view text, const Reader& reader) {
  try {
    return reader(Json::parse(text));
  } catch (const Json::parse_error& error) {
    throw DamagedRun("not valid JSON at byte {}", error.byte);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw DamagedRun("{}", message.substr(message.find("] ") + 2));
  }
}

template <typename Record>
Record parse_record(std::string_view text) {
  return read_json(text, [](const Json& json) {
    Record record;
    decode(json, record);
    return record;
  });
}

Json context_json(const Run& run) {
  Json context{{"format_version", kRunFormat}};
  context.update(encode(run.context));
  context["plan"] = encode(run.benchmarks);
  return context;
}

Run read_context(const Json& context) {
  if (!context.contains("format_version"))
    throw DamagedRun("it was not written by numagauge (no format_version)");
  const int version = context.at("format_version").get<int>();
  if (version > kRunFormat) {
    throw InputError(
        "its format version is {}, and this numagauge reads up to {}; use a newer numagauge",
        version, kRunFormat);
  }
  Run run;
  decode(context, run.context);
  decode(context.at("plan"), run.benchmarks);
  const MappingRecord& mapping = run.context.mapping;
  bool whole = !mapping.clusters.empty();
  for (const ClusterRecord& cluster : mapping.clusters) {
    whole = whole && cluster.bank >= 0 && cluster.bank < std::ssize(mapping.banks) &&
            cluster.distances.size() == mapping.banks.size();
  }
  if (!whole) throw DamagedRun("its mapping is incomplete");
  return run;
}

// Under a name of their own, counted repetitions stay out of other tools' comparisons of times.
constexpr std::string_view kCountedSuffix = "/counted";

Json benchmark_json(const Repetition& repetition, int repetitions) {
  const std::string name = fmt::format("{}/{}{}", repetition.benchmark, repetition.name,
                                       repetition.counted ? kCountedSuffix : "");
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
             {"warnings", encode(repetition.warnings)}};
  if (repetition.status != Status::ok) {
    entry["error_occurred"] = true;
    entry["error_message"] = repetition.reason;
    return entry;
  }
  entry["real_time"] = repetition.real_seconds * 1e9;
  entry["cpu_time"] = repetition.cpu_seconds * 1e9;
  entry["time_unit"] = "ns";
  for (const Measure& measure : repetition.metrics) entry[measure.name] = measure.value;
  return entry;
}

Repetition read_benchmark(const Json& entry, const std::map<std::string, Strings>& units) {
  Repetition repetition{entry.at("benchmark"), entry.at("case"), entry.at("repetition_index")};
  repetition.counted = entry.at("name") == fmt::format("{}/{}{}", repetition.benchmark,
                                                       repetition.name, kCountedSuffix);
  decode(entry.at("status"), repetition.status);
  repetition.reason = entry.value("error_message", "");
  repetition.real_seconds = entry.value("real_time", 0.0) / 1e9;
  repetition.cpu_seconds = entry.value("cpu_time", 0.0) / 1e9;
  repetition.iterations = entry.value("iterations", std::int64_t{1});
  repetition.stint = entry.value("stint", 0);
  decode(entry.value("warnings", Json::array()), repetition.warnings);
  const auto known = units.find(repetition.benchmark);
  if (known == units.end()) return repetition;
  for (const auto& [key, value] : entry.get_ref<const Json::object_t&>()) {
    if (const auto unit = known->second.find(key); unit != known->second.end()) {
      repetition.metrics.push_back({key, value.get<double>(), unit->second});
    }
  }
  return repetition;
}

}  // namespace

std::string journal_header(const Run& run) { return dump(context_json(run)) + '\n'; }
std::string journal_line(const Repetition& repetition) { return dump(encode(repetition)) + '\n'; }
Run parse_journal_header(std::string_view line) { return read_json(line, read_context); }
Repetition parse_journal_line(std::string_view line) { return parse_record<Repetition>(line); }
std::string mapping_text(const MappingRecord& mapping) { return dump(encode(mapping)); }
MappingRecord parse_mapping(std::string_view text) { return parse_record<MappingRecord>(text); }

std::string results_json(const Run& run) {
  std::map<std::string, Strings> units;
  std::string entries;
  for (const Repetition& repetition : run.repetitions) {
    for (const Measure& measure : repetition.metrics)
      units[repetition.benchmark][measure.name] = measure.unit;
    entries += (entries.empty() ? "\n" : ",\n") +
               dump(benchmark_json(repetition, run.context.repetitions));
  }
  Json context = context_json(run);
  context["executable"] = "numagauge";
  context["num_cpus"] = run.context.mapping.machine.cpus;
  context["complete"] = run.complete;
  context["units"] = units;
  return fmt::format("{{\n\"context\": {},\n\"benchmarks\": [{}\n]\n}}\n", dump(context, 1),
                     entries);
}

Run parse_results_json(std::string_view text) {
  return read_json(text, [](const Json& file) {
    const Json& context = file.at("context");
    Run run = read_context(context);
    run.complete = context.at("complete");
    const auto units = context.at("units").get<std::map<std::string, Strings>>();
    for (const Json& entry : file.at("benchmarks"))
      run.repetitions.push_back(read_benchmark(entry, units));
    return run;
  });
}

}  // namespace numagauge
