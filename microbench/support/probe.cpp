#include "microbench/support/probe.hpp"

#include <numeric>

namespace numagauge::microbench {
namespace {

// A setting of presets, and no flag.
const Axis<Bytes> kPaperSize = bytes_axis("paper-size", "", kKiB, kGiB);

Axis<int> id_axis(const Flag& flag, const std::string& kind, int (Mapping::*count)() const) {
  const auto parse = [kind, count](std::string_view text, const Mapping& mapping) {
    const auto id = to_integer(text);
    if (!id || *id < 0 || *id >= (mapping.*count)()) {
      throw InputError("layout {} has no {} '{}'; choose from 0 to {} (see 'numagauge topo')",
                       mapping.layout().name, kind, text, (mapping.*count)() - 1);
    }
    return static_cast<int>(*id);
  };
  return {flag, parse, [](int id) { return std::to_string(id); }};
}

}  // namespace

Axis<int> cluster_axis() {
  return id_axis(
      {"cluster", "the clusters whose cores measure (all)", Flag::Form::list, AxisRole::row},
      "cluster", &Mapping::clusters);
}

Axis<int> bank_axis(const std::string& name, const std::string& help, AxisRole role) {
  return id_axis({name, help, Flag::Form::list, role}, "bank", &Mapping::banks);
}

std::vector<int> ids_below(int count) {
  std::vector<int> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

std::vector<Bytes> sizes_up_to(Bytes largest, SizeSteps steps) {
  std::set<Bytes> sizes{largest};
  for (Bytes size = kKiB; 5 * size < 4 * largest; size *= steps == SizeSteps::quadrupling ? 4 : 2) {
    sizes.insert(size);
    if (steps == SizeSteps::half_octaves && 15 * size < 8 * largest) sizes.insert(size + size / 2);
  }
  return {sizes.begin(), sizes.end()};
}

double warming_seconds(Bytes size, const Machine& machine, const Seating& core) {
  const Bytes reach = machine.cache_reach(cpus_of(core));
  return size >= 4 * reach ? 0 : static_cast<double>(std::min(size, reach)) * 2.5e-9;
}

int Probe::cluster_beside(int bank) const {
  const std::vector<int> clusters = ids_below(mapping.clusters());
  return *std::min_element(clusters.begin(), clusters.end(), [&](int a, int b) {
    return mapping.host_distance(a, bank) < mapping.host_distance(b, bank);
  });
}

std::vector<PageKind> Probe::pages(bool both) {
  // With 64 KiB base pages a huge one is 512 MiB, too coarse for a default.
  const bool huge = !huge_page_refusal() && page_size(PageKind::huge) <= 32 * kMiB;
  return request.values(
      kPages, both ? every(kPageKindNames) : std::vector{huge ? PageKind::huge : PageKind::base});
}

Bytes Probe::fitted(Bytes wanted, Bytes copies) {
  Bytes limit = request.room.whole / machine.nodes.size();
  for (const int node : mapping.near_nodes()) limit = std::min(limit, request.room.nodes.at(node));
  return shrink_to(limit / copies * 9 / 10, wanted, plan.info.notes);
}

Bytes Probe::memory_sized_by_node(const Seating& seats) const {
  std::map<int, Seating> by_node;
  for (const Seat& seat : seats) by_node[mapping.node_of_cluster(seat.cluster)].push_back(seat);
  Bytes sum = 0;
  for (const auto& [node, own] : by_node) sum += memory_sized(machine, own);
  return sum;
}

std::vector<Bytes> Probe::sizes(Bytes usual) {
  if (std::vector<Bytes> given = request.values(kSize); !given.empty()) return given;
  const std::optional<Bytes> paper_size = request.value(kPaperSize);
  if (!paper_size) return {fitted(usual)};
  plan.note(
      "the thesis's 10 MB were uncached, and a server's caches hold them, so a memory-sized set "
      "stands beside them");
  return {*paper_size, fitted(usual)};
}

Sweep Probe::matrix(const Sweep& sweep) {
  constexpr std::size_t kMostQuickCells = 1024;
  const std::vector<int> clusters = request.values(kCluster, ids_below(mapping.clusters()));
  const std::vector<int> banks = request.values(kBank, ids_below(mapping.banks()));
  const bool free = quick() && !request.given(kCluster) && !request.given(kBank);
  const std::size_t every_nth =
      free ? divide_up(clusters.size() * banks.size(), kMostQuickCells) : 1;
  if (every_nth > 1)
    plan.note(
        fmt::format("to keep its time, quick gives one cluster in {} a whole row; --preset full "
                    "measures every cell",
                    every_nth));
  return sweep.over(kCluster, clusters).over_each(kBank, [&](const Point& point) {
    return point[kCluster] % every_nth == 0 ? banks : std::vector{mapping.bank_of(point[kCluster])};
  });
}

Sweep Probe::own_paths(const Sweep& sweep) {
  return sweep.over(kCluster, request.values(kCluster, {0}))
      .over_each(kBank, [&](const Point& point) {
        return request.values(kBank, {mapping.bank_of(point[kCluster])});
      });
}

BufferSpec Probe::buffer_at(const Point& point) const {
  return {{{mapping.node_of_bank(point[kBank]), 1}}, point[kSize], point[kPages]};
}

double Probe::window(std::size_t samples, double budget) const {
  constexpr double kShortest = 0.002;
  constexpr double kLongest = 0.025;
  return std::clamp(
      budget * (quick() ? 1 : 10) / 9 / static_cast<double>(std::max<std::size_t>(samples, 1)),
      kShortest, kLongest);
}

Case& Probe::add(const Point& point, const Seating& seats, const Demand& demand, double seconds) {
  Case& one = plan.add(point, mapping, seats, point.has(kSize) ? point[kSize] : total(demand));
  one.demand = demand;
  // Beside the sample, the threads start and end, and the census is taken twice.
  one.seconds = seconds + 0.001 + 3e-5 * static_cast<double>(seats.size());
  // A chain is linked by one core. Traffic is written by many, as fast as one node can take it.
  const double rate =
      2e9 * static_cast<double>(std::min(seats.size(), ProbeBuffer::kMostWriters / 2));
  for (const auto& [node, bytes] : demand) {
    if (prepared_.emplace(one.section + one["operation"] + one["pages"], Demand{{node, bytes}})
            .second)
      one.prepare_seconds += static_cast<double>(bytes) / rate;
  }
  const auto refusal = request.room.refusal(demand);
  if (refusal) one.skip_if(fmt::format("{}; choose a smaller --size", *refusal));
  if (request.given(kSize) && point.has(kSize)) {
    const auto [known, fresh] = refusals_.emplace(kSize.show(point[kSize]), refusal.value_or(""));
    if (!refusal) known->second.clear();
  }
  return one;
}

void Probe::tag_path(Case& one, int cluster, int bank) const {
  const Node& node = machine.node(mapping.node_of_bank(bank));
  const int socket = machine.cpu(mapping.cluster(cluster).cpus.front()).package;
  const auto& near = mapping.near_banks();
  std::string path = node.package == socket ? "same socket" : "other socket";
  if (!std::binary_search(near.begin(), near.end(), bank) && node.kind != "DRAM")
    path = fmt::format("{} memory, {}", node.kind == "unknown" ? "CPU-less" : node.kind, path);
  one.facts.distance =
      Distance::parse(node.id == mapping.node_of_cluster(cluster) ? "local" : path);
}

void Probe::finish() const {
  for (const auto& [size, refusal] : refusals_) {
    if (!refusal.empty())
      throw InputError("--size {} fits no bank for {}: {}; choose a smaller size", size,
                       plan.info.name, refusal);
  }
}

}  // namespace numagauge::microbench
