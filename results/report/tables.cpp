#include "results/report/tables.hpp"

#include <algorithm>
#include <functional>

#include "results/analysis/field.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

constexpr const char* kNoFigure = "-";
// A family with more members is shown by its least and greatest share.
constexpr std::size_t kMostSharesShown = 8;
constexpr double kLeastPShown = 0.001;

// "25/25/50": each member's percentage of the family's sum.
std::string shares(const CaseSummary& result, const MetricName& family) {
  std::vector<double> values;
  double sum = 0;
  for (const MetricSummary* member : result.members(family)) {
    values.push_back(member->estimate.median);
    sum += member->estimate.median;
  }
  if (sum <= 0) return kNoFigure;
  const auto percent = [&](double value) { return fmt::format("{:.0f}", 100 * value / sum); };
  if (values.size() > kMostSharesShown)
    return percent(std::ranges::min(values)) + " to " + percent(std::ranges::max(values));
  std::vector<std::string> texts;
  for (const double value : values) texts.push_back(percent(value));
  return join(texts, "/");
}

// Builds a table column by column, with a row for each case.
class CaseColumns {
 public:
  using CellText = std::function<std::string(const CaseSummary&)>;

  CaseColumns(Cases cases, const std::vector<std::string>& label_axes) : cases_(std::move(cases)) {
    for (const std::string& axis : label_axes)
      add(axis, [&](const CaseSummary& result) { return result.find_axis(axis).value_or(""); });
    table_.labels = table_.header.size();
  }

  const Table& table() const { return table_; }
  bool has_only_labels() const { return table_.header.size() == table_.labels; }

  // A column with nothing to show is left out.
  void add(const std::string& title, const CellText& text_of) {
    std::vector<std::string> texts;
    for (const CaseSummary* result : cases_) texts.push_back(text_of(*result));
    const auto is_blank = [](const std::string& text) { return text.empty() || text == kNoFigure; };
    if (std::ranges::all_of(texts, is_blank)) return;
    table_.header.push_back(title);
    table_.rows.resize(cases_.size());
    for (std::size_t row = 0; row < cases_.size(); ++row) table_.rows[row].push_back(texts[row]);
  }

  void add_main_metric(const MetricName& metric) {
    add(metric.text(), [&](const CaseSummary& result) {
      return result.status == Status::ok ? cell(result, metric) : kStatusNames(result.status);
    });
    add("95% interval", [&](const CaseSummary& result) {
      const MetricSummary* figure = result.find(metric);
      return figure == nullptr ? "" : format_interval(figure->estimate, figure->unit);
    });
  }

  // A name is a metric or a family, so only one of its two columns has anything to show.
  void add_further_metrics(const std::vector<MetricName>& metrics) {
    for (const MetricName& metric : metrics) {
      add(metric.text(), [&](const CaseSummary& result) { return cell(result, metric); });
      const std::string family_title = join(split(metric.text(), '_'), " by ") + ", %";
      add(family_title, [&](const CaseSummary& result) { return shares(result, metric); });
    }
  }

  // What all of the cases share stands above the table instead.
  void add_notes() {
    const bool mixed_fidelity = differ_in(&CaseInfo::fidelity);
    const bool mixed_residence = differ_in(&CaseInfo::cache_resident);
    add("note", [&](const CaseSummary& result) {
      std::vector<std::string> notes{result.facts.note};
      if (mixed_fidelity && result.fidelity != Fidelity::exact)
        notes.push_back(kFidelityNames(result.fidelity));
      if (mixed_residence && result.cache_resident) notes.emplace_back("cache-resident");
      return join_present(notes);
    });
  }

 private:
  template <typename Field>
  bool differ_in(Field CaseInfo::* field) const {
    return std::ranges::any_of(cases_, [&](const CaseSummary* result) {
      return result->*field != cases_.front()->*field;
    });
  }

  Cases cases_;
  Table table_;
};

// A measured rival beside the baseline.
struct Gain {
  Difference difference;
  bool is_fair = true;
  std::size_t heats = 0;  // the runs of a rival that was dropped before the final
};

std::string speed_up_text(const Gain& gain) {
  return fmt::format("{:.2f}x", gain.difference.ratio.median);
}

std::string gain_interval_text(const Gain& gain) {
  return gain.heats > 0 ? "" : format_ratio_interval(gain.difference.ratio);
}

std::string p_text(const Gain& gain) {
  if (gain.heats > 0) return "";
  const double p = gain.difference.p;
  return p < kLeastPShown ? fmt::format("<{}", kLeastPShown) : fmt::format("{:.3f}", p);
}

std::string difference_text(const Gain& gain) {
  if (gain.heats > 0) return "dropped after " + count_of(gain.heats, "run");
  if (gain.difference.evidence == Evidence::too_few) return "too few repetitions";
  if (gain.difference.evidence == Evidence::none) return "none found";
  if (!gain.is_fair) return "treated differently";
  return gain.difference.ratio.median > 1 ? "better" : "worse";
}

