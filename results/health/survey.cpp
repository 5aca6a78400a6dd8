#include "results/health/survey.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "results/analysis/charts.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge::diagnosis {
namespace {

// The firmware's distance from a node to itself.
constexpr int kOwnDistance = 10;

bool has_cached_case(const Summary& summary, std::string_view name) {
  const BenchmarkSummary* benchmark = summary.find(name);
  return benchmark != nullptr &&
         std::ranges::any_of(benchmark->all_cases(), &CaseSummary::cache_resident);
}

// Those that measured memory, and not a cache.
Cases memory_cases(const Summary& summary, std::string_view name, const Metric& measured) {
  const BenchmarkSummary* benchmark = summary.find(name);
  if (benchmark == nullptr) return {};
  Cases cases = benchmark->all_cases();
  std::erase_if(cases, [&](const CaseSummary* result) {
    return !result->has_positive(measured) || result->cache_resident || !result->facts.judged;
  });
  return cases;
}

Cases having(Cases cases, std::string_view axis, std::string_view value) {
  std::erase_if(cases, [&](const CaseSummary* result) { return result->find_axis(axis) != value; });
  return cases;
}

std::string operation_of(const CaseSummary& result) {
  const std::optional<std::string> mix = result.find_axis(axis_name::kMix);
  return mix ? *mix : result.find_axis(axis_name::kOperation).value_or(axis_value::kRead);
}

bool only_reads(const CaseSummary& result) { return operation_of(result) == axis_value::kRead; }

bool is_sequential(const CaseSummary& result) {
  return result.find_axis(axis_name::kOrder) != axis_value::kRandom;
}

std::string bandwidth_words(const CaseSummary& result) {
  return fmt::format("{}{} bandwidth", is_sequential(result) ? "" : "random ",
                     operation_of(result));
}

// A run may hold a matrix or a curve several times, for several operations, pages and sizes. The
// verdict takes the one that is nearest to what the memory itself does: plain reads, from the
// largest set, on huge pages. `within` names the axes that vary within one.
Cases plainest_group(const Cases& cases, const std::vector<std::string>& within) {
  if (cases.empty()) return {};
  std::vector<std::string> between = varying_axes(cases);
  for (const std::string& axis : within) std::erase(between, axis);
  const auto merit = [](const Cases& group) {
    const CaseSummary& first = *group.front();
    const double size = scale_value(first.find_axis(axis_name::kSize).value_or("")).value_or(0);
    const bool on_huge_pages = first.find_axis(axis_name::kPages) != "base";
    return std::tuple(only_reads(first), is_sequential(first), size, on_huge_pages, group.size());
  };
  return std::ranges::max(group_by(cases, between), {}, merit);
}

// Null if the case has no such axis, or names an id that the mapping lacks.
template <typename Record>
const Record* record_on_axis(const CaseSummary& result, std::string_view axis,
                             const std::vector<Record>& records) {
  const std::optional<std::int64_t> id = to_integer(result.find_axis(axis).value_or(""));
  if (!id || *id < 0 || *id >= std::ssize(records)) return nullptr;
  return &records[*id];
}

// A cluster on a node without memory has a nearest bank, but none that is local.
bool has_local_bank(const ClusterRecord& cluster) {
  return cluster.distances.at(cluster.bank) <= kOwnDistance;
}

}  // namespace

std::string SurveyedNode::name() const {
  if (banks.size() == 1) return fmt::format("bank {} (node {})", banks.front(), id);
  return fmt::format("node {} (banks {})", id, format_ids(banks));
}

const Route* Matrix::find(const SurveyedNode& from, const SurveyedNode& to) const {
  const auto found = routes.find({from.id, to.id});
  return found == routes.end() ? nullptr : &found->second;
}

std::vector<Level> Matrix::levels(bool (Route::*is_wanted)() const) const {
  std::vector<Level> wanted;
  for (const auto& [ids, route] : routes) {
    if ((route.*is_wanted)()) wanted.push_back(route.level);
  }
  return wanted;
}

std::string Matrix::against(const Level& level, const Level& reference) const {
  return fmt::format("{} against {}", format_measure(level.median(), unit),
                     format_measure(reference.median(), unit));
}

Survey::Survey(const Summary& summary) : context(summary.context) {
  add_nodes();
  latency =
      matrix_of(memory_cases(summary, probe_name::kLatency, metric::kLatency), metric::kLatency);
  const Cases streams = memory_cases(summary, probe_name::kBandwidth, metric::kBandwidth);
  bandwidth =
      matrix_of(having(streams, axis_name::kScope, axis_value::kMatrix), metric::kBandwidth);
  Cases steps = memory_cases(summary, probe_name::kLoadedLatency, metric::kLatency);
  std::erase_if(steps,
                [](const CaseSummary* step) { return !step->has_positive(metric::kBandwidth); });
  loaded = plainest_group(having(steps, axis_name::kPath, axis_value::kLocal),
                          {axis_name::kLoad, kDelayAxis});
  add_peak(summary);
  if (const BenchmarkSummary* pairs = summary.find(probe_name::kCoreToCore))
    core_pairs = pairs->all_cases();
  has_cached_probes = has_cached_case(summary, probe_name::kLatency) ||
                      has_cached_case(summary, probe_name::kBandwidth);
}

