// What it costs to move pages from bank to bank, from a core beside the destination.
#include <cstring>

#include "harness/run/probe_buffer.hpp"
#include "microbench/support/probe.hpp"
#include "placement/pages/next_touch.hpp"

namespace numagauge::microbench::migration {
namespace {

enum class Method { move_pages, next_touch, copy };
const Names<Method> kMethodNames{"method", {"move-pages", "next-touch", "copy"}};
const Axis<Method> kMethod = choice_axis(
    "method", "batched system calls, a fault for each chunk, or memcpy into resident pages",
    kMethodNames);
const Axis<int> kFrom = bank_axis("from", "the banks that the pages leave (0)", AxisRole::row);
const Axis<int> kTo = bank_axis("to", "the banks that they go to", AxisRole::column);
const Axis<Bytes> kChunk = bytes_axis(
    "chunk", "what one next-touch fault moves (4KiB, 64KiB and 2MiB)", 4 * kKiB, kGiB, 4 * kKiB);

void run_migration(Trial& trial, const Mapping& mapping, const Seating& core, const Point& point) {
  const Bytes page = page_size(point[kPages]);
  const Bytes size = round_up(point[kSize], page);
  const NodeWeights target{{mapping.node_of_bank(point[kTo]), 1}};
  Team team(mapping, core, Runtime::pthreads);
  const ProbeBuffer source(mapping.machine(),
                           {{{mapping.node_of_bank(point[kFrom]), 1}}, size, point[kPages]});
  fill_stream(Operation::copy, source.bytes(), 0);
  std::optional<ProbeBuffer> copy;
  if (point[kMethod] == Method::copy)
    copy.emplace(mapping.machine(), BufferSpec{target, size, point[kPages]});
  const int from = source.check();
  NextTouch::set_thread_node(target.begin()->first);

  double seconds = 0;
  const auto migrate = [&](int /*thread*/) {
    const Stopwatch watch;
    if (point[kMethod] == Method::copy) {
      std::memcpy(copy->bytes().data(), source.bytes().data(), size);
    } else if (point[kMethod] == Method::move_pages) {
      move_to_node(source.bytes(), target.begin()->first);
    } else {
      const NextTouch armed(source.bytes(), point[kChunk]);
      for (Bytes offset = 0; offset < size; offset += point[kChunk]) [[maybe_unused]]
        const std::byte read = *static_cast<volatile std::byte*>(&source.bytes()[offset]);
    }
    seconds = watch.seconds();
  };
  trial.timed(team, [&] {
    team.run(migrate);
    return 1;
  });
  const std::span<std::byte> moved = copy ? copy->bytes() : source.bytes();
  trial.report(metric::kBandwidth, static_cast<double>(size) / seconds / 1e9);
  trial.report(metric::kTimePerPage,
               seconds * 1e9 * static_cast<double>(page) / static_cast<double>(size));
  trial.report(metric::kStartNode, from);
  trial.report(metric::kPageNode, check_pages(moved, target, point[kPages]));
  check_output(Operation::copy, {{moved.data()}, size}, 0);
}

void plan_migration(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  const auto targets = [&](const Point& point) {
    std::vector<int> banks;
    std::set<int> nodes{mapping.node_of_bank(point[kFrom])};
    for (const int bank : ids_below(mapping.banks())) {
      if (nodes.insert(mapping.node_of_bank(bank)).second && (banks.empty() || !probe.quick()))
        banks.push_back(bank);
    }
    return request.values(kTo, banks.empty() ? std::vector{point[kFrom]} : banks);
  };
  const auto chunks = [&](const Point& point) {
    if (point[kMethod] != Method::next_touch) return std::vector<Bytes>{};
    std::set<Bytes> whole_pages;
    for (const Bytes chunk : request.values(kChunk, {4 * kKiB, 64 * kKiB, 2 * kMiB}))
      whole_pages.insert(round_up(chunk, page_size(point[kPages])));
    return std::vector<Bytes>(whole_pages.begin(), whole_pages.end());
  };
  const Sweep sweep = Sweep()
                          .over(kPages, probe.pages(true))
                          .over(kSize, probe.sizes(memory_sized(probe.machine, probe.one_core(0))))
                          .over(kFrom, request.values(kFrom, {0}))
                          .over_each(kTo, targets)
                          .over(kMethod, request.values(kMethod, every(kMethodNames)))
                          .over_each(kChunk, chunks);
  plan.section({.also = {metric::kTimePerPage}, .x = "method", .series = "chunk"});
  for (const Point& point : sweep) {
    const int from = mapping.node_of_bank(point[kFrom]);
    const int to = mapping.node_of_bank(point[kTo]);
    const Seating core = probe.one_core(probe.cluster_beside(point[kTo]));
    Case& one = probe.add(point, core, {{from, point[kSize]}, {to, point[kSize]}},
                          static_cast<double>(point[kSize]) / 0.7e9);
    if (from == to)
      one.skip_if(probe.machine.nodes.size() == 1
                      ? std::string(kNeedsSecondNode)
                      : "both banks are on one node; choose another --to, or --layout auto");
    one.run = [&mapping, core, point](Trial& trial) { run_migration(trial, mapping, core, point); };
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = "migration",
     .summary = "moving pages from bank to bank: move_pages, next-touch and a plain copy",
     .metric = metric::kBandwidth,
     .order = 80,
     .flags = {&kMethod, &kFrom, &kTo, &kChunk, &kSize, &kPages},
     .plan = plan_migration});

}  // namespace
}  // namespace numagauge::microbench::migration
