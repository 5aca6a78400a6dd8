#include "placement/existing/page_plan.hpp"

#include <random>

#include "base/testing.hpp"
#include "placement/pages/huge_pages.hpp"

namespace numagauge {
namespace {

// A plan never touches memory, so any addresses will do.
std::span<std::byte> addresses(Bytes begin, Bytes size) {
  return {reinterpret_cast<std::byte*>(kGiB + begin), size};
}

NodeBytes bytes_by_node(const PagePlan& plan) {
  NodeBytes found;
  plan.for_each_run(plan.pages(),
                    [&](std::span<std::byte> run, int node) { found[node] += run.size(); });
  return found;
}

TEST(PagePlan, EveryWholePageGoesToAThreadThatHasSomeOfIt) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test is repeatable
  for (int round = 0; round < 300; ++round) {
    const Bytes page = round % 2 == 0 ? 4 * kKiB : 64 * kKiB;
    const std::span<std::byte> array = addresses(random() % kMiB, 1 + random() % (8 * kMiB));
    // Each thread has a node of its own, so a run's node names its thread.
    std::vector<NodeWeights> nodes(1 + random() % 700);
    for (int thread = 0; thread < std::ssize(nodes); ++thread) nodes[thread] = {{thread, 1}};
    const PagePlan plan(array, page, page, nodes);

    const std::byte* next = whole_pages_in(array, page).data();
    plan.for_each_run(array, [&](std::span<std::byte> run, int thread) {
      const std::span<std::byte> share = static_share(array, thread, nodes.size());
      EXPECT_EQ(run.data(), next);
      EXPECT_EQ(run.size() % page, 0);
      EXPECT_GE(run.data() + page / 2, share.data());
      EXPECT_LE(run.data() + run.size() - page / 2, share.data() + share.size());
      next += run.size();
    });
    EXPECT_EQ(total(bytes_by_node(plan)), whole_pages_in(array, page).size());
  }
}

TEST(PagePlan, NodesTakeTurnsByWeight) {
  const NodeWeights tiers{{0, 3}, {250, 1}};
  const PagePlan plan(addresses(4 * kKiB, 64 * kMiB), 4 * kKiB, 2 * kMiB, {tiers, tiers, tiers});
  EXPECT_EQ(plan.stretches().size(), 1);
  EXPECT_EQ(bytes_by_node(plan), (NodeBytes{{0, 48 * kMiB}, {250, 16 * kMiB}}));
}

TEST(PagePlan, OnlyHugePagesThatWouldLieAstrideAreSplit) {
  const Bytes page = base_page_size();
  const Bytes frame = page_size(PageKind::huge);
  const auto frames = [&](Bytes begin, Bytes stripe, const std::vector<NodeWeights>& nodes) {
    return PagePlan(addresses(begin, 8 * frame), page, stripe, nodes).frames_to_split().size();
  };
  const std::vector<NodeWeights> halves{{{0, 1}}, {{0, 1}}, {{1, 1}}, {{1, 1}}};
  const std::vector<NodeWeights> interleaved{{{0, 1}, {1, 1}}};
  EXPECT_EQ(frames(0, frame, halves), 0);
  EXPECT_EQ(frames(page, frame, halves), 3);
  EXPECT_EQ(frames(0, frame, interleaved), 0);
  EXPECT_EQ(frames(0, page, interleaved), 8);
}

}  // namespace
}  // namespace numagauge
