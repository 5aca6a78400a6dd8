#include "results/records/record_json.hpp"

#include <algorithm>
#include <cstdint>

#include "base/json.hpp"
#include "results/records/codec.hpp"
#include "results/records/fields.hpp"
#include "results/records/released.hpp"

namespace numagauge::stored {
namespace {

struct IgnoreField {
  void operator()(const char* /*key*/, const auto& /*value*/) const {}
};
template <typename T>
concept Record = requires(T& value) { for_each_field(value, IgnoreField{}); };
template <typename T>
concept List = Record<typename T::value_type> || std::same_as<T, std::vector<MetricName>>;
template <typename T>
concept Enumeration = std::is_enum_v<T>;

const auto& names_of(AxisRole /*value*/) { return kAxisRoleNames; }
const auto& names_of(Better /*value*/) { return kBetterNames; }
const auto& names_of(Fidelity /*value*/) { return kFidelityNames; }
const auto& names_of(Reading /*value*/) { return kReadingNames; }
const auto& names_of(Status /*value*/) { return kStatusNames; }

// Records and lists hold each other, so their functions are declared first.
Json encode(const Record auto& record);
Json encode(const List auto& list);
Json encode(const CaseFacts& facts);
Json encode(const CaseInfo& info);
void decode(const Json& json, Record auto& record);
void decode(const Json& json, List auto& list);
void decode(const Json& json, CaseInfo& info);
void decode(const Json& json, Measure& measure);

// Numbers, text, and lists and maps of these are left to the library.
Json encode(const auto& plain) { return Json(plain); }
void decode(const Json& json, auto& plain) { json.get_to(plain); }

Json encode(const Enumeration auto& value) { return names_of(value)(value); }
void decode(const Json& json, Enumeration auto& value) {
  value = names_of(value).parse(json.get<std::string>());
}

Json encode(const MetricName& name) { return name.text(); }
void decode(const Json& json, MetricName& name) {
  name = MetricName::stored(json.get<std::string>());
}

Json encode(const Warnings& warnings) { return warnings_json(warnings); }
void decode(const Json& json, Warnings& warnings) { warnings = warnings_from(json); }

Json encode(const std::optional<Distance>& distance) {
  return distance ? Json(distance->text()) : Json();
}
void decode(const Json& json, std::optional<Distance>& distance) {
  if (!json.is_null()) distance = Distance::parse(json.get<std::string>());
}

Json encode(const Coordinates& axes) {
  Json object = Json::object();
  for (const auto& [axis, value] : axes) object[axis] = value;
  return object;
}
void decode(const Json& json, Coordinates& axes) {
  for (const auto& [axis, value] : json.get_ref<const Json::object_t&>())
    axes.emplace_back(axis, value.get<std::string>());
}

Json encode_fields(const Record auto& record) {
  Json object = Json::object();
  for_each_field(record, [&](const char* key, const auto& field) { object[key] = encode(field); });
  return object;
}
void decode_fields(const Json& json, Record auto& record) {
  if (!json.is_object()) throw DamagedRun("a record is not a JSON object");
  for_each_field(record, [&](const char* key, auto& field) {
    const auto found = json.find(key);
    if (found != json.end()) decode(*found, field);
  });
}

Json encode(const Record auto& record) { return encode_fields(record); }
void decode(const Json& json, Record auto& record) { decode_fields(json, record); }

Json encode(const List auto& list) {
  Json array = Json::array();
  for (const auto& element : list) array.push_back(encode(element));
  return array;
}
void decode(const Json& json, List auto& list) {
  for (const Json& element : json.get_ref<const Json::array_t&>()) {
    list.emplace_back();
    decode(element, list.back());
  }
}

// A matrix has thousands of cases with one fact each, so the defaults are left out.
Json encode(const CaseFacts& facts) {
  static const Json kDefaults = encode_fields(CaseFacts{});
  Json object = encode_fields(facts);
  for (const auto& [key, usual] : kDefaults.get_ref<const Json::object_t&>()) {
    if (object.at(key) == usual) object.erase(key);
  }
  return object;
}

Json encode(const CaseInfo& info) {
  Json object = encode_fields(info);
  object["tags"] = released_tags(info.facts);
  return object;
}
void decode(const Json& json, CaseInfo& info) {
  decode_fields(json, info);
  if (!json.contains("facts"))
    info.facts = facts_of_released(json.value("tags", Strings{}), info.axes);
}

void decode(const Json& json, Measure& measure) {
  decode_fields(json, measure);
  if (!json.contains("better")) measure.better = direction_of_released(measure.name, measure.unit);
}

// The report indexes banks by what the clusters say.
bool is_whole(const MappingRecord& mapping) {
  const auto fits_banks = [&](const ClusterRecord& cluster) {
    return cluster.bank >= 0 && cluster.bank < std::ssize(mapping.banks) &&
           cluster.distances.size() == mapping.banks.size();
  };
  return !mapping.clusters.empty() && std::ranges::all_of(mapping.clusters, fits_banks);
}

}  // namespace
}  // namespace numagauge::stored

namespace numagauge {

Json header_json(const Run& run) {
  Json header{{"format_version", kRunFormat}};
  header.update(stored::encode(run.context));
  // A path that is not UTF-8 must come back whole, for a --resume that repeats no option.
  for (const auto& [flag, value] : run.context.options) {
    if (as_stored(value) != value)
      header["option_bytes"][flag] = std::vector<std::uint8_t>(value.begin(), value.end());
  }
  header["plan"] = stored::encode(run.benchmarks);
  return header;
}

Run header_from(const Json& header) {
  if (!header.contains("format_version"))
    throw DamagedRun("it was not written by numagauge (no format_version)");
  const int version = header.at("format_version").get<int>();
  if (version > kRunFormat) {
    throw InputError(
        "its format version is {}, and this numagauge reads up to {}; use a newer numagauge",
        version, kRunFormat);
  }
  Run run;
  stored::decode(header, run.context);
  using BytesByFlag = std::map<std::string, std::vector<std::uint8_t>>;
  for (const auto& [flag, bytes] : header.value("option_bytes", BytesByFlag{}))
    run.context.options[flag].assign(bytes.begin(), bytes.end());
  stored::decode(header.at("plan"), run.benchmarks);
  if (!stored::is_whole(run.context.mapping)) throw DamagedRun("its mapping is incomplete");
  return run;
}

Json repetition_json(const Repetition& repetition) { return stored::encode(repetition); }

Repetition repetition_from(const Json& json) {
  Repetition repetition;
  stored::decode(json, repetition);
  return repetition;
}

Json mapping_record_json(const MappingRecord& mapping) { return stored::encode(mapping); }

MappingRecord mapping_record_from(const Json& json) {
  MappingRecord mapping;
  stored::decode(json, mapping);
  return mapping;
}

Json warnings_json(const Warnings& warnings) {
  Json words = Json::array();
  for (const Warning warning : warnings) words.push_back(kWarningNames(warning));
  return words;
}

Warnings warnings_from(const Json& words) {
  Warnings warnings;
  for (const std::string& word : words.get<std::vector<std::string>>())
    warnings.insert(kWarningNames.parse(word));
  return warnings;
}

}  // namespace numagauge
