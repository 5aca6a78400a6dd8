#include "results/report/blocks.hpp"

#include "results/analysis/warnings.hpp"
#include "results/records/record_json.hpp"
#include "results/report/plot_data.hpp"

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

void Blocks::table(const Table& table, const std::string& fold, const std::string& legend) {
  if (table.rows.empty()) return;
  blocks_.push_back({{"type", "table"},
                     {"header", table.header},
                     {"rows", table.rows},
                     {"labels", table.labels},
                     {"fold", fold},
                     {"legend", legend}});
}

void Blocks::verdict(const Verdicts& verdicts, const std::string& title, int level) {
  Json each = Json::array();
  for (const Verdict& verdict : verdicts.each)
    each.push_back({{"subject", verdict.subject}, {"text", verdict.text}});
  Json how = Json::array();
  for (const HowTo& advice : verdicts.how)
    how.push_back({{"text", advice.text}, {"script", advice.script}});
  blocks_.push_back({{"type", "verdict"},
                     {"text", title},
                     {"level", level},
                     {"preamble", verdicts.preamble},
                     {"each", each},
                     {"how", how}});
}

void Blocks::machine(const Health& health) {
  Json figures = Json::array();
  for (const MachineFigure& figure : health.figures) {
    const std::optional<double> reach = interval_reach(figure.level);
    figures.push_back({{"label", figure.label},
                       {"value", figure.text()},
                       {"reach", reach ? Json(*reach) : Json()},
                       {"detail", figure.detail},
                       {"warnings", warning_words(figure.warnings)}});
  }
  Json findings = Json::array();
  for (const MachineFinding& finding : health.findings)
    findings.push_back({{"text", finding.text}, {"remedy", finding.remedy}});
  blocks_.push_back({{"type", "machine"},
                     {"text", "The machine"},
                     {"level", 2},
                     {"outcome", kHealthNames(health.outcome)},
                     {"headline", health.headline},
                     {"figures", figures},
                     {"findings", findings},
                     {"notes", health.notes}});
}

void Blocks::hosts(const std::vector<Acceptance>& outcomes) {
  Json rows = Json::array();
  for (const Acceptance& host : outcomes) {
    rows.push_back({{"outcome", kAcceptanceNames(host.outcome)},
                    {"name", host.host},
                    {"reasons", host.reasons},
                    {"doubts", host.doubts}});
  }
  blocks_.push_back({{"type", "hosts"}, {"rows", rows}});
}

void Blocks::chart(Json chart, const std::string& name) {
  if (chart.is_null()) return;
  chart["name"] = name;
  chart["side"] = side_;
  blocks_.push_back(std::move(chart));
}

void Blocks::mapping(const MappingRecord& mapping) {
  Json block = mapping_record_json(mapping);
  block["type"] = "mapping";
  block["name"] = "mapping";
  block["side"] = side_;
  blocks_.push_back(std::move(block));
}

std::string Blocks::page(const std::string& title, const std::string& subtitle,
                         const std::string& footer) const {
  return dump({{"title", title}, {"subtitle", subtitle}, {"footer", footer}, {"blocks", blocks_}});
}

}  // namespace numagauge
