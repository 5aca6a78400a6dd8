#include "results/report/benchmark_blocks.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/report/drawing.hpp"
#include "results/report/plot_data.hpp"
#include "results/report/plot_words.hpp"
#include "results/report/published.hpp"
#include "results/report/remarks.hpp"
#include "results/report/tables.hpp"

namespace numagauge {
namespace {

// Raising these makes the page of a large machine slow to open. summary.csv has all figures.
constexpr std::size_t kLongestTable = 300;
constexpr std::size_t kMostCasesOfFamilyChart = 64;
// A longer table of further figures is folded.
constexpr std::size_t kLongestOpenTable = 12;

// These ratios are the point of their probes, so each gets a chart beside the main metric's.
constexpr std::array kChartedRatios{metric::kSlowdown, metric::kNumaFactor};
constexpr std::array kChartedRatiosOfCurves{metric::kMissesInFlight};

// On one node such a ratio is 1 throughout, which is not worth a chart.
bool is_worth_a_chart(const MetricName& ratio, const Section& section, const Cases& cases) {
  const auto is_not_one = [&](const CaseSummary* result) {
    return result->median(ratio).value_or(1) != 1;
  };
  return is_among(ratio, section.also) && std::ranges::any_of(cases, is_not_one);
}

// A title such as local_fraction cannot be broken into lines.
Table in_words(Table table) {
  for (std::string& title : table.header) std::ranges::replace(title, '_', ' ');
  return table;
}

class SectionBlocks {
 public:
  SectionBlocks(Blocks& blocks, const Context& context, const BenchmarkSummary& benchmark,
                const Section& section)
      : blocks_(blocks),
        context_(context),
        benchmark_(benchmark),
        section_(section),
        cases_(benchmark.in_section(section)),
        metric_(benchmark.metric_of(section)),
        name_(join_present({benchmark.info.name, section.title}, " ")) {
    if (section.reading == Reading::none) contests_ = contests(benchmark, section);
  }

  void add_all() {
    if (!any_measured(cases_)) return;
    blocks_.heading(section_.title, 3);
    blocks_.small_print(common_ground(cases_, context_));
    if (is_sample_of_pairs()) {
      add_distance_classes();
    } else {
      add_charts();
    }
    blocks_.list(readings_);
    add_paper_tables();
    add_tables();
    add_family_charts();
    blocks_.warnings(explain_warnings(cases_));
    add_counters();
  }

 private:
  // Its series would be the ids of CPUs that were drawn by lot, which tell a reader nothing.
  bool is_sample_of_pairs() const {
    return benchmark_.info.role(section_.series) == AxisRole::row &&
           cases_.front()->facts.distance.has_value();
  }

  void add_distance_classes() {
    std::vector<Json> plots;
    const std::vector<std::string> size_axis{axis_name::kSize};
    const std::vector<Cases> by_size = group_by(cases_, size_axis);
    for (const Cases& pairs : by_size) {
      const std::string title = by_size.size() > 1 ? describe_axes(*pairs.front(), size_axis) : "";
      plots.push_back(classes_json(distance_classes(pairs), title));
    }
    all_are_drawn_ = std::ranges::none_of(plots, &Json::is_null);
    add_plots(plots,
              "Each bar is the median latency among the sampled pairs of cores of one class of "
              "distance, and its whisker runs from the fastest pair to the slowest. A number after "
              "a class is the firmware's distance between the nodes.");
  }

  void add_charts() {
    Drawing drawing = worth_drawing(charts(benchmark_, section_), metric_);
    for (Chart& chart : drawing.charts) complete_triangle(chart, context_.mapping);
    if (!drawing.charts.empty()) add_like_charts(drawing.charts, section_);
    // The section's own readings are for its own axes, which this chart does not have.
    if (drawing.alone.size() > 1) add_like_charts({bar_for_each(drawing.alone)}, Section{});
    all_are_drawn_ = drawing.alone.size() != 1;
  }

