#include "microbench/support/probe.hpp"

#include <algorithm>
#include <numeric>

#include "placement/pages/hugetlb.hpp"
#include "topology/patterns.hpp"

namespace numagauge::microbench {
namespace {

// A setting of presets, and no flag.
const Axis<Bytes> kPaperSize = bytes_axis("paper-size", "", kKiB, kGiB);

// A shorter window would mostly see its threads start; a longer one makes no figure steadier.
constexpr double kShortestWindow = 0.002;
constexpr double kLongestWindow = 0.025;
constexpr double kUsualRepetitions = 9;

// For estimates: what a sample costs beside its window, and how fast one core fills a buffer.
constexpr double kCensusSeconds = 0.001;
constexpr double kThreadStartSeconds = 3e-5;
constexpr double kFillBytesPerSecond = 2e9;

Axis<int> id_axis(const Flag& flag, const std::string& kind, int (Mapping::*count)() const) {
  const auto parse = [kind, count](std::string_view text, const Mapping& mapping) {
    const int ids = (mapping.*count)();
    const auto id = to_integer(text);
    if (!id || *id < 0 || *id >= ids) {
      throw InputError("layout {} has no {} '{}'; choose from 0 to {} (see 'numagauge topo')",
                       mapping.layout().name, kind, text, ids - 1);
    }
    return static_cast<int>(*id);
  };
  return {flag, parse, [](int id) { return std::to_string(id); }};
}

}  // namespace

Axis<int> cluster_axis(const std::string& name, const std::string& help, AxisRole role) {
  return id_axis({name, help, Flag::Form::list, role}, "cluster", &Mapping::clusters);
}

Axis<int> bank_axis(const std::string& name, const std::string& help, AxisRole role) {
  return id_axis({name, help, Flag::Form::list, role}, "bank", &Mapping::banks);
}

std::vector<int> ids_below(int count) {
  std::vector<int> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

Distance distance_between(const Machine& machine, int first_cpu, int second_cpu) {
  const Cpu& from = machine.cpu(first_cpu);
  const Cpu& to = machine.cpu(second_cpu);
  if (from.core == to.core) return {Distance::Span::same_core};
  if (from.package != to.package) return {Distance::Span::other_socket};
  if (from.domain != to.domain) return {Distance::Span::same_socket};
  const bool share_cache = from.last_cache == to.last_cache && from.last_cache >= 0;
  return {share_cache ? Distance::Span::same_cache : Distance::Span::same_node};
}

std::vector<Bytes> sizes_up_to(Bytes largest, SizeSteps steps) {
  // A size within a fifth of the largest would only repeat it.
  const auto is_clearly_smaller = [largest](Bytes size) { return 5 * size < 4 * largest; };
  const Bytes factor = steps == SizeSteps::quadrupling ? 4 : 2;
  std::set<Bytes> sizes{largest};
  for (Bytes size = kKiB; is_clearly_smaller(size); size *= factor) {
    sizes.insert(size);
    const Bytes half_way = size + size / 2;
    if (steps == SizeSteps::half_octaves && is_clearly_smaller(half_way)) sizes.insert(half_way);
  }
  return {sizes.begin(), sizes.end()};
}

int Probe::cluster_beside(int bank) const {
  const std::vector<int> clusters = ids_below(mapping.clusters());
  return *std::min_element(clusters.begin(), clusters.end(), [&](int first, int second) {
    return mapping.host_distance(first, bank) < mapping.host_distance(second, bank);
  });
}

std::optional<std::vector<int>> Probe::banks_on(Path path) const {
  if (path == Path::local) return pattern_banks(mapping, Pattern::nearest);
  std::vector<int> banks = pattern_banks(mapping, Pattern::opposite);
  if (banks.empty() || mapping.node_of_bank(banks.front()) == mapping.node_of_cluster(0))
    return std::nullopt;
  return banks;
}

std::vector<Path> Probe::paths(const std::vector<Path>& usual) {
  std::vector<Path> chosen = request.values(kPath, usual);
  if (request.keeps_time && !request.given(kPath) && !banks_on(Path::remote))
    std::erase(chosen, Path::remote);
  return chosen;
}

std::vector<PageKind> Probe::pages() {
  // With 64 KiB base pages a huge one is 512 MiB, too coarse for a default.
  constexpr Bytes kLargestUsualPage = 32 * kMiB;
  const bool huge = !huge_page_refusal() && page_size(PageKind::huge) <= kLargestUsualPage;
  return request.values(kProbePages, {huge ? PageKind::huge : PageKind::base});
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

std::vector<Bytes> Probe::sizes_for_all_cores() {
  if (std::vector<Bytes> given = request.values(kSize); !given.empty()) return given;
  const Bytes nodes = mapping.near_nodes().size();
  return {fitted(memory_sized_by_node(mapping.seat_all()) / nodes) * nodes};
}

Bytes Probe::fitted(Bytes wanted, Bytes copies) {
  Bytes room = request.room.whole / machine.nodes.size();
  for (const int node : mapping.near_nodes()) room = std::min(room, request.room.nodes.at(node));
  // A tenth is left for page tables and for the rounding to whole pages.
  return shrink_to(room / copies * 9 / 10, wanted, plan.info.notes);
}

Bytes Probe::memory_sized_by_node(const Seating& seats) const {
  std::map<int, Seating> by_node;
  for (const Seat& seat : seats) by_node[mapping.node_of_cluster(seat.cluster)].push_back(seat);
  Bytes sum = 0;
  for (const auto& [node, own_seats] : by_node) sum += memory_sized(machine, own_seats);
  return sum;
}

Sweep Probe::matrix(const Sweep& sweep) {
  constexpr std::size_t kMostBriefCells = 1024;
  const std::vector<int> clusters = request.values(kCluster, ids_below(mapping.clusters()));
  const std::vector<int> banks = request.values(kBank, ids_below(mapping.banks()));
  const bool may_thin = brief() && !request.given(kCluster) && !request.given(kBank);
  const std::size_t every_nth =
      may_thin ? divide_up(clusters.size() * banks.size(), kMostBriefCells) : 1;
  if (every_nth > 1) {
    plan.note(
        fmt::format("to keep its time, {} gives one cluster in {} a whole row; --preset full "
                    "measures every cell",
                    request.preset.name, every_nth));
  }
  return sweep.over(kCluster, clusters).over_each(kBank, [&](const Point& point) {
    const bool whole_row = point[kCluster] % every_nth == 0;
    return whole_row ? banks : std::vector{mapping.bank_of(point[kCluster])};
  });
}

Sweep Probe::own_paths(const Sweep& sweep) {
  return sweep.over(kCluster, request.values(kCluster, {0}))
      .over_each(kBank, [&](const Point& point) {
        return request.values(kBank, {mapping.bank_of(point[kCluster])});
      });
}

BufferSpec Probe::buffer_at(const Point& point) const {
  return {on_bank(point[kBank]), point[kSize], point[kProbePages]};
}

double Probe::window(std::size_t samples, double budget_seconds) const {
  const double allowed = budget_seconds * (brief() ? 1 : 10);
  const double each =
      allowed / kUsualRepetitions / static_cast<double>(std::max<std::size_t>(samples, 1));
  return std::clamp(each, kShortestWindow, kLongestWindow);
}

// Cases share their buffers, so only the first that needs one pays for filling it.
double Probe::first_fill_seconds(const Case& added, const Point& point) {
  // Half of the writers are enough to keep a node busy.
  const auto writers =
      static_cast<double>(std::min(mapping.cluster(0).cpus.size(), ProbeBuffer::kMostWriters / 2));
  const std::string content = added.batch + point.name_by({&kOperation, &kProbePages});
  double seconds = 0;
  for (const auto& [node, bytes] : added.demand) {
    const bool is_new = filled_buffers_.emplace(content, Demand{{node, bytes}}).second;
    if (is_new) seconds += static_cast<double>(bytes) / (kFillBytesPerSecond * writers);
  }
  return seconds;
}

Case& Probe::add(const Point& point, const Seating& seats, const Demand& demand, double seconds,
                 const std::string& batch) {
  Case& added = plan.add(point, mapping, seats, point.has(kSize) ? point[kSize] : total(demand));
  if (!batch.empty()) added.batch = batch;
  added.demand = demand;
  added.seconds =
      seconds + kCensusSeconds + kThreadStartSeconds * static_cast<double>(seats.size());
  added.fill_seconds = first_fill_seconds(added, point);

  // Reserved pages lie outside the free memory, and a machine's file does not tell of them.
  if (point.has(kProbePages) && is_hugetlb(point[kProbePages])) {
    if (machine.is_host) added.skip_if(hugetlb_refusal(demand, point[kProbePages]));
    return added;
  }
  const auto refusal = request.room.refusal(demand);
  if (refusal) added.skip_if(fmt::format("{}; choose a smaller --size", *refusal));
  if (request.given(kSize) && point.has(kSize)) {
    refusals_.emplace(point[kSize], refusal.value_or(""));
    if (!refusal) refusals_[point[kSize]].clear();
  }
  return added;
}

Distance Probe::distance(int cluster, int bank) const {
  const Node& node = machine.node(mapping.node_of_bank(bank));
  if (node.id == mapping.node_of_cluster(cluster)) return {Distance::Span::local};
  const int socket = machine.cpu(mapping.cluster(cluster).cpus.front()).package;
  Distance path{node.package == socket ? Distance::Span::same_socket
                                       : Distance::Span::other_socket};
  const std::vector<int>& near = mapping.near_banks();
  if (!std::binary_search(near.begin(), near.end(), bank) && node.kind != "DRAM")
    path.memory_kind = node.kind == "unknown" ? "CPU-less" : node.kind;
  return path;
}

void Probe::finish() const {
  for (const auto& [size, refusal] : refusals_) {
    if (refusal.empty()) continue;
    throw InputError("--size {} fits no bank for {}: {}; choose a smaller size", exact_size(size),
                     plan.info.name, refusal);
  }
}

}  // namespace numagauge::microbench
