#include <omp.h>

#include <numeric>

#include "placement/data.hpp"
#include "placement/placement.hpp"
#include "placement/public/numagauge/placement.hpp"
#include "placement/work/scheduler.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

// Under OMP_PROC_BIND, libgomp has confined the caller to its first place. A library cannot look
// at the mask before that, but the places together give it back.
Mapping host_mapping(const std::string& layout) {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const std::size_t known = cpus.size();
    cpus.resize(known + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, &cpus[known]);
  }
  const std::vector<int> own = thread_cpus();
  if (!cpus.empty()) bind_thread(cpus);
  granted_cpus();
  bind_thread(own);
  Machine machine = Machine::host();
  Layout chosen = Layout::named(layout, machine);
  return {std::move(chosen), std::move(machine)};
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

// A unit is whole pages and whole elements, so that parts need no padding and the array has no
// gaps.
std::shared_ptr<Placer::Storage> Placer::allocate_bytes(std::size_t count, std::size_t element_size,
                                                        bool read_only, const Visitor& initialise) {
  if (count > (Bytes{1} << 50) / element_size)
    throw InputError("{} elements are more than any memory holds", count);
  const auto unit_for = [&](PageKind kind) {
    return std::lcm<Bytes>(page_size(kind), element_size);
  };
  const Seating& seats = state_->team.seats();
  const bool large =
      count * element_size / unit_for(PageKind::huge) >= 16 * seats.size() && !huge_page_refusal();
  const PageKind pages = large ? PageKind::huge : PageKind::base;
  const std::size_t per_unit = unit_for(pages) / element_size;
  const auto fill = [&](std::size_t unit, std::byte* at) {
    initialise(at, unit * per_unit, std::min(count, (unit + 1) * per_unit));
  };
  const DataSpec spec{Partition::even(std::max<std::size_t>(1, divide_up(count, per_unit)), seats),
                      {{"array", unit_for(pages), read_only, fill}}};
  if (const auto refusal = MemoryBudget::of(state_->mapping.machine())
                               .refusal(Data::demand(spec, state_->placement.pages, pages,
                                                     state_->mapping, seats))) {
    throw InputError("the array does not fit under {}: {}", state_->placement.name, *refusal);
  }
  return std::make_shared<Storage>(*state_, spec, pages, count, per_unit);
}

void* Placer::data_of(const Storage& storage) { return storage.data.unit(0, 0, 0); }

void Placer::visit(Storage& storage, const Visitor& body) {
  storage.scheduler.begin_pass();
  storage.scheduler.for_each([&](const Worker& worker, Units units) {
    body(storage.data.unit(0, 0, worker.cluster), units.begin * storage.per_unit,
         std::min(storage.count, units.end * storage.per_unit));
  });
}

double Placer::local_fraction_of(Storage& storage) {
  storage.data.take_census();
  const auto fraction = storage.data.local_fraction(storage.scheduler.visits());
  if (!fraction) throw Error("there is no local fraction before a for_each has touched the array");
  return *fraction;
}

}  // namespace numagauge
