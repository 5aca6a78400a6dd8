#include <omp.h>

#include <numeric>

#include "placement/data.hpp"
#include "placement/placement.hpp"
#include "placement/public/numagauge/placement.hpp"
#include "placement/work/scheduler.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

// An array of more bytes than this is a mistake, and its size might overflow.
constexpr Bytes kLargestArray = Bytes{1} << 50;
// With fewer huge pages for each thread, the threads' slices would be too uneven.
constexpr std::size_t kFewestHugeUnitsPerThread = 16;

std::vector<int> cpus_of_openmp_places() {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> of_place(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, of_place.data());
    cpus.insert(cpus.end(), of_place.begin(), of_place.end());
  }
  return cpus;
}

// Under OMP_PROC_BIND, libgomp has confined the caller to its first place. A library cannot look
// at the mask before that, but the places together give it back.
Mapping host_mapping(const std::string& layout) {
  const std::vector<int> own = thread_cpus();
  const std::vector<int> places = cpus_of_openmp_places();
  if (!places.empty()) bind_thread(places);
  granted_cpus();  // its first call records the caller's mask
  bind_thread(own);

  Machine machine = Machine::host();
  Layout chosen = Layout::named(layout, machine);
  return {std::move(chosen), std::move(machine)};
}

// A unit is whole pages and whole elements, so that parts need no padding and the array has no
// gaps.
Bytes unit_size(PageKind pages, std::size_t element_size) {
  return std::lcm<Bytes>(page_size(pages), element_size);
}

PageKind pages_for(Bytes size, std::size_t element_size, std::size_t threads) {
  const Bytes huge_units = size / unit_size(PageKind::huge, element_size);
  const bool large = huge_units >= kFewestHugeUnitsPerThread * threads;
  return large && !huge_page_refusal() ? PageKind::huge : PageKind::base;
}

}  // namespace

struct Placer::State {
  State(const std::string& name, const std::string& layout, int threads)
      : mapping(host_mapping(layout)),
        placement(Placement::parse(name, mapping, WorkKind::known)),
        team(mapping, threads > 0 ? mapping.seat(threads) : mapping.seat_all(), Runtime::pthreads) {
  }

  Mapping mapping;
  Placement placement;
  Team team;
};

class Placer::Storage {
 public:
  Storage(State& state, const DataSpec& spec, PageKind pages, std::size_t elements,
          std::size_t elements_per_unit)
      : count(elements),
        per_unit(elements_per_unit),
        data(spec, state.placement.pages, pages, state.team),
        scheduler(state.team, spec.partition, usual_grain(spec.partition), state.placement.schedule,
                  {}, 1) {
    data.release();
  }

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
  const PageKind pages = pages_for(count * element_size, element_size, seats.size());
  const Bytes unit_bytes = unit_size(pages, element_size);
  const std::size_t per_unit = unit_bytes / element_size;
  const std::size_t units = std::max<std::size_t>(1, divide_up(count, per_unit));
  const auto fill = [&](std::size_t unit, std::byte* at) {
    initialise(at, unit * per_unit, std::min(count, (unit + 1) * per_unit));
  };
  const DataSpec spec{Partition::even(units, seats), {{"array", unit_bytes, read_only, fill}}};

  const Machine& machine = state_->mapping.machine();
  const Demand demand = Data::demand(spec, state_->placement.pages, pages, state_->mapping, seats);
  if (const auto refusal = MemoryBudget::of(machine).refusal(demand))
    throw InputError("the array does not fit under {}: {}", state_->placement.name, *refusal);
  displace_page_cache(machine, demand, pages);
  return std::make_shared<Storage>(*state_, spec, pages, count, per_unit);
}

void* Placer::data_of(const Storage& storage) { return storage.data.unit(0, 0, 0); }

void Placer::visit(Storage& storage, const Visitor& body) {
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
