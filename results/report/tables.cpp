#include "results/report/tables.hpp"

#include <algorithm>
#include <set>

namespace numagauge {
namespace {

// "items_cluster" stands for items_cluster_0, items_cluster_1 and so on, as shares.
std::string shares(const CaseSummary& one, const std::string& family) {
  constexpr std::size_t kMostShown = 8;
  std::vector<double> values;
  double sum = 0;
  for (const MetricSummary& metric : one.metrics) {
    if (metric.name.starts_with(family + "_")) sum += values.emplace_back(metric.estimate.median);
  }
  if (sum <= 0) return "-";
  const auto percent = [&](double value) { return fmt::format("{:.0f}", 100 * value / sum); };
  if (values.size() > kMostShown) {
    return percent(*std::min_element(values.begin(), values.end())) + " to " +
           percent(*std::max_element(values.begin(), values.end()));
  }
  std::vector<std::string> texts;
  for (const double value : values) texts.push_back(percent(value));
  return join(texts, "/");
}

void add_column(Table& table, const Cases& cases, const std::string& title, const auto& text_of) {
  std::vector<std::string> texts;
  for (const CaseSummary* one : cases) texts.push_back(text_of(*one));
  if (std::all_of(texts.begin(), texts.end(),
                  [](const auto& text) { return text == "-" || text.empty(); }))
    return;
  table.header.push_back(title);
  table.rows.resize(cases.size());
  for (std::size_t row = 0; row < cases.size(); ++row) table.rows[row].push_back(texts[row]);
}

Table label_columns(const Cases& cases, const std::vector<std::string>& axes) {
  Table table;
  for (const std::string& axis : axes)
    add_column(table, cases, axis, [&](const CaseSummary& one) { return one[axis]; });
  table.labels = table.header.size();
  return table;
}

void add_main_columns(Table& table, const Cases& cases, const std::string& metric) {
  add_column(table, cases, metric, [&](const CaseSummary& one) {
    return one.status == Status::ok ? cell(one, metric) : kStatusNames(one.status);
  });
  add_column(table, cases, "95% interval", [&](const CaseSummary& one) {
    const MetricSummary* found = one.find(metric);
    return found == nullptr ? "" : format_interval(found->estimate, found->unit);
  });
}

bool all_alike(const Cases& cases, const auto& property) {
  return std::all_of(cases.begin(), cases.end(), [&](const CaseSummary* one) {
    return property(*one) == property(*cases.front());
  });
}
const std::string& fidelity_of(const CaseSummary& one) { return one.fidelity; }
bool residence_of(const CaseSummary& one) { return one.cache_resident; }

void add_further_columns(Table& table, const Cases& cases,
                         const std::vector<std::string>& metrics) {
  for (const std::string& metric : metrics) {
    const bool family = metric.ends_with("_cluster") || metric.ends_with("_node");
    add_column(
        table, cases, family ? join(split(metric, '_'), " by ") + ", %" : metric,
        [&](const CaseSummary& one) { return family ? shares(one, metric) : cell(one, metric); });
  }
  add_column(table, cases, "note",
             [&, mixed_fidelity = !all_alike(cases, fidelity_of),
              mixed_residence = !all_alike(cases, residence_of)](const CaseSummary& one) {
               std::vector<std::string> notes{
                   one.facts.note, mixed_fidelity && one.fidelity != "exact" ? one.fidelity : "",
                   mixed_residence && one.cache_resident ? "cache-resident" : ""};
               std::erase(notes, "");
               return join(notes);
             });
}

}  // namespace

std::string cell(const CaseSummary& one, const std::string& metric) {
  const MetricSummary* found = one.find(metric);
  return found == nullptr ? "-" : format_measure(found->estimate.median, found->unit);
}

Table contest_table(const Ranking& ranking, const Section& section, bool ranked) {
  Cases cases = ranked ? ranking.measured() : Cases{};
  for (const CaseSummary* one : ranking.cases()) {
    if (std::find(cases.begin(), cases.end(), one) == cases.end()) cases.push_back(one);
  }
  Table table = label_columns(cases, {ranking.axis()});
  add_main_columns(table, cases, ranking.metric());
  const auto against_baseline = [&](const std::string& title, const std::string& own,
                                    const auto& text_of) {
    add_column(table, cases, title, [&](const CaseSummary& one) -> std::string {
      if (ranking.measured().size() < 2 || one.median(ranking.metric()).value_or(0) <= 0) return "";
      return &one == ranking.baseline() ? own : text_of(ranking.gain(one, *ranking.baseline()));
    });
  };
  against_baseline("speed-up", "baseline", [](const Difference& gain) {
    return fmt::format("{:.2f}x", gain.ratio.median);
  });
  if (ranked) {
    against_baseline("95% interval", "",
                     [](const Difference& gain) { return format_interval(gain.ratio, "ratio"); });
    against_baseline("p", "", [](const Difference& gain) {
      return gain.p < 0.001 ? "<0.001" : fmt::format("{:.3f}", gain.p);
    });
  }
  against_baseline("difference", "", [](const Difference& gain) {
    if (gain.evidence == Evidence::too_few) return "too few repetitions";
    if (gain.evidence == Evidence::none) return "none found";
    return gain.ratio.median > 1 ? "better" : "worse";
  });
  add_further_columns(table, cases, section.also);
  return table;
}

Table case_table(const Cases& cases, const Section& section, const std::string& metric) {
  Table table = label_columns(cases, varying_axes(cases));
  add_main_columns(table, cases, metric);
  add_further_columns(table, cases, section.also);
  return table;
}

Table counter_table(const Cases& cases, const std::vector<std::string>& axes,
                    const CounterRecord& counters) {
  Table table = label_columns(cases, axes);
  for (const auto& entry : counters.scopes) {
    const std::string& metric = entry.first;
    add_column(table, cases, metric + (counters.unreliable.contains(metric) ? " (unreliable)" : ""),
               [&](const CaseSummary& one) { return cell(one, metric); });
  }
  return table.header.size() == table.labels ? Table{} : table;
}

std::string counter_legend(const CounterRecord& counters) {
  std::map<std::string, std::vector<std::string>> by_remark;
  for (const auto& [metric, scope] : counters.scopes) {
    if (metric.find("_socket_") != std::string::npos && metric != "inter_socket_traffic") continue;
    by_remark[scope].push_back(metric);
    if (counters.unreliable.contains(metric))
      by_remark["unreliable, " + counters.unreliable.at(metric)].push_back(metric);
  }
  std::vector<std::string> sentences;
  for (const auto& [remark, metrics] : by_remark)
    sentences.push_back(fmt::format("{}: {}.", join(metrics), remark));
  return join(sentences, " ");
}

std::string common_ground(const Cases& cases) {
  const std::vector<std::string> varying = varying_axes(cases);
  std::vector<std::string> facts;
  for (const auto& [axis, value] : cases.front()->axes) {
    if (std::find(varying.begin(), varying.end(), axis) == varying.end())
      facts.push_back(fmt::format("{}={}", axis, value));
  }
  std::set<std::string> fidelities;
  for (const CaseSummary* one : cases) {
    if (one->status == Status::ok) fidelities.insert(one->fidelity);
  }
  if (!fidelities.empty())
    facts.push_back("fidelity " + join({fidelities.begin(), fidelities.end()}, " or "));
  if (cases.front()->cache_resident && all_alike(cases, residence_of))
    facts.emplace_back("cache-resident");
  return join(facts);
}

std::vector<std::string> explain_missing(const BenchmarkSummary& benchmark) {
  std::vector<Cases> groups;
  Cases all;
  for (const CaseSummary& one : benchmark.cases) {
    all.push_back(&one);
    if (one.status == Status::ok) continue;
    const auto same = std::find_if(groups.begin(), groups.end(), [&](const Cases& group) {
      return group.front()->reason == one.reason;
    });
    (same == groups.end() ? groups.emplace_back() : *same).push_back(&one);
  }
  std::vector<std::string> lines;
  for (const Cases& group : groups) {
    // Name what sets these cases apart from the others.
    std::vector<std::string> axes = varying_axes(all);
    for (const std::string& axis : varying_axes(group)) std::erase(axes, axis);
    std::vector<std::string> which{group.size() > 1 ? count_of(group.size(), "case") : "",
                                   describe_axes(*group.front(), axes)};
    std::erase(which, "");
    lines.push_back(fmt::format(
        "{} {}{}: {}", benchmark.info.name, kStatusNames(group.front()->status),
        which.empty() ? "" : fmt::format(" ({})", join(which, " with ")), group.front()->reason));
  }
  return lines;
}

}  // namespace numagauge
