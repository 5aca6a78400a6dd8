#include "results/analysis/readings.hpp"

#include <algorithm>
#include <set>

#include "results/analysis/field.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// A plateau goes on while the latency stays under this multiple of its first point's. Raising it
// takes more of the slope towards the next level into the plateau.
constexpr double kPlateauRise = 1.33;
// Plateaus closer than this are one cache whose TLB has run out on the way. Raising it merges an L2
// with a fast L3.
constexpr double kLeastLevelRatio = 1.6;
// A curve has flattened where it first reaches this share of its best.
constexpr double kSaturatedShare = 0.95;
// A slowdown under this counts as harmless.
constexpr double kHarmlessSlowdown = 1.1;
// The prefetcher helps for as long as a stride costs under this share of the slowest one.
constexpr double kPrefetchedShare = 0.5;

struct CurvePoint {
  std::size_t x = 0;
  double value = 0;
  const CaseSummary* source = nullptr;
};

// A stretch of a latency curve, by the numbers of its points.
struct Level {
  double latency = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

// A plateau has at least two points, unless the curve ends on it. Each level starts where the one
// before it ends, so it includes the slope that leads up to it.
std::vector<Level> find_plateaus(const std::vector<CurvePoint>& points) {
  std::vector<Level> levels;
  std::size_t next = 0;
  while (next < points.size()) {
    std::vector<double> plateau{points[next].value};
    ++next;
    while (next < points.size() && points[next].value < kPlateauRise * plateau.front()) {
      plateau.push_back(points[next].value);
      ++next;
    }
    if (plateau.size() < 2 && next < points.size()) continue;
    const double latency = median(plateau);
    if (levels.empty()) {
      levels.push_back({latency, 0, next - 1});
    } else if (latency < kLeastLevelRatio * levels.back().latency) {
      levels.back().last = next - 1;
    } else {
      levels.push_back({latency, levels.back().last + 1, next - 1});
    }
  }
  return levels;
}

// Reads one series of a chart, and adds what it finds to `findings`.
class SeriesReader {
 public:
  SeriesReader(const Chart& chart, std::size_t series, const MetricName& metric, Findings& findings)
      : chart_(chart), series_(series), metric_(metric), findings_(findings) {
    const Cases& cells = chart.series[series].cells;
    for (std::size_t x = 0; x < cells.size(); ++x) {
      if (cells[x] == nullptr) continue;
      if (const auto value = cells[x]->median(metric)) points_.push_back({x, *value, cells[x]});
    }
  }

  void read(Reading reading) {
    if (points_.size() < 2) return;
    switch (reading) {
      case Reading::none:
        break;
      case Reading::best:
        read_best();
        break;
      case Reading::levels:
        read_levels();
        break;
      case Reading::saturation:
        read_saturation();
        break;
      case Reading::within_tenth:
        read_within_tenth();
        break;
      case Reading::reach:
        read_reach();
        break;
    }
  }

 private:
  void say(const std::string& sentence) {
    std::vector<std::string> subject{chart_.facet};
    if (chart_.series.size() > 1)
      subject.push_back(fmt::format("{}={}", chart_.series_axis, chart_.series[series_].label));
    findings_.sentences.push_back(join_present({join_present(subject), sentence}, ": "));
  }
  void mark(const CurvePoint& point, std::string label) {
    findings_.marks.push_back({series_, point.x, std::move(label)});
  }
  std::string where(const CurvePoint& point) const {
    return fmt::format("{}={}", chart_.x_axis, chart_.x_values[point.x]);
  }
  std::string show(double value) const {
    return format_measure(value, points_.front().source->find(metric_)->unit);
  }

  const CurvePoint& highest() const {
    return *std::ranges::max_element(points_, {}, &CurvePoint::value);
  }
  // The number of points before the first that reaches the value.
  std::size_t points_under(double value) const {
    std::size_t count = 0;
    while (count < points_.size() && points_[count].value < value) ++count;
    return count;
  }

  void read_best() {
    Cases cases;
    for (const CurvePoint& point : points_) {
      if (point.source->find_axis(chart_.x_axis)) cases.push_back(point.source);
    }
    const Ranking all(cases, chart_.x_axis, metric_);
    if (all.measured().size() < 2) return;
    if (all.too_few()) {
      say(fmt::format("too few repetitions to name the best {}", chart_.x_axis));
      return;
    }
    const Ranking fair = all.among(treated_alike(all).rivals);
    if (fair.measured().size() >= 2) name_best(fair);
    std::vector<std::string> left_out;
    for (const CaseSummary* rival : all.measured()) {
      if (!is_among(rival, fair.measured())) left_out.push_back(all.name(*rival));
    }
    if (!left_out.empty()) {
      say(fmt::format("left out of the choice of {}, as treated differently from the best: {}",
                      chart_.x_axis, join(left_out)));
    }
  }

