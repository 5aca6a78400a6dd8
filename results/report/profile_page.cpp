#include "results/report/profile_page.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "results/report/blocks.hpp"

namespace numagauge {
namespace {

// Each map takes a fifth of a second to draw. The table lists all allocations.
constexpr std::size_t kMostAllocationMaps = 24;

std::string title_of_allocation(const Json& allocation) {
  const std::string site = allocation.at("site");
  const Json& name = allocation.at("name");
  return name.is_null() ? site : fmt::format("{} ({})", site, name.get<std::string>());
}

Table allocations_table(const Json& profile) {
  Table table{
      .header = {"allocation", "pattern", "advice", "size",
                 profile.at("predicted") == true ? "local, predicted" : "local", "uses seen"},
      .labels = 3};
  for (const Json& allocation : profile.at("allocations")) {
    const Json& local = allocation.at("local_fraction");
    table.rows.push_back({title_of_allocation(allocation), allocation.at("pattern"),
                          allocation.at("advice").at("action"), format_size(allocation.at("bytes")),
                          local.is_null() ? "" : fmt::format("{:.0f}%", 100 * local.get<double>()),
                          dump(allocation.at("samples").at("uses"))});
  }
  return table;
}

void add_allocation(Blocks& blocks, const Json& allocation, bool is_predicted) {
  const auto words = [&](const char* key) {
    return allocation.at("text").at(key).get<std::string>();
  };
  blocks.heading(allocation.at("site"));
  blocks.paragraph(fmt::format("{}: {}.", words("headline"), words("story")));
  blocks.paragraph(allocation.at("advice").at("text"));
  Json map = allocation.at("map");
  map["type"] = "touches";
  map["predicted"] = is_predicted;
  blocks.chart(map, allocation.at("site"));
  std::vector<std::string> callers;
  for (const Json& place : allocation.at("stack")) callers.push_back(place.at("site"));
  blocks.small_print(
      fmt::format("It rests on {}.{}", words("samples"),
                  callers.size() < 2 ? "" : " Allocated at " + join(callers, ", from ") + "."));
}

}  // namespace

std::string profile_page(const Json& profile) {
  Blocks blocks;
  blocks.paragraph(profile.at("basis"));
  blocks.warnings(profile.at("notes"));
  blocks.table(allocations_table(profile));
  std::size_t maps = 0;
  for (const Json& allocation : profile.at("allocations")) {
    if (allocation.at("map").at("uses").empty() || maps == kMostAllocationMaps) continue;
    add_allocation(blocks, allocation, profile.at("predicted"));
    ++maps;
  }
  return blocks.page(
      "numagauge: profile of " + profile.at("command").get<std::string>(), profile.at("outcome"),
      "The costliest allocation comes first. A use is one thread's visit to a sampled page.");
}

std::string page_of_profile_file(const std::string& path) {
  try {
    return profile_page(parse_json(read_text_input(path)));
  } catch (const Json::exception&) {
    throw InputError("{} is damaged, or is no profile; run 'numagauge profile' again", path);
  }
}

}  // namespace numagauge
