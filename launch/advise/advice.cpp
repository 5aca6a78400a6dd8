#include "launch/advise/advice.hpp"

#include <filesystem>

#include "launch/advise/figure.hpp"
#include "launch/exec/placements.hpp"
#include "launch/exec/program.hpp"

namespace numagauge {
namespace {

using Words = std::vector<std::string>;

const Axis<std::string> kSetting = label_axis("setting");
const Axis<std::string> kPlacement = label_axis("placement");

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// What goes before the program's own words at this point of the sweep.
Words prefix_for(const Advice& advice, const Point& point) {
  const std::string& placement = point[kPlacement];
  if (placement == kAsIs) {
    if (!point.has(kThreads)) return {};
    return {"env", fmt::format("OMP_NUM_THREADS={}", point[kThreads])};
  }
  Words words{std::filesystem::read_symlink("/proc/self/exe"), "exec", "--placement", placement};
  if (!advice.layout.empty()) append(words, {"--layout", advice.layout});
  if (point.has(kThreads)) append(words, {"--threads", std::to_string(point[kThreads])});
  if (point.has(kBind)) append(words, {"--bind", kBindingNames(point[kBind])});
  if (placement == kAutoNextTouch) append(words, advice.next_touch_flags);
  words.emplace_back("--");
  return words;
}

// A rival's name, from all that varies: "interleave / 8 threads / close".
std::string setting_of(const Advice& advice, const Point& point) {
  Words words{point[kPlacement]};
  if (advice.threads.size() > 1) words.push_back(count_of(point[kThreads], "thread"));
  if (advice.bindings.size() > 1 && point.has(kBind)) words.push_back(kBindingNames(point[kBind]));
  return join(words, " / ");
}

Sweep rivals_of(const Advice& advice) {
  Words placements{kAsIs};
  append(placements, advice.placements);
  const auto bindings_at = [&](const Point& point) {
    return point[kPlacement] == kAsIs ? std::vector<Binding>{} : advice.bindings;
  };
  return Sweep()
      .over(kPlacement, placements)
      .over(kThreads, advice.threads)
      .over_each(kBind, bindings_at);
}

Case& add_rival(Plan& plan, const std::shared_ptr<const Advice>& advice, const Point& point,
                const Mapping& mapping) {
  // Nothing is known of the program's size, so it never counts as fitting a cache.
  constexpr Bytes kUnknownSize = UINT64_MAX;
  const Seating seats = point.has(kThreads) ? mapping.seat(point[kThreads]) : mapping.seat_all();
  Case& rival = plan.add(point, mapping, seats, kUnknownSize);
  rival.seconds = 1;
  for (const int node : mapping.machine().node_ids()) rival.demand[node] = 0;

  const std::string& placement = point[kPlacement];
  if (placement == kAsIs) {
    rival.facts.is_baseline = true;
  } else {
    rival.facts.effort = placement_effort(placement);
    rival.skip_if(placement_obstacle(placement, mapping, advice->program.path));
    rival.skip_if(mover_refusal(placement, mapping));
  }

  Words command = prefix_for(*advice, point);
  append(command, advice->program.words);
  rival.facts.command = shell_command(command);
  rival.run = [advice, command, name = setting_of(*advice, point), &mapping](Trial& trial) {
    advice->program.run(command, name, mapping.machine(), trial);
  };
  return rival;
}

Plan empty_plan(const TimedProgram& program, const std::string& rival_axis) {
  const bool by_wall_time = program.metric.empty();
  Plan plan{{"advise", "the program " + shell_command(program.words),
             by_wall_time ? metric::kTime : metric::kProgramCost},
            {}};
  plan.section(
      {.also = {metric::kMemoryNode, metric::kThreadsNode, metric::kMoved, metric::kMigrations},
       .x = rival_axis});
  if (!by_wall_time) plan.info.sections.back().also.emplace_back(metric::kTime);
  return plan;
}

}  // namespace

Plan plan_advice(const std::shared_ptr<const Advice>& advice, const Mapping& mapping) {
  check_figure_pattern(advice->program.metric);
  const bool by_setting = advice->threads.size() > 1 || advice->bindings.size() > 1;
  const std::string rival_axis = by_setting ? kSetting.name : kPlacement.name;
  Plan plan = empty_plan(advice->program, rival_axis);

  const auto warm_up_once = [advice, is_warm = std::make_shared<bool>(false)] {
    if (*is_warm) return;
    *is_warm = true;
    advice->program.warm_up();
  };
  for (Point point : rivals_of(*advice)) {
    if (by_setting) point = point.with(kSetting, setting_of(*advice, point));
    Case& rival = add_rival(plan, advice, point, mapping);
    rival.prepare = warm_up_once;
  }
  for (const auto& [axis, value] : plan.cases.back().axes)
    plan.info.axes.push_back({axis, axis == rival_axis ? AxisRole::rival : AxisRole::category});
  return plan;
}

}  // namespace numagauge