  void name_best(const Ranking& ranking) {
    const Cases tied = ranking.tied_for_best();
    if (tied.size() == ranking.measured().size()) {
      say(fmt::format("no {} is measurably better than another", chart_.x_axis));
      return;
    }
    std::vector<std::string> names;
    for (const CaseSummary* rival : tied) names.push_back(ranking.name(*rival));
    const CaseSummary& worst = *ranking.measured().back();
    say(fmt::format("the best {} is {} ({} {}, against {} for {})", chart_.x_axis,
                    join(names, " or "), metric_.text(),
                    show(ranking.figure(*tied.front()).estimate.median),
                    show(ranking.figure(worst).estimate.median), ranking.name(worst)));
  }

  // A cache level is named after the cache of hwloc's that its middle fits in.
  void read_levels() {
    std::vector<std::string> parts;
    std::set<std::string> named;
    for (const Level& level : find_plateaus(points_)) {
      const CurvePoint& end = points_[level.last];
      if (!end.source->cache_resident) {
        // Memory's latency may still be climbing, so the largest working set stands for it.
        mark(points_.back(), "memory");
        parts.push_back("memory " + show(points_.back().value));
        break;
      }
      const std::string& cache = points_[(level.first + level.last) / 2].source->facts.fits_cache;
      // A second plateau within one cache is only the slope that leads out of that cache.
      if (named.contains(cache)) continue;
      named.insert(cache);
      mark(end, cache);
      parts.push_back(
          fmt::format("{} {} up to {}", cache, show(level.latency), chart_.x_values[end.x]));
    }
    say("levels found: " + join(parts, "; "));
  }

  void read_saturation() {
    const double best = highest().value;
    const std::size_t rising = points_under(kSaturatedShare * best);
    if (rising + 1 < points_.size()) {
      const CurvePoint& knee = points_[rising];
      mark(knee, "flattens");
      say(fmt::format("{} flattens at {}, within 5% of its best ({})", metric_.text(), where(knee),
                      show(best)));
      return;
    }
    read_last_step();
  }

  // The curve's best is its last point. That is a rise only if it stands clear of the one before.
  void read_last_step() {
    const CurvePoint& last = points_.back();
    const CurvePoint& previous = points_[points_.size() - 2];
    const auto& last_interval = last.source->find(metric_)->estimate.interval;
    const auto& previous_interval = previous.source->find(metric_)->estimate.interval;
    const std::string place = fmt::format("{} ({})", where(last), show(last.value));
    if (!last_interval || !previous_interval) {
      say(fmt::format("{} is highest at {}, with too few repetitions to call that a rise",
                      metric_.text(), place));
    } else if (last_interval->low <= previous_interval->high) {
      say(fmt::format("{} is highest at {}, but not measurably above {}: the intervals overlap",
                      metric_.text(), place, where(previous)));
    } else {
      say(fmt::format("{} still rises at {}", metric_.text(), place));
    }
  }

  void read_within_tenth() {
    const std::size_t harmless = points_under(kHarmlessSlowdown);
    if (harmless == 0) {
      say(fmt::format("even {} makes the {} {}; try smaller ones", where(points_.front()),
                      metric_.text(), show(points_.front().value)));
      return;
    }
    const CurvePoint& largest = points_[harmless - 1];
    mark(largest, "under 10%");
    say(fmt::format("the largest {} that keeps the {} under 10% is {}{}", chart_.x_axis,
                    metric_.text(), chart_.x_values[largest.x],
                    harmless == points_.size() ? ", the largest that was tried" : ""));
  }

  void read_reach() {
    const CurvePoint& slowest = highest();
    const std::size_t prefetched = points_under(kPrefetchedShare * slowest.value);
    if (prefetched == 0) {
      say("no stride is twice as fast as the slowest, so no prefetcher shows");
      return;
    }
    const CurvePoint& widest = points_[prefetched - 1];
    mark(widest, "prefetcher's reach");
    say(fmt::format("the prefetcher reaches to {} ({}, against {} at {})", where(widest),
                    show(widest.value), show(slowest.value), where(slowest)));
  }

  const Chart& chart_;
  std::size_t series_;
  const MetricName& metric_;
  Findings& findings_;
  std::vector<CurvePoint> points_;
};

}  // namespace

Findings read_chart(const Chart& chart, Reading reading, const MetricName& metric) {
  Findings findings;
  for (std::size_t series = 0; series < chart.series.size(); ++series)
    SeriesReader(chart, series, metric, findings).read(reading);
  return findings;
}

}  // namespace numagauge