void Survey::add_nodes() {
  const MappingRecord& mapping = context.mapping;
  for (int id = 0; id < std::ssize(mapping.banks); ++id) {
    const BankRecord& bank = mapping.banks[id];
    nodes.try_emplace(bank.node, SurveyedNode{bank.node, bank.socket, bank.kind, bank.bytes});
    nodes.at(bank.node).banks.push_back(id);
  }
  for (const ClusterRecord& cluster : mapping.clusters) {
    if (!has_local_bank(cluster)) continue;
    SurveyedNode& node = nodes.at(mapping.banks.at(cluster.bank).node);
    if (!node.has_cpus()) {
      node.socket = cluster.socket;
      node.cores = cluster.cpus.size();
    }
    node.clusters.push_back(cluster.id);
  }
  const bool may_have_other_cpus = !sees_all_cores();
  for (auto& [id, node] : nodes) {
    const bool is_sockets_dram = node.kind == "DRAM" && node.socket >= 0;
    node.is_ordinary = node.has_cpus() || (may_have_other_cpus && is_sockets_dram);
  }
}

Matrix Survey::matrix_of(const Cases& cases, const Metric& measured) const {
  const MappingRecord& mapping = context.mapping;
  Matrix matrix{std::string(measured.name), std::string(measured.unit)};
  std::map<std::pair<int, int>, std::vector<Level>> cells;
  for (const CaseSummary* result :
       plainest_group(cases, {axis_name::kCluster, "core", axis_name::kBank})) {
    const ClusterRecord* cluster = record_on_axis(*result, axis_name::kCluster, mapping.clusters);
    const BankRecord* bank = record_on_axis(*result, axis_name::kBank, mapping.banks);
    if (cluster == nullptr || bank == nullptr || !has_local_bank(*cluster)) continue;
    const std::pair ids{mapping.banks.at(cluster->bank).node, bank->node};
    cells[ids].push_back(level_of(*result->find(measured), result->warnings, context));
    const int distance = cluster->distances.at(bank - mapping.banks.data());
    matrix.routes[ids] = {&nodes.at(ids.first), &nodes.at(ids.second), distance};
    matrix.is_of_reads = only_reads(*result);
    if (measured.better == Better::higher) matrix.quantity = bandwidth_words(*result);
  }
  for (const auto& [ids, levels] : cells) matrix.routes.at(ids).level = typical(levels);
  return matrix;
}

std::optional<Peak> Survey::peak_of(const Cases& cases, const Metric& measured) const {
  if (cases.empty()) return std::nullopt;
  const Cases tries = plainest_group(cases, {axis_name::kThreads, kInjectionAxis, kDelayAxis});
  const CaseSummary& best = *std::ranges::max(
      tries, {}, [&](const CaseSummary* result) { return *result->median(measured); });
  Peak found{bandwidth_words(best), only_reads(best) && is_sequential(best),
             level_of(*best.find(measured), best.warnings, context)};
  for (const MetricSummary* socket : best.members(metric::kBandwidthSocket))
    found.sockets.push_back(level_of(*socket, best.warnings, context));
  return found;
}

// `bandwidth` comes first, as only it gives each socket's share. For reads, its payload is the
// traffic that `mixes` counts.
void Survey::add_peak(const Summary& summary) {
  const Cases streams = memory_cases(summary, probe_name::kBandwidth, metric::kBandwidth);
  peak = peak_of(having(streams, axis_name::kScope, axis_name::kScopeAll), metric::kBandwidth);
  if (peak) return;
  const Cases mixes = memory_cases(summary, probe_name::kMixes, metric::kTraffic);
  peak = peak_of(having(mixes, axis_name::kPath, axis_value::kLocal), metric::kTraffic);
  // MLC's loaded curve always goes up to the peak, and some records hold nothing else.
  if (peak || !is_imported()) return;
  peak = peak_of(loaded, metric::kBandwidth);
  if (peak) peak->is_top_of_curve = true;
}

bool Survey::sees_all_nodes() const {
  return std::ssize(nodes) >= context.mapping.machine.all_nodes;
}

bool Survey::sees_all_cores() const {
  std::set<int> cpus;
  for (const ClusterRecord& cluster : context.mapping.clusters)
    cpus.insert(cluster.cpus.begin(), cluster.cpus.end());
  return std::ssize(cpus) >= context.mapping.machine.all_cores;
}

// A lone node that lies within one socket means that the other sockets have no memory.
bool Survey::has_one_node_on_many_sockets() const {
  const MachineRecord& machine = context.mapping.machine;
  const bool spans_sockets = is_imported() || context.mapping.banks.front().socket < 0;
  return machine.all_nodes == 1 && count_sockets(machine) > 1 && spans_sockets;
}

bool Survey::uses_all_cores() const {
  const bool shares_cores = context.mapping.fidelity == Fidelity::oversubscribed;
  return sees_all_cores() && !shares_cores && !context.options.contains(axis_name::kThreads);
}

int count_sockets(const MachineRecord& machine) {
  return std::max(machine.sockets, machine.all_sockets);
}

}  // namespace numagauge::diagnosis
