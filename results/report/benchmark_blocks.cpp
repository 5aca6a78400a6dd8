#include "results/report/benchmark_blocks.hpp"

#include <algorithm>
#include <array>

#include "results/analysis/grouping.hpp"
#include "results/report/plot_data.hpp"
#include "results/report/remarks.hpp"
#include "results/report/tables.hpp"

namespace numagauge {
namespace {

// Raising these makes the page of a large machine slow to open. summary.csv has all figures.
constexpr std::size_t kLongestTable = 300;
constexpr std::size_t kMostCasesOfFamilyChart = 64;

// These ratios are the point of their probes, so each gets a chart beside the main metric's.
constexpr std::array kChartedRatios{metric::kSlowdown, metric::kNumaFactor};

// On one node such a ratio is 1 throughout, which is not worth a chart.
bool is_worth_a_chart(const MetricName& ratio, const Section& section, const Cases& cases) {
  const auto is_not_one = [&](const CaseSummary* result) {
    return result->median(ratio).value_or(1) != 1;
  };
  return is_among(ratio, section.also) && std::ranges::any_of(cases, is_not_one);
}

class SectionBlocks {
 public:
  SectionBlocks(Blocks& blocks, const BenchmarkSummary& benchmark, const Section& section)
      : blocks_(blocks),
        benchmark_(benchmark),
        section_(section),
        cases_(benchmark.in_section(section)),
        metric_(benchmark.metric_of(section)),
        name_(benchmark.info.name + " " + section.title) {
    if (section.reading == Reading::none) contests_ = contests(benchmark, section);
  }

  void add_all(const CounterRecord& counters) {
    if (!any_measured(cases_)) return;
    blocks_.heading(section_.title, 3);
    blocks_.small_print(common_ground(cases_));
    for (const Chart& chart : charts(benchmark_, section_)) add_chart(chart);
    add_family_charts();
    blocks_.list(readings_);
    add_tables();
    blocks_.warnings(explain_warnings(cases_));
    add_counters(counters);
  }

 private:
  void add_chart(const Chart& chart) {
    if (!chart.unit(metric_)) return;
    const Findings findings = read_chart(chart, section_.reading, metric_);
    readings_.insert(readings_.end(), findings.sentences.begin(), findings.sentences.end());
    blocks_.chart(chart_json(chart, section_, metric_, findings.marks), name_);
    if (chart.kind == ChartKind::curve) return;
    for (const Metric& ratio : kChartedRatios) {
      if (chart.unit(ratio) && is_worth_a_chart(ratio, section_, cases_))
        blocks_.chart(chart_json(chart, section_, ratio), name_);
    }
  }

  void add_family_charts() {
    if (is_among(MetricName(metric::kItemsCluster), section_.also)) {
      for (const Contest& contest : contests_) {
        const Cases& rivals = contest.ranking.cases();
        blocks_.chart(family_json(rivals, metric::kItemsCluster, contest.title), name_);
      }
    }
    if (contests_.empty() && cases_.size() <= kMostCasesOfFamilyChart) {
      const std::string title = "share of the time in the library";
      blocks_.chart(family_json(cases_, metric::kLibraryShareActor, title), name_);
    }
  }

  void add_tables() {
    for (const Contest& contest : contests_) {
      if (contests_.size() > 1) blocks_.heading(contest.title, 4);
      blocks_.table(contest_table(contest.ranking, section_, RivalOrder::ranked));
    }
    if (contests_.empty() && cases_.size() <= kLongestTable)
      blocks_.table(case_table(cases_, section_, metric_), "The figures");
  }

  void add_counters(const CounterRecord& counters) {
    const Table table = counter_table(cases_, counters);
    if (table.rows.empty()) return;
    blocks_.table(table, contests_.empty() ? "The hardware counters" : "");
    blocks_.small_print(counter_legend(counters));
  }

  Blocks& blocks_;
  const BenchmarkSummary& benchmark_;
  const Section& section_;
  Cases cases_;
  MetricName metric_;
  std::string name_;
  std::vector<Contest> contests_;
  std::vector<std::string> readings_;  // listed under all of the charts, which stand side by side
};

std::string as_sentence(const std::string& phrase) {
  std::string sentence = phrase + '.';
  sentence.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence.front())));
  return sentence;
}

}  // namespace

void add_benchmarks(Blocks& blocks, const Summary& summary) {
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    if (!any_measured(benchmark.all_cases())) continue;
    blocks.heading(benchmark.info.name);
    blocks.paragraph(as_sentence(benchmark.info.summary));
    for (const Section& section : benchmark.info.sections)
      SectionBlocks(blocks, benchmark, section).add_all(summary.context.counters);
    blocks.list(benchmark.info.notes);
  }
}

}  // namespace numagauge
