#include "results/report/blocks.hpp"

#include "results/records/record_json.hpp"

namespace numagauge {

void Blocks::heading(const std::string& words, int level) {
  if (!words.empty()) blocks_.push_back({{"type", "heading"}, {"text", words}, {"level", level}});
}

void Blocks::paragraph(const std::string& words) {
  if (!words.empty()) blocks_.push_back({{"type", "text"}, {"text", words}});
}

void Blocks::small_print(const std::string& words) {
  if (!words.empty()) blocks_.push_back({{"type", "text"}, {"text", words}, {"minor", true}});
}

void Blocks::list(const std::vector<std::string>& items) {
  if (!items.empty()) blocks_.push_back({{"type", "list"}, {"lines", items}});
}

void Blocks::warnings(const std::vector<std::string>& lines) {
  if (!lines.empty()) blocks_.push_back({{"type", "warnings"}, {"lines", lines}});
}

void Blocks::table(const Table& table, const std::string& fold) {
  if (table.rows.empty()) return;
  blocks_.push_back({{"type", "table"},
                     {"header", table.header},
                     {"rows", table.rows},
                     {"labels", table.labels},
                     {"fold", fold}});
}

void Blocks::verdict(const Verdicts& verdicts) {
  Json each = Json::array();
  for (const Verdict& verdict : verdicts.each)
    each.push_back({{"subject", verdict.subject}, {"text", verdict.text}});
  Json how = Json::array();
  for (const HowTo& advice : verdicts.how)
    how.push_back({{"text", advice.text}, {"script", advice.script}});
  blocks_.push_back(
      {{"type", "verdict"}, {"preamble", verdicts.preamble}, {"each", each}, {"how", how}});
}

void Blocks::chart(Json chart, const std::string& name) {
  if (chart.is_null()) return;
  chart["name"] = name;
  blocks_.push_back(std::move(chart));
}

void Blocks::mapping(const MappingRecord& mapping) {
  Json block = mapping_record_json(mapping);
  block["type"] = "mapping";
  block["name"] = "mapping";
  blocks_.push_back(std::move(block));
}

std::string Blocks::page(const std::string& title, const std::string& subtitle) const {
  return dump({{"title", title}, {"subtitle", subtitle}, {"blocks", blocks_}});
}

}  // namespace numagauge
