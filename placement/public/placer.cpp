#include <numeric>

#include "placement/data.hpp"
#include "placement/existing/caller_openmp.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/placement.hpp"
#include "placement/public/numagauge/placement.hpp"
#include "placement/work/scheduler.hpp"
#include "topology/discovery.hpp"

namespace numagauge {
namespace {

// An array of more bytes than this is a mistake, and its size might overflow.
constexpr Bytes kLargestArray = Bytes{1} << 50;

Mapping host_mapping(const std::string& layout) {
  Machine machine = host_with_cpus(caller_openmp::reachable_cpus());
  Layout chosen = Layout::named(layout, machine);
  return {std::move(chosen), std::move(machine)};
}

// The caller is one of the team only during a call. Threads that it starts inherit its mask, so a
// caller that stayed pinned would crowd all of the program's own threads onto one CPU.
class PinnedCaller {
 public:
  explicit PinnedCaller(Team& team) : team_(team) { team_.pin_caller(); }
  PinnedCaller(const PinnedCaller&) = delete;
  PinnedCaller& operator=(const PinnedCaller&) = delete;
  ~PinnedCaller() { team_.unpin_caller(); }

 private:
  Team& team_;
};

}  // namespace

struct Placer::State {
  State(const std::string& name, const std::string& layout, int threads)
      : mapping(host_mapping(layout)),
        placement(Placement::parse(name, mapping, WorkKind::known)),
        team(mapping, threads > 0 ? mapping.seat(threads) : mapping.seat_all(), Runtime::pthreads) {
    team.unpin_caller();
    placement.check_mover();
  }

  Mapping mapping;
  Placement placement;
  Team team;
};

class Placer::Storage {
 public:
  Storage(State& state, const DataSpec& spec, PageKind pages, std::size_t elements,
          std::size_t elements_per_unit)
      : team(state.team),
        count(elements),
        per_unit(elements_per_unit),
        data(spec, state.placement.pages, pages, state.team),
        scheduler(state.team, spec.partition, usual_grain(spec.partition), state.placement.schedule,
                  {}, 1) {
    data.check_start("when it had been written");
    data.release();
  }

  Team& team;
  std::size_t count;
  std::size_t per_unit;
  Data data;
  Scheduler scheduler;
};

Placer::Placer(const std::string& placement, const std::string& layout, int threads)
    : state_(std::make_unique<State>(placement, layout, threads)) {}

Placer::~Placer() = default;

std::shared_ptr<Placer::Storage> Placer::allocate_bytes(std::size_t count, std::size_t element_size,
                                                        bool read_only, const Visitor& initialise) {
  if (count > kLargestArray / element_size)
    throw InputError("{} elements are more than any memory holds", count);
  const Seating& seats = state_->team.seats();
  const PageKind pages = usual_pages(count * element_size, state_->mapping.clusters());
  // A unit is whole pages and whole elements, so that parts need no padding.
  const Bytes unit_bytes = std::lcm<Bytes>(base_page_size(), element_size);
  const std::size_t per_unit = unit_bytes / element_size;
  const std::size_t units = std::max<std::size_t>(1, divide_up(count, per_unit));
  const auto fill = [&](std::size_t unit, std::byte* at) {
    initialise(at, unit * per_unit, std::min(count, (unit + 1) * per_unit));
  };
  const DataSpec spec{.partition = Partition::even(units, seats),
                      .arrays = {{"array", unit_bytes, read_only, fill}},
                      .has_no_gaps = true};

  const Machine& machine = state_->mapping.machine();
  const Demand demand = Data::demand(spec, state_->placement.pages, pages, state_->mapping, seats);
  if (const auto refusal = MemoryBudget::of(machine).refusal(demand))
    throw InputError("the array does not fit under {}: {}", state_->placement.name, *refusal);
  displace_page_cache(machine, demand, pages);
  const PinnedCaller pinned(state_->team);
  return std::make_shared<Storage>(*state_, spec, pages, count, per_unit);
}

void* Placer::data_of(const Storage& storage) { return storage.data.unit(0, 0, 0); }

void Placer::visit(Storage& storage, const Visitor& body) {
  const PinnedCaller pinned(storage.team);
  storage.scheduler.begin_pass();
  const auto visit_units = [&](const Worker& worker, Units units) {
    body(storage.data.unit(0, 0, worker.cluster), units.begin * storage.per_unit,
         std::min(storage.count, units.end * storage.per_unit));
  };
  storage.scheduler.for_each(visit_units, Scheduler::Portion::claim);
}

double Placer::local_fraction_of(Storage& storage) {
  storage.data.take_census();
  const auto fraction = storage.data.local_fraction(storage.scheduler.visits());
  if (!fraction) throw Error("there is no local fraction before a for_each has touched the array");
  return *fraction;
}

}  // namespace numagauge
