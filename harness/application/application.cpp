#include "harness/application/application.hpp"

#include <algorithm>
#include <set>

#include "harness/application/application_trial.hpp"
#include "placement/pages/huge_pages.hpp"
#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

constexpr const char* kScalingTitle = "scaling";

// A default size leaves the rest of the memory for the padding of parts to whole pages.
constexpr double kUsableShareOfMachine = 0.85;
constexpr Bytes kUsablePercentOfNode = 80;

std::vector<Placement> every_placement(const Mapping& mapping, WorkKind work) {
  std::vector<Placement> placements;
  for (const std::string& name : Placement::names())
    placements.push_back(Placement::parse(name, mapping, work));
  return placements;
}

Section application_section(const std::vector<int>& thread_counts, WorkKind work) {
  const bool has_one_thread = std::count(thread_counts.begin(), thread_counts.end(), 1) > 0;
  if (has_one_thread && thread_counts.size() > 2) {
    return {.title = kScalingTitle,
            .metric = metric::kSpeedup,
            .also = {metric::kEfficiency, metric::kTime},
            .x = "threads",
            .series = "placement",
            .reading = Reading::saturation};
  }
  if (work == WorkKind::discovered) {
    return {.also = {metric::kLocalFraction, metric::kItemsCluster, metric::kImbalance,
                     metric::kSteals}};
  }
  return {.also = {metric::kBandwidth, metric::kLocalFraction, metric::kSetup, metric::kFirstPass,
                   metric::kBreakEven}};
}

void arrange_as_in_paper(Section& section, const Section& table) {
  section.x = table.x;
  section.series = table.series;
  section.pivot = table.pivot;
  section.labels = table.labels;
}

// Cases with the same input and size share their serial reference.
Coordinates problem_at(const Point& point) {
  Coordinates problem;
  for (const auto& coordinate : point.coordinates()) {
    if (coordinate.first == "input" || coordinate.first == "size") problem.push_back(coordinate);
  }
  return problem;
}

}  // namespace

ApplicationPlanner::ApplicationPlanner(Request& request, Plan& plan, WorkKind work)
    : request_(request),
      plan_(plan),
      work_(work),
      threads_(request),
      placement_axis_(placement_axis(work)),
      placements_(request.values(placement_axis_, every_placement(request.mapping, work))) {
  if (!threads_.part_of_machine().empty()) {
    plan.note(fmt::format("to keep its time, quick uses {}; 'numagauge run {}' uses all",
                          threads_.part_of_machine(), plan.info.name));
  }
  plan.section(application_section(threads_.counts(), work));
  const auto& table = request.choices().table;
  if (table && section().title != kScalingTitle) arrange_as_in_paper(section(), *table);
}

Bytes ApplicationPlanner::default_size(double overhead, Bytes multiple) {
  const MemoryBudget& budget = request_.room;
  const std::vector<int> nodes = request_.mapping.near_nodes();
  const bool replicated =
      std::any_of(placements_.begin(), placements_.end(),
                  [](const Placement& rival) { return rival.pages.replicates; });
  const double copies = (replicated ? static_cast<double>(nodes.size()) : 1) + overhead;

  auto limit =
      static_cast<Bytes>(kUsableShareOfMachine * static_cast<double>(budget.whole) / copies);
  // A rival may put the whole set on any one node.
  for (const int node : nodes)
    limit = std::min(limit, budget.nodes.at(node) * kUsablePercentOfNode / 100);
  return shrink_to(limit, multiple * threads_.memory_sized_set(), plan_.info.notes);
}

void ApplicationPlanner::add(const Sweep& sweep, bool default_sized,
                             const std::function<Workload(const Point&, const Seating&)>& make) {
  std::set<Coordinates> prepared;
  for (const Point& own : threads_.over(sweep)) {
    const Seating seats = threads_.seats_at(own);
    const auto workload = std::make_shared<const Workload>(make(own, seats));
    for (const Point& point : common_axes(own, *workload)) {
      Case& planned = add_case(point, seats, workload);
      check_fit(planned, point, default_sized);
      link_to_serial_start(planned, point);
      link_to_one_thread(planned, point);
      const bool first_of_its_problem = prepared.insert(problem_at(own)).second;
      if (first_of_its_problem) planned.prepare_seconds = workload->prepare_seconds;
    }
  }
}

Sweep ApplicationPlanner::common_axes(const Point& own, const Workload& workload) {
  Runtime usual_runtime = Runtime::openmp;
  if (request_.values(kRuntime).empty() && threads_.most() > openmp_thread_limit()) {
    usual_runtime = Runtime::pthreads;
    plan_.note(
        "OMP_THREAD_LIMIT allows too few threads, so it runs on pthreads; unset it for OpenMP");
  }
  const Bytes mean_array_size = workload.data.bytes() / workload.data.arrays.size();
  const PageKind pages = usual_pages(mean_array_size, request_.mapping.clusters());
  const Sweep sweep = Sweep(own)
                          .over(kRuntime, request_.values(kRuntime, {usual_runtime}))
                          .over(kPages, request_.values(kPages, {pages}));
  return over_queue_limits(sweep, request_, work_).over(placement_axis_, placements_);
}

Case& ApplicationPlanner::add_case(const Point& point, const Seating& seats,
                                   const std::shared_ptr<const Workload>& workload) {
  const ApplicationCase setup{.mapping = request_.mapping,
                              .seats = seats,
                              .runtime = point[kRuntime],
                              .placement = point[placement_axis_],
                              .pages = point[kPages],
                              .limits = queue_limits_at(point),
                              .work = work_,
                              .workload = workload};
  const Seating& all_seats = workload->all_seats.empty() ? seats : workload->all_seats;
  Case& planned = plan_.add(point, request_.mapping, all_seats, workload->data.bytes());
  planned.run = [setup](Trial& trial) { run_application(setup, trial); };
  planned.prepare = workload->prepare;
  planned.facts.part_of_machine = threads_.part_of_machine();
  describe_case(setup, planned);
  return planned;
}

void ApplicationPlanner::check_fit(Case& planned, const Point& point, bool default_sized) const {
  const auto refusal = request_.room.refusal(planned.demand);
  if (!refusal) return;
  const std::string message = fmt::format(
      "{} does not fit under {}: {}; choose a smaller size or input, or free some memory",
      plan_.info.name, point[placement_axis_].name, *refusal);
  if (!default_sized) throw InputError("{}", message);
  planned.skip_if(message);
}

// The metric `break_even` is taken against the rival that stands for the unchanged program.
void ApplicationPlanner::link_to_serial_start(Case& planned, const Point& point) const {
  const auto serial =
      std::find_if(placements_.begin(), placements_.end(), [](const Placement& rival) {
        return rival.policy->is_unchanged_program && rival.is_plain();
      });
  if (serial == placements_.end() || serial->name == point[placement_axis_].name) return;
  planned.facts.serial_case = point.with(placement_axis_, *serial).name();
  planned.facts.rivals = static_cast<int>(placements_.size());
}

// Speed-up and efficiency are taken against the same case on one thread.
void ApplicationPlanner::link_to_one_thread(Case& planned, const Point& point) {
  if (threads_.counts().size() == 1) return;
  const std::string alone = point.with(kThreads, 1).name();
  planned.ratios = {{metric::kSpeedup, metric::kTime, alone, true},
                    {metric::kEfficiency, metric::kTime, alone, true, 1.0 / point[kThreads]}};
  const bool on_the_way_up = section().title == kScalingTitle && point[kThreads] < threads_.most();
  if (on_the_way_up) planned.facts.judged = false;
}

}  // namespace numagauge
