#include "results/health/machine_figures.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/health/shapes.hpp"

namespace numagauge::diagnosis {
namespace {

using Figures = std::vector<MachineFigure>;

// Levels that lie closer together than this factor are shown without their range.
constexpr double kNotableSpread = 1.1;
const std::vector<std::string> kUnspecificKinds{"unknown", "DRAM"};

MachineFigure figure_of(const std::string& key, const std::string& label, std::string_view unit,
                        const Level& level, const std::string& detail = "") {
  return {key, label, std::string(unit), level.better, level.estimate, detail, level.warnings};
}

// "from 120 to 181 ns", where the levels differ by more than the typical one would suggest.
std::string spread_of(const std::vector<Level>& levels, std::string_view unit) {
  const auto [least, most] = std::ranges::minmax(levels, {}, &Level::median);
  if (most.median() < kNotableSpread * least.median()) return "";
  return "from " + format_interval({.interval = Interval{least.median(), most.median()}}, unit);
}

// A matrix's levels by class of distance.
struct Spans {
  std::vector<Level> local;
  std::vector<Level> same_socket;
  std::vector<Level> other_socket;
  // For each kind of memory without CPUs, each node's best route.
  std::map<std::string, std::map<int, Level>> tiers;
};

Spans spans_of(const Matrix& matrix) {
  Spans spans;
  for (const auto& [ids, route] : matrix.routes) {
    if (route.is_local()) {
      spans.local.push_back(route.level);
    } else if (!route.to->is_ordinary) {
      const std::string kind =
          is_among(route.to->kind, kUnspecificKinds) ? "CPU-less" : route.to->kind;
      Level& best = spans.tiers[kind].try_emplace(route.to->id, route.level).first->second;
      if (slowness(route.level, best) < 1) best = route.level;
    } else if (route.changes_socket()) {
      spans.other_socket.push_back(route.level);
    } else {
      spans.same_socket.push_back(route.level);
    }
  }
  return spans;
}

// `suffix` ends the keys. The local figure has a key and a label of its own.
void add_matrix(const Matrix& matrix, const std::string& suffix, const std::string& local_key,
                const std::string& local_label, Figures& figures) {
  const Spans spans = spans_of(matrix);
  const auto add = [&](const std::string& key, const std::string& label,
                       const std::vector<Level>& levels) {
    if (levels.empty()) return;
    const Level level = typical(levels);
    std::string ratio;
    if (key != local_key && !spans.local.empty())
      ratio = fmt::format("{:.2f} times local", level.median() / typical(spans.local).median());
    figures.push_back(figure_of(key, label, matrix.unit, level,
                                join_present({ratio, spread_of(levels, matrix.unit)}, "; ")));
  };
  add(local_key, local_label, spans.local);
  add("same_socket_" + suffix, matrix.quantity + ", other node of the socket", spans.same_socket);
  add("remote_" + suffix, matrix.quantity + ", other socket", spans.other_socket);
  for (const auto& [kind, by_node] : spans.tiers) {
    std::vector<Level> levels;
    for (const auto& [id, level] : by_node) levels.push_back(level);
    std::string key = fmt::format("{}_{}", lower_case(kind), suffix);
    std::ranges::replace(key, '-', '_');
    add(key, fmt::format("{}, {} memory", matrix.quantity, kind), levels);
  }
}

// Under some layouts a row of the matrix has only a part of a node's cores.
std::string extent_of_row(const Survey& survey) {
  const bool has_part = std::ranges::any_of(
      survey.nodes, [](const auto& entry) { return entry.second.clusters.size() > 1; });
  return has_part || !survey.uses_all_cores() ? "one cluster" : "one node";
}

void add_peak(const Survey& survey, Figures& figures) {
  const std::optional<Peak>& peak = survey.peak;
  if (!peak) return;
  const std::string_view unit = metric::kBandwidth.unit;
  const bool is_whole = survey.uses_all_cores();
  if (!peak->sockets.empty()) {
    const std::string extent = is_whole ? ", one socket" : ", the cores used of one socket";
    figures.push_back(figure_of("socket_bandwidth", peak->quantity + extent, unit,
                                typical(peak->sockets), spread_of(peak->sockets, unit)));
  }
  const std::string extent = is_whole ? ", whole machine" : ", all cores used";
  figures.push_back(figure_of(kMachineBandwidth, peak->quantity + extent, unit, peak->machine,
                              peak->is_top_of_curve ? "the top of the loaded curve" : ""));
}

// The share is that of reads: turning a channel round for writes costs it time.
void add_share_of_dimms(const Survey& survey, Figures& figures) {
  const MemoryRecord& memory = survey.context.memory;
  const std::optional<double> limit = memory.peak_gigabytes_per_second();
  if (!limit || !survey.peak) return;
  figures.push_back({"theoretical_peak",
                     "theoretical peak",
                     std::string(metric::kBandwidth.unit),
                     Better::higher,
                     {*limit},
                     describe_channels(memory)});
  if (!survey.peak->is_of_plain_reads || !survey.uses_all_cores()) return;
  Level share = survey.peak->machine;
  share.estimate.median /= *limit;
  if (const std::optional<Interval> interval = share.estimate.interval)
    share.estimate.interval = {interval->low / *limit, interval->high / *limit};
  figures.push_back(figure_of("peak_share", "share of the theoretical peak", "fraction", share));
}

void add_knee(const Survey& survey, Figures& figures) {
  std::vector<LoadPoint> curve;
  for (const CaseSummary* step : survey.loaded)
    curve.push_back({*step->median(metric::kBandwidth), *step->median(metric::kLatency)});
  if (curve.size() < 2) return;
  const auto add = [&](const std::string& key, const std::string& label, std::size_t index,
                       const Metric& measured, const std::string& detail) {
    const CaseSummary& step = *survey.loaded[index];
    figures.push_back(figure_of(key, label, measured.unit,
                                level_of(*step.find(measured), step.warnings, survey.context),
                                detail));
  };
  const std::optional<std::size_t> knee = find_knee(curve);
  if (knee) {
    const double top = std::ranges::max(curve, {}, &LoadPoint::bandwidth).bandwidth;
    add("knee_bandwidth", "knee of the loaded curve", *knee, metric::kBandwidth,
        fmt::format("{:.0f}% of the curve's top", 100 * curve[*knee].bandwidth / top));
    add("knee_latency", "latency at the knee", *knee, metric::kLatency, "");
  }
  const auto slowest = std::ranges::max_element(curve, {}, &LoadPoint::latency);
  add(kLoadedLatency, "highest latency under load", slowest - curve.begin(), metric::kLatency,
      knee ? "" : "the curve has no knee");
}

void add_core_to_core(const Survey& survey, Figures& figures) {
  const std::vector<DistanceClass> classes = distance_classes(survey.core_pairs);
  const auto add = [&](const std::string& key, const std::string& label,
                       const DistanceClass& pairs) {
    figures.push_back({key,
                       label,
                       std::string(metric::kLatency.unit),
                       Better::lower,
                       {pairs.median_ns},
                       pairs.label,
                       pairs.warnings});
  };
  if (!classes.empty()) add("nearest_core_latency", "core to core, nearest", classes.front());
  if (classes.size() > 1) add("farthest_core_latency", "core to core, farthest", classes.back());
}

}  // namespace

std::string describe_channels(const MemoryRecord& memory) {
  const std::string speed = memory.type.empty()
                                ? fmt::format("{} MT/s", memory.speed_mts)
                                : fmt::format("{}-{}", memory.type, memory.speed_mts);
  return fmt::format("{} of {}, by {}", count_of(memory.channels, "channel"), speed, memory.source);
}

std::vector<MachineFigure> headline_figures(const Survey& survey) {
  Figures figures;
  add_matrix(survey.latency, "latency", kLocalLatency, "latency, local", figures);
  add_matrix(survey.bandwidth, "bandwidth", kNodeBandwidth,
             fmt::format("{}, {}", survey.bandwidth.quantity, extent_of_row(survey)), figures);
  add_peak(survey, figures);
  add_share_of_dimms(survey, figures);
  add_knee(survey, figures);
  add_core_to_core(survey, figures);
  return figures;
}

}  // namespace numagauge::diagnosis
