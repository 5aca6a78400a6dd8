#include "results/report/page.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/analysis/readings.hpp"
#include "results/records/codec.hpp"
#include "results/report/plot_data.hpp"
#include "results/report/published.hpp"
#include "results/report/tables.hpp"

namespace numagauge {
namespace {

class Page {
 public:
  std::string text(const std::string& title, const std::string& subtitle) const {
    return dump({{"title", title}, {"subtitle", subtitle}, {"blocks", blocks_}});
  }

  void heading(const std::string& words, int level = 2) {
    blocks_.push_back({{"type", "heading"}, {"text", words}, {"level", level}});
  }
  void paragraph(const std::string& words) {
    if (!words.empty()) blocks_.push_back({{"type", "text"}, {"text", words}});
  }
  void list(const std::vector<std::string>& items) {
    if (!items.empty()) blocks_.push_back({{"type", "list"}, {"lines", items}});
  }
  // With a `fold`, it is closed under those words.
  void table(const Table& table, const std::string& fold = "") {
    if (!table.rows.empty())
      blocks_.push_back({{"type", "table"},
                         {"header", table.header},
                         {"rows", table.rows},
                         {"labels", table.labels},
                         {"fold", fold}});
  }
  void verdict(const Verdicts& verdicts) {
    Json each = Json::array();
    for (const Verdict& one : verdicts.each)
      each.push_back({{"subject", one.subject}, {"text", one.text}});
    blocks_.push_back({{"type", "verdict"},
                       {"preamble", verdicts.preamble},
                       {"each", each},
                       {"how", verdicts.how}});
  }
  void chart(Json chart, const std::string& name) {
    if (chart.is_null()) return;
    chart["name"] = name;
    blocks_.push_back(std::move(chart));
  }
  void mapping(const MappingRecord& mapping) {
    Json block = Json::parse(mapping_text(mapping));
    block["type"] = block["name"] = "mapping";
    blocks_.push_back(std::move(block));
  }

  void benchmarks(const Summary& summary) {
    for (const BenchmarkSummary& benchmark : summary.benchmarks) {
      if (std::none_of(benchmark.cases.begin(), benchmark.cases.end(),
                       [](const CaseSummary& one) { return one.status == Status::ok; }))
        continue;
      heading(benchmark.info.name);
      std::string about = benchmark.info.summary + '.';
      about.front() = static_cast<char>(std::toupper(about.front()));
      paragraph(about);
      for (const Section& one : benchmark.info.sections)
        section(benchmark, one, summary.context.counters);
      list(benchmark.info.notes);
    }
  }

 private:
  void section(const BenchmarkSummary& benchmark, const Section& section,
               const CounterRecord& counters) {
    constexpr std::size_t kLongestTable = 300;
    const Cases cases = benchmark.in_section(section);
    if (!any_measured(cases)) return;
    const std::string& metric = benchmark.metric_of(section);
    const std::string name = benchmark.info.name + " " + section.title;
    if (!section.title.empty()) heading(section.title, 3);
    blocks_.push_back({{"type", "text"}, {"text", common_ground(cases)}, {"minor", true}});
    std::vector<std::string> sentences;
    for (const Chart& one : charts(benchmark, section)) {
      if (!one.unit(metric)) continue;
      Json drawn = chart_json(one, section, metric);
      const Findings findings = read_chart(one, section.reading, metric);
      for (const Mark& mark : findings.marks)
        drawn["marks"].push_back({{"series", mark.series}, {"x", mark.x}, {"label", mark.label}});
      sentences.insert(sentences.end(), findings.sentences.begin(), findings.sentences.end());
      chart(drawn, name);
      for (const char* second : {"slowdown", "numa_factor"}) {
        const bool listed = std::count(section.also.begin(), section.also.end(), second) > 0;
        const bool telling = std::any_of(cases.begin(), cases.end(), [&](const CaseSummary* each) {
          return each->median(second).value_or(1) != 1;
        });
        if (listed && telling && one.unit(second) && one.kind != ChartKind::curve)
          chart(chart_json(one, section, second), name);
      }
    }
    const std::vector<Contest> rivalries =
        section.reading == Reading::none ? contests(benchmark, section) : std::vector<Contest>{};
    for (const Contest& contest : rivalries) {
      if (std::count(section.also.begin(), section.also.end(), "items_cluster") > 0)
        chart(family_json(contest.ranking.cases(), "items_cluster", "cluster", contest.title),
              name);
    }
    if (rivalries.empty() && cases.size() <= 64)
      chart(family_json(cases, "library_share_actor", "actor", "share of the time in the library"),
            name);
    list(sentences);
    for (const Contest& contest : rivalries) {
      if (rivalries.size() > 1) heading(contest.title, 4);
      table(contest_table(contest.ranking, section, true));
    }
    if (rivalries.empty() && cases.size() <= kLongestTable)
      table(case_table(cases, section, metric), "The figures");
    const Table counts = counter_table(cases, varying_axes(cases), counters);
    table(counts, rivalries.empty() ? "The hardware counters" : "");
    if (!counts.rows.empty())
      blocks_.push_back({{"type", "text"}, {"text", counter_legend(counters)}, {"minor", true}});
  }

