#include "launch/advise/advice.hpp"

#include <algorithm>

namespace numagauge {
namespace {

// --repetitions times this many runs would be beyond any budget.
constexpr std::size_t kMostRivals = 1000;
// A placement's variants lie between its effort and the next placement's.
constexpr int kEffortsPerPlacement = 10;
// A program that needs more of its nodes than this would be killed for lack of memory.
constexpr double kLargestShareOfBoundNodes = 0.9;

const Axis<std::string> kSetting = label_axis("setting");
const Axis<std::string> kPlacement = label_axis(axis_name::kPlacement);
const Axis<std::string> kNear = label_axis("near");
const Axis<int> kRanks = integer_axis(kRanksName, "", 1, INT32_MAX);
const Axis<ThreadCount> kThreadCount{
    {axis_name::kThreads}, nullptr, [](const ThreadCount& count) { return count.text(); }};

// The prefix keeps a user's name apart from the summary's own columns.
Axis<std::string> axis_of(const Setting& setting) { return label_axis("set_" + setting.name); }

void check_rival_count(const Question& question) {
  double count = 1.0 + static_cast<double>(question.placements.size());
  const auto multiply = [&](const auto& values) {
    count *= static_cast<double>(std::max<std::size_t>(values.size(), 1));
  };
  multiply(question.ranks);
  multiply(question.threads);
  multiply(question.bindings);
  multiply(question.pages);
  for (const Setting& setting : question.settings) multiply(setting.values);
  if (count > kMostRivals)
    throw InputError("these lists make more than {} rivals; shorten them, or ask in two steps",
                     kMostRivals);
}

Sweep rivals_of(const Question& question) {
  check_rival_count(question);
  Words placements{kAsIs};
  append(placements, question.placements);
  const auto unless_as_is = [](const auto& values) {
    return [values](const Point& point) {
      return point[kPlacement] == kAsIs ? decltype(values){} : values;
    };
  };
  const auto threads_at = [&](const Point& point) {
    return point[kPlacement] == kAsIs ? question.as_is_threads : question.threads;
  };
  const Words devices = question.common.near.empty() ? Words{} : Words{question.common.near};
  Sweep sweep = Sweep()
                    .over(kPlacement, placements)
                    .over(kRanks, question.ranks)
                    .over_each(kThreadCount, threads_at)
                    .over_each(kBind, unless_as_is(question.bindings))
                    .over_each(kPages, unless_as_is(question.pages))
                    .over_each(kNear, unless_as_is(devices));
  for (const Setting& setting : question.settings)
    sweep = sweep.over(axis_of(setting), setting.values);
  return sweep;
}

std::string thread_label(const ThreadCount& count) {
  if (count.unit == ThreadCount::Unit::threads) return count_of(count.number, "thread");
  return count.unit == ThreadCount::Unit::cores ? "cores" : "SMT";
}

// All that varies, for a rival's name: "interleave / 4 ranks / 8 threads / close".
Words labels_of(const Question& question, const Point& point) {
  Words words{point[kPlacement]};
  if (question.ranks.size() > 1) words.push_back(count_of(point[kRanks], "rank"));
  if (question.threads.size() > 1 && point.has(kThreadCount))
    words.push_back(thread_label(point[kThreadCount]));
  if (question.bindings.size() > 1 && point.has(kBind))
    words.push_back(kBindingNames(point[kBind]));
  if (question.pages.size() > 1 && point.has(kPages))
    words.push_back(kPageKindNames(point[kPages]) + " pages");
  for (const Setting& setting : question.settings) {
    if (setting.values.size() > 1) words.push_back(setting.name + '=' + point[axis_of(setting)]);
  }
  return words;
}

RivalSpec spec_at(const Question& question, const Point& point, const TimedProgram& program) {
  RivalSpec spec{.command = question.command,
                 .launch = question.common,
                 .layout = question.layout,
                 .always_through_exec = question.is_as_released};
  for (const Setting& setting : question.settings)
    spec.settings[setting.name] = point[axis_of(setting)];
  if (point.has(kRanks)) spec.ranks = point[kRanks];
  Launch& launch = spec.launch;
  launch.placement = point[kPlacement];
  launch.files = program.files();
  if (point.has(kThreadCount)) launch.threads = point[kThreadCount];
  if (point.has(kBind)) launch.binding = point[kBind];
  if (point.has(kPages)) launch.pages = point[kPages];
  return spec;
}

int effort_of(const Launch& launch) {
  if (launch.placement == kAsIs) return 0;
  const PageKind usual_pages =
      huge_page_setting("enabled") == "always" ? PageKind::huge : PageKind::base;
  int effort = kEffortsPerPlacement * placement_effort(launch.placement);
  if (launch.threads && launch.threads->unit == ThreadCount::Unit::cpus) ++effort;
  if (launch.binding != Binding::spread) ++effort;
  if (launch.pages && launch.pages != usual_pages) ++effort;
  return effort;
}

std::optional<std::string> lack_of_memory(const MemoryPolicy& memory, double needed,
                                          const Machine& machine) {
  if (memory.mode != MemoryMode::bind) return std::nullopt;
  Bytes room = 0;
  for (const int node : memory.node_ids()) room += machine.node(node).size;
  if (needed <= kLargestShareOfBoundNodes * static_cast<double>(room)) return std::nullopt;
  return fmt::format("the program needs {}, and node {} has {}; {} would spill over",
                     format_size(static_cast<Bytes>(needed)), format_ids(memory.node_ids()),
                     format_size(room), kPreferred);
}

// "4 ranks x 8 threads", where the rival's name does not say it.
std::string size_note(const Rival& rival, const Launch& launch) {
  if (!rival.threads) return "";
  const std::string threads = count_of(*rival.threads, "thread");
  if (rival.ranks) return fmt::format("{} x {}", count_of(*rival.ranks, "rank"), threads);
  const bool is_named = launch.threads && launch.threads->unit == ThreadCount::Unit::threads;
  return is_named ? "" : threads;
}

Case& add_rival(Plan& plan, const Point& point, const RivalSpec& spec, const Rival& rival,
                const Mapping& mapping) {
  // Nothing is known of the program's size, so it never counts as fitting a cache.
  constexpr Bytes kUnknownSize = UINT64_MAX;
  const Seating seats =
      rival.threads && !rival.ranks ? mapping.seat(*rival.threads) : mapping.seat_all();
  Case& planned = plan.add(point, mapping, seats, kUnknownSize);
  if (rival.threads > std::ssize(rival.cpus)) planned.fidelity = Fidelity::oversubscribed;
  for (const int node : mapping.machine().node_ids()) planned.demand[node] = 0;
  planned.skip_if(rival.obstacle);
  if (spec.launch.placement != kAsIs && mapping.machine().is_host)
    planned.skip_if(mover_refusal(spec.launch.placement, mapping));

  Words command = rival.invocation.launch;
  append(command, rival.invocation.program);
  planned.facts = {.effort = effort_of(spec.launch),
                   .is_baseline = spec.launch.placement == kAsIs,
                   .command = shell_command(command),
                   .recipe = rival.recipe,
                   .note = size_note(rival, spec.launch)};
  return planned;
}

Plan empty_plan(const Question& question, const TimingOptions& options,
                const std::string& rival_axis) {
  const bool by_wall_time = options.metric.empty();
  Plan plan{{"advise", "the program " + shell_command(question.command),
             by_wall_time ? metric::kTime : metric::kProgramCost},
            {}};
  plan.section({.also = {metric::kMemoryNode, metric::kThreadsNode, metric::kHugeFraction,
                         metric::kMoved, metric::kMigrations},
                .x = rival_axis});
  if (!by_wall_time) plan.info.sections.back().also.emplace_back(metric::kTime);
  for (const std::string& note : question.notes) plan.note(note);
  if (question.uses_srun)
    plan.note("Slurm starts the ranks, so other work on the node could not be told from theirs");
  return plan;
}

void skip_repeated_launches(Plan& plan, const std::string& rival_axis) {
  Strings first_with;
  for (Case& planned : plan.cases) {
    if (!planned.skip.empty()) continue;
    const auto [first, is_new] = first_with.emplace(planned.facts.command, planned[rival_axis]);
    if (!is_new) planned.skip = "here it is the same launch as " + first->second;
  }
}

void list_rival_axes(Plan& plan, const std::string& rival_axis) {
  const auto has_fewer_axes = [](const Case& first, const Case& second) {
    return first.axes.size() < second.axes.size();
  };
  for (const auto& [axis, value] : std::ranges::max_element(plan.cases, has_fewer_axes)->axes)
    plan.info.axes.push_back({axis, axis == rival_axis ? AxisRole::rival : AxisRole::category});
}

}  // namespace

Advice plan_advice(const Question& question, const TimingOptions& options, TimedProgram& program,
                   const Mapping& mapping) {
  const Sweep points = rivals_of(question);
  const bool by_setting = std::any_of(points.begin(), points.end(), [&](const Point& point) {
    return labels_of(question, point).size() > 1;
  });
  const std::string rival_axis = by_setting ? kSetting.name : kPlacement.name;
  Advice advice{empty_plan(question, options, rival_axis)};

  for (const Point& point : points) {
    const RivalSpec spec = spec_at(question, point, program);
    Rival rival = make_rival(spec, mapping);
    Invocation& invocation = rival.invocation;
    invocation.name = join(labels_of(question, point), " / ");
    Case& planned =
        add_rival(advice.plan, by_setting ? point.with(kSetting, invocation.name) : point, spec,
                  rival, mapping);
    planned.skip_if(lack_of_memory(invocation.memory, program.private_bytes(), mapping.machine()));
    planned.seconds = program.seconds();
    if (advice.warm_up.program.empty() && !rival.obstacle) advice.warm_up = invocation;
    planned.prepare = [&program, invocation, warm_up = advice.warm_up] {
      program.warm_up(warm_up);
      program.prepare(invocation);
    };
    planned.run = [&program, invocation](Trial& trial) { program.run(invocation, trial); };
  }
  if (advice.warm_up.program.empty())
    throw InputError("no rival can run: {}", advice.plan.cases.front().skip);
  if (!question.is_as_released) skip_repeated_launches(advice.plan, rival_axis);
  list_rival_axes(advice.plan, rival_axis);
  return advice;
}

}  // namespace numagauge
