#include "harness/application/application.hpp"

#include "harness/application/application_trial.hpp"

namespace numagauge {
namespace {

constexpr int kLongestQueue = 1'000'000;
// Each repetition under next-touch writes its set from one core and then moves it, at about a
// gigabyte a second. This much in all keeps quick within five minutes.
constexpr Bytes kLargestQuickSet = 6 * kGiB;

const Axis<Placement> kAnyPlacement = placement_axis(WorkKind::known);
const Axis<Runtime> kRuntime = choice_axis("runtime", "threads", kRuntimeNames);
const Axis<QueueLevels> kQueues =
    choice_axis("queues", "the lowest shared level of the clustered queues", kQueueLevelNames);
const Axis<int> kPrivateItems =
    integer_axis("private-items", "items that a core's own queue holds (4)", 0, kLongestQueue);
const Axis<int> kShareLength = integer_axis(
    "share-length", "items in a cluster's queue before its cores keep any (10 for 4 threads)", 0,
    kLongestQueue);
const Axis<int> kStealLimit = integer_axis(
    "steal-limit", "the most items that one raid takes (20 for 4 threads)", 1, kLongestQueue);
const Axis<int> kProtectedLength = integer_axis(
    "protected-length", "items that raids leave in a queue (10 for 4 threads)", 0, kLongestQueue);

QueueLimits limits_at(const Point& point) {
  QueueLimits limits;
  if (point.has(kPrivateItems)) limits.private_items = point[kPrivateItems];
  if (point.has(kShareLength)) limits.share_length = point[kShareLength];
  if (point.has(kStealLimit)) limits.steal_limit = point[kStealLimit];
  if (point.has(kProtectedLength)) limits.protected_length = point[kProtectedLength];
  if (point.has(kQueues)) limits.levels = point[kQueues];
  return limits;
}

// Huge pages, unless parts are so small that their padding would outweigh them.
PageKind usual_pages(const DataSpec& data, const Mapping& mapping) {
  const bool large =
      data.bytes() / data.arrays.size() / mapping.clusters() >= 2 * page_size(PageKind::huge);
  return large && !huge_page_refusal() ? PageKind::huge : PageKind::base;
}

double guess_seconds(const ApplicationCase& one, const Demand& demand) {
  const auto gigabytes = static_cast<double>(one.workload->data.bytes()) / 1e9;
  const double cores = one.mapping.machine().count_cores(cpus_of(one.seats));
  // One bank's controller, not the cores, limits a pass and a parallel start on a large machine.
  const double pass = std::max(one.workload->serial_seconds / cores, gigabytes / 60);
  const PagePolicy& pages = one.placement.pages;
  const double start = static_cast<double>(total(demand)) / 1e9 /
                       (pages.serial_start ? 3 : std::min(3 * cores, 30.0));
  const double moving = pages.mover ? pages.mover->guess_seconds(gigabytes) : 0;
  return 0.1 + 2 * pass + start + moving + gigabytes / 20;
}

}  // namespace

Axis<Placement> placement_axis(WorkKind work) {
  return {{"placement",
           fmt::format("{}; with banks as in interleave:0=3/2=1; or PAGES+SCHEDULE",
                       join(Placement::names())),
           Flag::Form::list, AxisRole::rival},
          [work](std::string_view text, const Mapping& mapping) {
            return Placement::parse(text, mapping, work);
          },
          [](const Placement& placement) { return placement.name; }};
}

std::vector<const Flag*> application_flags(std::vector<const Flag*> own) {
  own.insert(own.end(), {&kAnyPlacement, &kThreads, &kBind, &kRuntime, &kPages, &kQueues,
                         &kPrivateItems, &kShareLength, &kStealLimit, &kProtectedLength});
  return own;
}

ApplicationPlanner::ApplicationPlanner(Request& request, Plan& plan, WorkKind work)
    : request_(request),
      plan_(plan),
      work_(work),
      placement_axis_(placement_axis(work)),
      threads_(thread_counts(request, {request.mapping.layout().cores()})),
      bindings_(request.values(kBind)) {
  if (request.keeps_time && !request.given(kThreads) && !request.given(kBind) &&
      !request.given({"size"}))
    keep_time();
  for (const std::string& name : Placement::names())
    placements_.push_back(Placement::parse(name, request.mapping, work));
  placements_ = request.values(placement_axis_, placements_);

  if (threads_.size() > 2 && std::count(threads_.begin(), threads_.end(), 1) > 0) {
    plan.section({.title = "scaling",
                  .metric = metric::kSpeedup,
                  .also = {metric::kEfficiency, metric::kTime},
                  .x = "threads",
                  .series = "placement",
                  .reading = Reading::saturation});
  } else if (work == WorkKind::discovered) {
    plan.section({.also = {metric::kLocalFraction, metric::kItemsCluster, metric::kImbalance,
                           metric::kSteals}});
  } else {
    plan.section({.also = {metric::kBandwidth, metric::kLocalFraction, metric::kSetup,
                           metric::kFirstPass, metric::kBreakEven}});
  }
  if (const auto& table = request.choices().table; table && section().title.empty()) {
    section().x = table->x;
    section().series = table->series;
    section().pivot = table->pivot;
    section().labels = table->labels;
  }
}

// Whole clusters are left out, so that those which remain load their banks as they otherwise would.
void ApplicationPlanner::keep_time() {
  const Mapping& mapping = request_.mapping;
  for (int clusters = mapping.clusters() / 2; memory_sized_set() > kLargestQuickSet && clusters > 1;
       clusters /= 2) {
    int threads = 0;
    for (int id = 0; id < clusters; ++id)
      threads += static_cast<int>(mapping.cluster(id).cpus.size());
    threads_ = {threads};
    bindings_ = {Binding::close};
    part_ = fmt::format("{} of {} clusters", clusters, mapping.clusters());
  }
  if (!part_.empty())
    plan_.note(fmt::format("to keep its time, quick uses {}; 'numagauge run {}' uses all", part_,
                           plan_.info.name));
}

int ApplicationPlanner::most_threads() const {
  return *std::max_element(threads_.begin(), threads_.end());
}

Bytes ApplicationPlanner::memory_sized_set() const {
  const Mapping& mapping = request_.mapping;
  const bool close = bindings_ == std::vector{Binding::close};
  return memory_sized(mapping.machine(),
                      mapping.seat(most_threads(), close ? Binding::close : Binding::spread));
}

bool ApplicationPlanner::has_time_for_more() const {
  return !request_.keeps_time || 2 * memory_sized_set() <= kLargestQuickSet;
}

Bytes ApplicationPlanner::default_size(double overhead, Bytes multiple) {
  const Mapping& mapping = request_.mapping;
  const bool replicated = std::any_of(placements_.begin(), placements_.end(),
                                      [](const Placement& p) { return p.pages.replicates; });
  const double copies =
      (replicated ? static_cast<double>(mapping.near_nodes().size()) : 1) + overhead;
  // The margins are for the padding of parts to whole pages.
  auto limit = static_cast<Bytes>(0.85 * static_cast<double>(request_.room.whole) / copies);
  for (const int node : mapping.near_nodes())
    limit = std::min(limit, request_.room.nodes.at(node) * 8 / 10);
  return shrink_to(limit, multiple * memory_sized_set(), plan_.info.notes);
}

Sweep ApplicationPlanner::common_axes(const Point& own, const Workload& workload) {
  std::vector runtimes{Runtime::openmp};
  if (request_.values(kRuntime).empty() && most_threads() > openmp_thread_limit()) {
    runtimes = {Runtime::pthreads};
    plan_.note(
        "OMP_THREAD_LIMIT allows too few threads, so it runs on pthreads; unset it for OpenMP");
  }
  Sweep sweep =
      Sweep(own)
          .over(kRuntime, request_.values(kRuntime, runtimes))
          .over(kPages, request_.values(kPages, {usual_pages(workload.data, request_.mapping)}))
          .over(kQueues, request_.values(kQueues, work_ == WorkKind::discovered
                                                      ? std::vector{QueueLevels::cluster}
                                                      : std::vector<QueueLevels>{}));
  for (const Axis<int>* limit : {&kPrivateItems, &kShareLength, &kStealLimit, &kProtectedLength})
    sweep = sweep.over(*limit, request_.values(*limit));
  return sweep.over(placement_axis_, placements_);
}

void ApplicationPlanner::add(const Sweep& sweep, bool default_sized,
                             const std::function<Workload(const Point&, const Seating&)>& make) {
  std::set<std::string> prepared;
  for (const Point& own : sweep.over(kBind, bindings_).over(kThreads, threads_)) {
    const Seating seats =
        request_.mapping.seat(own[kThreads], own.has(kBind) ? own[kBind] : Binding::spread);
    const auto workload = std::make_shared<const Workload>(make(own, seats));
    const std::size_t first = plan_.cases.size();
    for (const Point& point : common_axes(own, *workload))
      add_case(point, seats, workload, default_sized);
    const std::string problem =
        lookup(own.coordinates(), "input") + lookup(own.coordinates(), "size");
    if (prepared.insert(problem).second)
      plan_.cases[first].prepare_seconds = workload->prepare_seconds;
  }
}

void ApplicationPlanner::add_case(const Point& point, const Seating& seats,
                                  const std::shared_ptr<const Workload>& workload,
                                  bool default_sized) {
  const Mapping& mapping = request_.mapping;
  const Placement& placement = point[placement_axis_];
  const ApplicationCase setup{mapping,          seats, point[kRuntime], placement, point[kPages],
                              limits_at(point), work_, workload};
  Case& one = plan_.add(point, mapping, workload->all_seats.empty() ? seats : workload->all_seats,
                        workload->data.bytes());
  one.run = [setup](Trial& trial) { run_application(setup, trial); };
  one.prepare = workload->prepare;
  one.demand = setup.demand();
  one.seconds = guess_seconds(setup, one.demand);
  one.demand[kNowhere] += workload->other_bytes;
  // The kernel's allocations are recorded for every node that is listed, and pages may move to any.
  for (const int node : mapping.near_nodes()) one.demand[node] += 0;
  if (const auto& mover = placement.pages.mover) {
    one.fresh_process = mover->needs_fresh_process;
    if (mapping.machine().is_host) one.skip_if(mover->refusal());
  }
  if (const auto refusal = request_.room.refusal(one.demand)) {
    const std::string message = fmt::format(
        "{} does not fit under {}: {}; choose a smaller size or input, or free some memory",
        plan_.info.name, placement.name, *refusal);
    if (!default_sized) throw InputError("{}", message);
    one.skip_if(message);
  }

  one.facts.pages = placement.pages_name;
  one.facts.schedule = placement.schedule.name;
  one.facts.pages_advice = placement.pages_advice;
  one.facts.schedule_advice = placement.schedule.advice;
  one.facts.advice_implies_schedule = placement.schedule.is_usual;
  one.facts.is_baseline = placement.policy->is_baseline && placement.is_plain();
  one.facts.pays_off_later = placement.policy->pays_off_later;
  one.facts.effort = placement.effort;
  if (!part_.empty()) one.facts.part_of_machine = part_;
  for (const Placement& rival : placements_) {
    if (!rival.policy->is_unchanged_program || !rival.is_plain() || placement.name == rival.name)
      continue;
    one.facts.serial_case = point.with(placement_axis_, rival).name();
    one.facts.rivals = static_cast<int>(placements_.size());
  }
  if (threads_.size() > 1) {
    const std::string alone = point.with(kThreads, 1).name();
    one.ratios = {{metric::kSpeedup, metric::kTime, alone, true},
                  {metric::kEfficiency, metric::kTime, alone, true, 1.0 / point[kThreads]}};
    if (section().title == "scaling" && point[kThreads] < most_threads()) one.facts.judged = false;
  }
}

}  // namespace numagauge