  void add_like_charts(const std::vector<Chart>& drawn, const Section& section) {
    std::vector<Json> plots;
    for (const Chart& chart : drawn) {
      const Findings findings = read_chart(chart, section.reading, metric_);
      readings_.insert(readings_.end(), findings.sentences.begin(), findings.sentences.end());
      plots.push_back(chart_json(chart, section, metric_, findings.marks));
    }
    const std::vector<MetricName> ratios = ratios_to_draw(drawn.front());
    for (const MetricName& ratio : ratios) {
      for (const Chart& chart : drawn) {
        if (chart.unit(ratio)) plots.push_back(chart_json(chart, section, ratio));
      }
    }
    add_plots(plots, describe_plots(drawn, section, metric_, ratios));
  }

  std::vector<MetricName> ratios_to_draw(const Chart& chart) const {
    std::span<const Metric> candidates = kChartedRatios;
    if (chart.kind == ChartKind::curve) candidates = kChartedRatiosOfCurves;
    std::vector<MetricName> ratios;
    for (const Metric& ratio : candidates) {
      if (is_worth_a_chart(ratio, section_, cases_)) ratios.emplace_back(ratio);
    }
    return ratios;
  }

  void add_plots(const std::vector<Json>& plots, const std::string& sentence) {
    if (std::ranges::all_of(plots, &Json::is_null)) return;
    blocks_.paragraph(sentence);
    for (const Json& plot : plots) blocks_.chart(plot, name_);
  }

  void add_family_charts() {
    if (is_among(MetricName(metric::kItemsCluster), section_.also)) {
      std::vector<Json> plots;
      for (const Contest& contest : contests_)
        plots.push_back(family_json(contest.ranking.cases(), metric::kItemsCluster, contest.title));
      add_plots(plots,
                "The next plots show how many items of work each cluster ran in one pass; the "
                "more alike the clusters, the better the work was spread.");
    }
    if (contests_.empty() && cases_.size() <= kMostCasesOfFamilyChart) {
      add_plots({family_json(cases_, metric::kLibraryShareActor, "")},
                "The next plot shows the share of its time that each actor spent in the "
                "communication library.");
    }
  }

  void add_paper_tables() {
    if (section_.pivot.empty()) return;
    for (const Chart& chart : charts(benchmark_, section_)) {
      blocks_.heading(join_present({section_.pivot, chart.facet}), 4);
      blocks_.table(paper_table(benchmark_, section_, chart));
    }
  }

  // A ranking with all further figures beside it would be wider than the page.
  void add_rankings() {
    for (const Contest& contest : contests_) {
      if (contests_.size() > 1 || !section_.pivot.empty()) blocks_.heading(contest.title, 4);
      blocks_.table(in_words(contest_table(contest.ranking, Section{}, RivalOrder::ranked)));
    }
    const Table further = in_words(further_table(cases_, section_));
    const bool is_long = further.rows.size() > kLongestOpenTable;
    if (!further.rows.empty() && !is_long) blocks_.heading("Further figures", 4);
    blocks_.table(further, is_long ? "Further figures" : "",
                  explain_metrics(section_.also, cases_));
  }

  void add_tables() {
    if (!contests_.empty()) {
      add_rankings();
    } else if (cases_.size() <= kLongestTable) {
      blocks_.table(in_words(case_table(cases_, section_, metric_)),
                    all_are_drawn_ ? "The figures" : "", explain_metrics(section_.also, cases_));
    } else {
      blocks_.small_print(fmt::format(
          "The run's summary.csv has the figures and intervals of all {} cases.", cases_.size()));
    }
  }

  void add_counters() {
    blocks_.table(in_words(counter_table(cases_, context_.counters)),
                  contests_.empty() ? "The hardware counters" : "",
                  counter_legend(context_.counters));
  }

  Blocks& blocks_;
  const Context& context_;
  const BenchmarkSummary& benchmark_;
  const Section& section_;
  Cases cases_;
  MetricName metric_;
  std::string name_;
  std::vector<Contest> contests_;
  std::vector<std::string> readings_;  // listed under all of the charts, which stand side by side
  bool all_are_drawn_ = true;          // otherwise the table of figures stands open
};

}  // namespace

void add_benchmarks(Blocks& blocks, const Summary& summary) {
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    if (!any_measured(benchmark.all_cases())) continue;
    blocks.heading(benchmark.info.name);
    blocks.paragraph(as_sentence(benchmark.info.summary));
    for (const Section& section : benchmark.info.sections)
      SectionBlocks(blocks, summary.context, benchmark, section).add_all();
    blocks.list(benchmark.info.notes);
  }
}

}  // namespace numagauge
