// What it costs to move pages from bank to bank, from a core beside the destination.
//
// Why this is sound: every repetition moves a fresh buffer, once, as a program would. The census
// confirms the node on which the pages began and the one on which they ended, and their content is
// verified, so a move that silently failed cannot pass as a fast one.
#include <cstring>
#include <set>

#include "microbench/support/probe.hpp"
#include "placement/pages/next_touch.hpp"

namespace numagauge::microbench::migration {
namespace {

// For estimates: a buffer is filled, moved and verified at about this rate.
constexpr double kBytesPerSecond = 0.7e9;

enum class Method { move_pages, next_touch, copy };
const Names<Method> kMethodNames{"method", {"move-pages", "next-touch", "copy"}};
const Axis<Method> kMethod = choice_axis(
    "method", "batched system calls, a fault for each chunk, or memcpy into resident pages",
    kMethodNames);
const Axis<int> kFrom = bank_axis("from", "the banks that the pages leave (0)", AxisRole::row);
const Axis<int> kTo = bank_axis("to", "the banks that they go to", AxisRole::column);
const Axis<Bytes> kChunk = bytes_axis(
    "chunk", "what one next-touch fault moves (4KiB, 64KiB and 2MiB)", 4 * kKiB, kGiB, 4 * kKiB);

void move_by_touching(std::span<std::byte> range, Bytes chunk, int node) {
  NextTouch::set_thread_node(node);
  const NextTouch armed(range, chunk);
  const volatile std::byte* bytes = range.data();
  for (Bytes offset = 0; offset < range.size(); offset += chunk) {
    [[maybe_unused]] const std::byte touched = bytes[offset];
  }
}

void measure(Trial& trial, const Seating& core, const Point& point) {
  const Method method = point[kMethod];
  const PageKind pages = point[kPages];
  const Bytes size = round_up(point[kSize], page_size(pages));
  const int from = trial.mapping().node_of_bank(point[kFrom]);
  const int to = trial.mapping().node_of_bank(point[kTo]);
  // The first buffer is the one that ends with the data, and whose node the harness reports.
  ProbeBuffer& result = trial.allocate({on_node(method == Method::copy ? to : from), size, pages});
  ProbeBuffer& source =
      method == Method::copy ? trial.allocate({on_node(from), size, pages}) : result;
  fill_stream(Operation::copy, source.bytes(), 0);
  trial.report(metric::kStartNode, source.check());

  double seconds = 0;
  const auto migrate = [&](Team& /*team*/) {
    const Stopwatch watch;
    if (method == Method::copy) std::memcpy(result.bytes().data(), source.bytes().data(), size);
    if (method == Method::move_pages) move_to_node(source.bytes(), to);
    if (method == Method::next_touch) move_by_touching(source.bytes(), point[kChunk], to);
    seconds = watch.seconds();
    result.expect_on(on_node(to));
  };
  trial.measure({
      .threads = core,
      .body = migrate,
      .verify = [&](Team&) { check_output(Operation::copy, {{result.bytes().data()}, size}, 0); },
  });
  const auto page_count = static_cast<double>(size) / static_cast<double>(page_size(pages));
  trial.report(metric::kBandwidth, static_cast<double>(size) / seconds / 1e9);
  trial.report(metric::kTimePerPage, seconds * 1e9 / page_count);
}

// A bank on each other node; under a brief preset, only the first of them.
std::vector<int> usual_targets(const Probe& probe, int from) {
  std::vector<int> banks;
  std::set<int> nodes{probe.mapping.node_of_bank(from)};
  for (const int bank : ids_below(probe.mapping.banks())) {
    const bool is_new_node = nodes.insert(probe.mapping.node_of_bank(bank)).second;
    if (is_new_node) banks.push_back(bank);
  }
  if (banks.empty()) return {from};
  if (probe.brief()) return {banks.front()};
  return banks;
}

std::vector<Bytes> chunks_at(const Point& point, Request& request) {
  if (point[kMethod] != Method::next_touch) return {};
  std::set<Bytes> whole_pages;
  for (const Bytes chunk : request.values(kChunk, {4 * kKiB, 64 * kKiB, 2 * kMiB}))
    whole_pages.insert(round_up(chunk, page_size(point[kPages])));
  return {whole_pages.begin(), whole_pages.end()};
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const auto targets = [&](const Point& point) {
    return request.values(kTo, usual_targets(probe, point[kFrom]));
  };
  const Sweep sweep =
      Sweep()
          .over(kPages, request.values(kPages, every(kPageKindNames)))
          .over(kSize, probe.sizes_for_one_core())
          .over(kFrom, request.values(kFrom, {0}))
          .over_each(kTo, targets)
          .over(kMethod, request.values(kMethod, every(kMethodNames)))
          .over_each(kChunk, [&](const Point& point) { return chunks_at(point, request); });

  plan.section({.also = {metric::kTimePerPage}, .x = kMethod.name, .series = kChunk.name});
  for (const Point& point : sweep) {
    const int from = probe.mapping.node_of_bank(point[kFrom]);
    const int to = probe.mapping.node_of_bank(point[kTo]);
    const Seating core = probe.one_core(probe.cluster_beside(point[kTo]));
    Case& added = probe.add(point, core, {{from, point[kSize]}, {to, point[kSize]}},
                            static_cast<double>(point[kSize]) / kBytesPerSecond);
    if (probe.machine.nodes.size() == 1) added.skip_if(std::string(kNeedsSecondNode));
    if (from == to)
      added.skip_if("both banks are on one node; choose another --to, or --layout auto");
    added.run = [=](Trial& trial) { measure(trial, core, point); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "migration",
     .summary = "moving pages from bank to bank: move_pages, next-touch and a plain copy",
     .metric = metric::kBandwidth,
     .order = 80,
     .flags = {&kMethod, &kFrom, &kTo, &kChunk, &kSize, &kPages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::migration