// The cells of a column that sets each measured rival against the baseline.
CaseColumns::CellText against_baseline(const Ranking& ranking, std::string (*text_of)(const Gain&),
                                       const char* for_baseline = "") {
  return [&ranking, text_of, for_baseline](const CaseSummary& rival) -> std::string {
    if (ranking.measured().size() < 2 || !rival.has_positive(ranking.metric())) return "";
    const CaseSummary& baseline = *ranking.baseline();
    if (is_among(&rival, ranking.dropped())) {
      return text_of({.difference = ranking.gain(rival, baseline),
                      .heats = ranking.figure(rival).samples.size()});
    }
    if (&rival == &baseline) return for_baseline;
    return text_of({ranking.gain(rival, baseline), is_fair_pair(ranking, rival, baseline)});
  };
}

Cases in_order(const Ranking& ranking, RivalOrder order) {
  if (order == RivalOrder::as_listed) return ranking.cases();
  Cases cases = ranking.measured();
  cases.insert(cases.end(), ranking.dropped().begin(), ranking.dropped().end());
  for (const CaseSummary* rival : ranking.cases()) {
    if (!is_among(rival, cases)) cases.push_back(rival);
  }
  return cases;
}

std::string in_papers_words(const Section& section, const std::string& value) {
  return lookup(section.labels, value).value_or(value);
}

std::string grid_cell(const CaseSummary* result, const MetricName& metric, UnitPlace unit_place) {
  if (result == nullptr) return "";
  if (result->status != Status::ok) return kStatusNames(result->status);
  const std::string text = cell(*result, metric);
  return unit_place == UnitPlace::in_cells ? text : text.substr(0, text.find(' '));
}

}  // namespace

std::string cell(const CaseSummary& result, const MetricName& metric) {
  const MetricSummary* figure = result.find(metric);
  return figure == nullptr ? kNoFigure : format_measure(figure->estimate.median, figure->unit);
}

Table contest_table(const Ranking& ranking, const Section& section, RivalOrder order) {
  CaseColumns columns(in_order(ranking, order), {ranking.axis()});
  columns.add_main_metric(ranking.metric());
  columns.add("speed-up", against_baseline(ranking, speed_up_text, "baseline"));
  if (order == RivalOrder::ranked) {
    columns.add("95% interval", against_baseline(ranking, gain_interval_text));
    columns.add("p", against_baseline(ranking, p_text));
  }
  columns.add("difference", against_baseline(ranking, difference_text));
  columns.add_further_metrics(section.also);
  columns.add_notes();
  return columns.table();
}

Table case_table(const Cases& cases, const Section& section, const MetricName& metric) {
  CaseColumns columns(cases, varying_axes(cases));
  columns.add_main_metric(metric);
  columns.add_further_metrics(section.also);
  columns.add_notes();
  return columns.table();
}

Table further_table(const Cases& cases, const Section& section) {
  CaseColumns columns(cases, varying_axes(cases));
  columns.add_further_metrics(section.also);
  return columns.has_only_labels() ? Table{} : columns.table();
}

Table counter_table(const Cases& cases, const CounterRecord& counters) {
  CaseColumns columns(cases, varying_axes(cases));
  for (const auto& [name, scope] : counters.scopes) {
    const MetricName counter = MetricName::stored(name);
    const std::string remark = counters.unreliable.contains(name) ? "unreliable" : "";
    columns.add(with_remark(name, remark),
                [&](const CaseSummary& result) { return cell(result, counter); });
  }
  return columns.has_only_labels() ? Table{} : columns.table();
}

Table grid_by_series(const Chart& chart, const Section& section, const MetricName& metric,
                     UnitPlace unit_place) {
  Table table{{fmt::format("{} \\ {}", chart.series_axis, chart.x_axis)}, {}};
  for (const std::string& value : chart.x_values)
    table.header.push_back(in_papers_words(section, value));
  for (const Series& series : chart.series) {
    Table::Row row{in_papers_words(section, series.label)};
    for (const CaseSummary* result : series.cells)
      row.push_back(grid_cell(result, metric, unit_place));
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table grid_by_x(const Chart& chart, const Section& section, const MetricName& metric,
                UnitPlace unit_place) {
  Table table{{fmt::format("{} \\ {}", chart.x_axis, chart.series_axis)}, {}};
  for (const Series& series : chart.series)
    table.header.push_back(in_papers_words(section, series.label));
  for (std::size_t x = 0; x < chart.x_values.size(); ++x) {
    Table::Row row{in_papers_words(section, chart.x_values[x])};
    for (const Series& series : chart.series)
      row.push_back(grid_cell(series.cells[x], metric, unit_place));
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace numagauge