  Json blocks_ = Json::array();
};

std::string describe_run(const Summary& summary) {
  const MappingRecord& mapping = summary.context.mapping;
  return fmt::format(
      "{}: {}, {}, {}. Layout {}, fidelity {}. {}, {} a case.", mapping.machine.model,
      count_of(mapping.machine.sockets, "socket"), count_of(mapping.machine.cores, "core"),
      count_of(mapping.machine.nodes, "memory node"), mapping.layout, mapping.fidelity,
      summary.context.date.substr(0, 10), count_of(summary.context.repetitions, "repetition"));
}

Table settings_of(const Context& context) {
  std::vector<std::string> words;
  for (const std::string& word : context.command)
    words.push_back(words.empty() ? "numagauge" : shell_word(word));
  Table table{{}, {{"command", join(words, " ")}, {"host", context.host_name}}, 2};
  for (const Strings* facts : {&context.settings, &context.build, &context.slurm}) {
    for (const auto& [name, value] : *facts) table.rows.push_back({name, value});
  }
  return table;
}

}  // namespace

std::string run_page(const Summary& summary) {
  Page page;
  Verdicts verdicts = judge(summary);
  if (verdicts.each.empty())
    verdicts.how = {
        "This run has no application, so it compares no placements; add blur or srg for that."};
  page.verdict(verdicts);
  page.heading("Mapping");
  page.mapping(summary.context.mapping);
  page.benchmarks(summary);
  if (const Table published = published_table(summary); !published.rows.empty()) {
    page.heading("Beside the thesis");
    page.paragraph(
        "The published ratios were measured on an FPGA prototype with uncached memory. They are "
        "there for comparison, and are no target for this machine.");
    page.table(published);
  }
  std::vector<std::string> missing;
  if (!summary.context.counters.missing.empty())
    missing.push_back("counters: " + summary.context.counters.missing);
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (std::string& line : explain_missing(benchmark)) missing.push_back(std::move(line));
  }
  page.heading("What was not measured, and why");
  missing.empty() ? page.paragraph("Every case was measured.") : page.list(missing);
  page.heading("Settings");
  page.table(settings_of(summary.context), "Command, firmware, kernel and build");
  return page.text("numagauge: " + summary.title(), describe_run(summary));
}

std::string changes_page(const Summary& before, const Summary& after) {
  const Changes changes = compare(before, after);
  Page page;
  page.verdict({changes.headline(), {}, changes.broken});
  page.heading("Settings that differ");
  changes.settings.empty() ? page.paragraph("None.") : page.table(changes.settings_table());
  page.heading("Figures");
  page.table(changes.figures_table());
  for (std::size_t side = 0; side < 2; ++side) {
    const Summary& summary = side == 0 ? before : after;
    page.heading(fmt::format("{}: {}", side == 0 ? "Before" : "After", changes.names[side]), 1);
    page.paragraph(describe_run(summary));
    if (const Verdicts verdicts = judge(summary); !verdicts.each.empty()) page.verdict(verdicts);
    page.mapping(summary.context.mapping);
    page.benchmarks(summary);
  }
  return page.text(fmt::format("numagauge: {} against {}", changes.names[1], changes.names[0]), "");
}

std::string fleet_page(const Fleet& fleet) {
  Page page;
  const std::vector<Finding> findings = fleet.findings();
  page.verdict({fleet.headline(findings), {}, {}});
  std::vector<std::string> lines;
  for (const Finding& finding : findings) lines.push_back(finding.text);
  page.list(lines);
  for (const HostGroup& group : fleet.groups()) {
    page.heading(fmt::format("{} ({})", group.title, count_of(group.hosts.size(), "run")));
    if (!fleet.verdicts(group).each.empty()) page.verdict(fleet.verdicts(group));
    Table spread{{"figure", "least", "median", "greatest"}, {}};
    for (std::uint32_t number = 0; number < fleet.figures().size(); ++number) {
      const auto& [figure, by_id] = fleet.figures()[number];
      std::vector<std::pair<double, std::string>> values;
      for (const std::size_t host : by_id ? std::vector<std::size_t>{} : group.hosts) {
        if (const Host::Value* value = fleet.hosts()[host].find(number))
          values.emplace_back(value->median, fleet.hosts()[host].name);
      }
      if (values.empty()) continue;
      std::sort(values.begin(), values.end());
      std::vector<double> medians;
      std::vector<std::string> names;
      for (const auto& [value, name] : values) {
        names.push_back(name);
        medians.push_back(value);
      }
      const std::string& unit = figure.metric.unit;
      spread.rows.push_back(
          {figure.label,
           fmt::format("{} ({})", format_measure(medians.front(), unit), names.front()),
           format_measure(median(medians), unit),
           fmt::format("{} ({})", format_measure(medians.back(), unit), names.back())});
      if (values.size() >= 3) page.chart(hosts_json(figure, names, medians), "fleet");
    }
    page.table(spread);
    Table members{{"host", "folder"}, {}, 2};
    for (const std::size_t host : group.hosts)
      members.rows.push_back({fleet.hosts()[host].name, fleet.hosts()[host].folder});
    page.table(members, "The runs");
  }
  return page.text("numagauge: " + count_of(fleet.hosts().size(), "run"), "");
}

}  // namespace numagauge
