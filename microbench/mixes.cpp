// Mixes of reads and writes: the bytes a second that the memory controllers carry, all cores at
// once.
//
// Why this is sound: a non-temporal store writes its line without reading it, and an ordinary one
// reads the line and later writes it back. Each mix is the kernel that gives its ratio with the
// chosen stores. The window opens only after the caches have filled with this kernel's lines, so
// that every line which it makes dirty pushes another one out to memory.
#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"

namespace numagauge::microbench::mixes {
namespace {

constexpr double kBudgetSeconds = 10;
// For estimates: a slow server's traffic while the caches fill, and again while they are emptied.
constexpr double kSettlingBytesPerSecondOfCore = 1.5e9;

enum class Mix { read, three_to_one, two_to_one, one_to_one, triad, write };
const Names<Mix> kMixNames{"mix",
                           {axis_value::kRead, axis_value::kThreeToOne, axis_value::kTwoToOne,
                            axis_value::kOneToOne, axis_value::kTriad, axis_value::kWrite}};
enum class StoreKind { none, ordinary, non_temporal };
const Names<StoreKind> kStoreNames{
    "kind of store", {axis_value::kNoStores, axis_value::kOrdinary, axis_value::kNonTemporal}};
enum class Order { sequential, random };
const Names<Order> kOrderNames{"order", {axis_value::kSequential, axis_value::kRandom}};

const Axis<Mix> kMix =
    choice_axis(axis_name::kMix, "reads to writes, at the memory controller", kMixNames);
const Axis<StoreKind> kStores = choice_axis(axis_name::kStores, "how a mix writes", kStoreNames);
const Axis<Order> kOrder = choice_axis(axis_name::kOrder, "of the cache lines", kOrderNames);

struct Kernel {
  Mix mix;
  StoreKind stores;
  Operation operation;
};
// Ordinary stores cannot give writes alone, since each brings a read.
constexpr std::array<Kernel, 10> kKernels{{
    {Mix::read, StoreKind::none, Operation::read},
    {Mix::three_to_one, StoreKind::ordinary, Operation::add},
    {Mix::three_to_one, StoreKind::non_temporal, Operation::add_three},
    {Mix::two_to_one, StoreKind::ordinary, Operation::copy},
    {Mix::two_to_one, StoreKind::non_temporal, Operation::add},
    {Mix::one_to_one, StoreKind::ordinary, Operation::write},
    {Mix::one_to_one, StoreKind::non_temporal, Operation::copy},
    {Mix::triad, StoreKind::ordinary, Operation::triad},
    {Mix::triad, StoreKind::non_temporal, Operation::triad},
    {Mix::write, StoreKind::non_temporal, Operation::write},
}};

// An ordinary store's line passes the controller twice.
double traffic_per_payload(const TrafficSpec& spec) {
  const auto arrays = static_cast<double>(arrays_of(spec.operation));
  return spec.ordinary_stores ? (arrays + 1) / arrays : 1;
}

void measure(Trial& trial, const Seating& seats, const TrafficSpec& spec, double window) {
  Traffic traffic(trial, spec);
  const std::vector<Load> loads = traffic.streams();
  Flow flow;
  trial.measure({
      .threads = seats,
      .warm_up = [&](Team& team) { traffic.fill_caches(team, loads); },
      .body = [&](Team& team) { flow = stream_for(team, loads, trial.window(window)); },
      .verify = [&](Team& team) { traffic.finish(team); },
  });
  trial.report(metric::kTraffic, flow.gigabytes_per_second() * traffic_per_payload(spec));
  trial.report(metric::kBandwidth, flow.gigabytes_per_second());
  trial.report(kBytesMoved, traffic.bytes_moved());
}

// The mix `read` makes no stores, so it is measured whichever kind is chosen.
std::vector<Kernel> chosen_kernels(Request& request) {
  const std::vector<StoreKind> kinds = request.values(kStores, every(kStoreNames));
  std::vector<Kernel> chosen;
  for (const Mix mix : request.values(kMix, every(kMixNames))) {
    for (const Kernel& kernel : kKernels) {
      const bool stores_fit = mix == Mix::read || std::ranges::count(kinds, kernel.stores) > 0;
      if (kernel.mix == mix && stores_fit) chosen.push_back(kernel);
    }
  }
  if (chosen.empty()) {
    throw InputError(
        "those stores give none of those mixes (only non-temporal ones give 'write'); leave "
        "--stores out");
  }
  return chosen;
}

void add_kernel(Probe& probe, const Point& point, Operation operation, double window) {
  const Seating seats = probe.mapping.seat(point[kThreads]);
  const std::optional<std::vector<int>> banks = probe.banks_on(point[kPath]);
  if (!banks) {
    probe.add(point, seats, {{kNowhere, point[kSize]}}, 0).skip_if(std::string(kNeedsSecondNode));
    return;
  }
  const TrafficSpec spec{.operation = operation,
                         .nodes = nodes_by_cluster(seats, probe.mapping, *banks),
                         .size = point[kSize],
                         .pages = point[kProbePages],
                         .ordinary_stores = point[kStores] == StoreKind::ordinary,
                         .scattered = point[kOrder] == Order::random};
  const double settling_seconds =
      static_cast<double>(spec.size) /
      (kSettlingBytesPerSecondOfCore * static_cast<double>(seats.size()));
  // The cases of one kernel share their buffers, and other kernels' need not be in memory with
  // them.
  const std::string batch = fmt::format("{} {}", fmt::underlying(operation),
                                        point.name_by({&kProbePages, &kSize, &kThreads}));
  Case& added = probe.add(point, seats, spec.demand(), window + settling_seconds, batch);
  added.run = [=](Trial& trial) { measure(trial, seats, spec, window); };
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const std::vector<Kernel> kernels = chosen_kernels(request);
  const auto orders = [&](const Point& point) {
    const bool saves_time = probe.brief() && point[kPath] == Path::remote;
    return request.values(kOrder, saves_time ? std::vector{Order::sequential} : every(kOrderNames));
  };
  const Sweep sections = Sweep().over(kPath, probe.paths({Path::local})).over_each(kOrder, orders);
  // Windows are up to twice the usual length, as for the whole machine's `bandwidth`.
  const double window = 2 * probe.window(2 * sections.size() * kernels.size(), kBudgetSeconds);

  for (const Point& start : sections) {
    plan.section({.title = fmt::format("{} memory in {} order", kPath.show(start[kPath]),
                                       kOrder.show(start[kOrder])),
                  .also = {metric::kBandwidth},
                  .x = kMix.name,
                  .series = kStores.name});
    for (const Kernel& kernel : kernels) {
      const Sweep sweep =
          Sweep(start.with(kMix, kernel.mix).with(kStores, kernel.stores))
              .over(kProbePages, probe.pages())
              .over(kSize, probe.sizes_for_all_cores())
              .over(kThreads, thread_counts(request, {request.mapping.layout().cores()}));
      for (const Point& point : sweep) add_kernel(probe, point, kernel.operation, window);
    }
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = probe_name::kMixes,
     .summary = "the whole machine's traffic for each mix of reads and writes, as MLC counts it",
     .metric = metric::kTraffic,
     .order = 35,
     .flags = {&kMix, &kStores, &kOrder, &kPath, &kThreads, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::mixes
