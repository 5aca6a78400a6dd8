#include "results/analysis/readings.hpp"

#include <algorithm>
#include <set>

#include "results/analysis/ranking.hpp"

namespace numagauge {
namespace {

struct Step {
  std::size_t x = 0;
  double value = 0;
  const CaseSummary* source = nullptr;
};

class Reader {
 public:
  Reader(const Chart& chart, std::size_t series, const std::string& metric, Findings& findings)
      : chart_(chart), series_(series), metric_(metric), findings_(findings) {
    const Cases& cells = chart.series[series].cells;
    for (std::size_t x = 0; x < cells.size(); ++x) {
      if (const auto value = cells[x] == nullptr ? std::nullopt : cells[x]->median(metric))
        steps_.push_back({x, *value, cells[x]});
    }
  }

  void read(Reading reading) {
    if (steps_.size() < 2) return;
    if (reading == Reading::best) best();
    if (reading == Reading::levels) levels();
    if (reading == Reading::saturation) saturation();
    if (reading == Reading::within_tenth) within_tenth();
    if (reading == Reading::reach) reach();
  }

 private:
  void say(const std::string& sentence) {
    std::vector<std::string> context;
    if (!chart_.facet.empty()) context.push_back(chart_.facet);
    if (chart_.series.size() > 1)
      context.push_back(fmt::format("{}={}", chart_.series_axis, chart_.series[series_].label));
    findings_.sentences.push_back(context.empty() ? sentence
                                                  : fmt::format("{}: {}", join(context), sentence));
  }
  void mark(const Step& step, std::string label) {
    findings_.marks.push_back({series_, step.x, std::move(label)});
  }
  std::string where(const Step& step) const {
    return fmt::format("{}={}", chart_.x_axis, chart_.x_values[step.x]);
  }
  std::string show(double value) const {
    return format_measure(value, chart_.unit(metric_).value_or(""));
  }

  void best() {
    Cases cases;
    for (const Step& step : steps_) cases.push_back(step.source);
    const Ranking ranking(cases, chart_.x_axis, metric_);
    if (ranking.measured().size() < 2) return;
    const Cases tied = ranking.tied_for_best();
    if (ranking.too_few()) {
      say(fmt::format("too few repetitions to name the best {}", chart_.x_axis));
    } else if (tied.size() == ranking.measured().size()) {
      say(fmt::format("no {} is measurably better than another", chart_.x_axis));
    } else {
      std::vector<std::string> names;
      for (const CaseSummary* one : tied) names.push_back(ranking.name(*one));
      const CaseSummary& worst = *ranking.measured().back();
      say(fmt::format("the best {} is {} ({} {}, against {} for {})", chart_.x_axis,
                      join(names, " or "), metric_, show(tied.front()->median(metric_).value_or(0)),
                      show(worst.median(metric_).value_or(0)), ranking.name(worst)));
    }
  }

  // A level is a run of at least two sizes whose latency stays within a third of its start. Runs
  // less than 1.6 times apart are one level whose TLB has run out on the way.
  void levels() {
    struct Level {
      double latency;
      std::size_t last;
    };
    std::vector<Level> found;
    for (std::size_t first = 0, last = 0; first < steps_.size(); first = ++last) {
      std::vector<double> run{steps_[first].value};
      while (last + 1 < steps_.size() && steps_[last + 1].value < 1.33 * steps_[first].value)
        run.push_back(steps_[++last].value);
      const bool at_end = last + 1 == steps_.size();
      if (run.size() < 2 && !at_end) continue;
      if (!found.empty() && median(run) < 1.6 * found.back().latency) {
        found.back().last = last;
      } else {
        found.push_back({median(run), last});
      }
    }
    // Whatever lies beyond the caches is memory, though its latency may still be climbing.
    const auto beyond = [&](const Level& level) {
      return !steps_[level.last].source->cache_resident;
    };
    const auto memory = std::find_if(found.begin(), found.end(), beyond);
    if (memory != found.end()) {
      *memory = {steps_.back().value, steps_.size() - 1};
      found.erase(memory + 1, found.end());
    }
    std::vector<std::string> parts;
    std::set<std::string> named;
    for (const Level& level : found) {
      // The name comes from hwloc's caches: the one that the middle of the plateau fits in.
      const std::size_t start = &level == found.data() ? 0 : (&level - 1)->last + 1;
      const std::string name =
          beyond(level) ? "memory" : steps_[(start + level.last) / 2].source->facts.fits_cache;
      // A second run in one cache is the slope that leads out of it.
      if (!named.insert(name).second) continue;
      mark(steps_[level.last], name);
      parts.push_back(
          fmt::format("{} {}{}", name, show(level.latency),
                      beyond(level) ? "" : " up to " + chart_.x_values[steps_[level.last].x]));
    }
    say("levels found: " + join(parts, "; "));
  }

  void saturation() {
    const auto top =
        std::max_element(steps_.begin(), steps_.end(),
                         [](const Step& a, const Step& b) { return a.value < b.value; });
    const auto knee = std::find_if(steps_.begin(), steps_.end(), [&](const Step& step) {
      return step.value >= 0.95 * top->value;
    });
    if (knee + 1 == steps_.end()) {
      say(fmt::format("{} still rises at {} ({})", metric_, where(*knee), show(knee->value)));
      return;
    }
    mark(*knee, "flattens");
    say(fmt::format("{} flattens at {}, within 5% of its best ({})", metric_, where(*knee),
                    show(top->value)));
  }

  void within_tenth() {
    const auto over = std::find_if(steps_.begin(), steps_.end(),
                                   [](const Step& step) { return step.value >= 1.1; });
    if (over == steps_.begin()) {
      say(fmt::format("even {} makes the {} {}; try smaller ones", where(*over), metric_,
                      show(over->value)));
      return;
    }
    mark(*(over - 1), "under 10%");
    say(fmt::format("the largest {} that keeps the {} under 10% is {}{}", chart_.x_axis, metric_,
                    chart_.x_values[(over - 1)->x],
                    over == steps_.end() ? ", the largest that was tried" : ""));
  }

  // The prefetcher helps for as long as a stride costs under half of the slowest one.
  void reach() {
    const auto top =
        std::max_element(steps_.begin(), steps_.end(),
                         [](const Step& a, const Step& b) { return a.value < b.value; });
    const auto lost = std::find_if(steps_.begin(), steps_.end(),
                                   [&](const Step& step) { return step.value >= top->value / 2; });
    if (lost == steps_.begin()) {
      say("no stride is twice as fast as the slowest, so no prefetcher shows");
      return;
    }
    mark(*(lost - 1), "prefetcher's reach");
    say(fmt::format("the prefetcher reaches to {} ({}, against {} at {})", where(*(lost - 1)),
                    show((lost - 1)->value), show(top->value), where(*top)));
  }

  const Chart& chart_;
  std::size_t series_;
  const std::string& metric_;
  Findings& findings_;
  std::vector<Step> steps_;
};

}  // namespace

Findings read_chart(const Chart& chart, Reading reading, const std::string& metric) {
  Findings findings;
  for (std::size_t series = 0; series < chart.series.size(); ++series)
    Reader(chart, series, metric, findings).read(reading);
  return findings;
}

}  // namespace numagauge
