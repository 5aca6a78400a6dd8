#include "microbench/support/chain.hpp"

#include <set>

#include "microbench/support/chase.hpp"
#include "topology/testing.hpp"

namespace numagauge::microbench {
namespace {

// Links the chain, and returns the offsets of one whole cycle.
std::vector<Bytes> cycle_of(const Chain& chain) {
  for (std::size_t piece = 0; piece < chain.pieces(); ++piece) chain.link_piece(piece);
  std::vector<Bytes> offsets{chain.offset_after(0)};
  while (offsets.size() < chain.links()) offsets.push_back(chain.walk(offsets.back(), 1));
  EXPECT_EQ(chain.walk(offsets.back(), 1), offsets.front());
  EXPECT_EQ(std::set(offsets.begin(), offsets.end()).size(), chain.links());
  // A loop that was optimised away, or is off by one, would end elsewhere.
  EXPECT_EQ(chain.walk(offsets.front(), 3 * chain.links() + 1), offsets.at(1));
  for (std::size_t loads = 0; loads < offsets.size(); loads += 1 + offsets.size() / 50)
    EXPECT_EQ(chain.offset_after(chain.links() + loads), offsets[loads]);
  return offsets;
}

TEST(Chain, IsOneCycleOverAllWholeGroupsOfLines) {
  const Buffer buffer(2 * kMiB, PageKind::base);
  for (const Bytes line : {64, 256}) {
    for (const Bytes size : {kKiB, 1500 * kKiB + 3 * line, 2 * kMiB})
      EXPECT_EQ(cycle_of({buffer.bytes().first(size), line}).size(), size / line / 4 * 4);
  }
}

TEST(Chain, GivesPrefetchersNothingAndTheTlbLittle) {
  const Bytes window = 64 * base_page_size();
  const Buffer buffer(8 * window, PageKind::base);
  const std::vector<Bytes> offsets = cycle_of({buffer.bytes(), 64});
  std::size_t window_changes = 0;
  std::size_t next_group = 0;
  for (std::size_t step = 1; step < offsets.size(); ++step) {
    if (offsets[step] / window != offsets[step - 1] / window) ++window_changes;
    if (offsets[step] / 256 == offsets[step - 1] / 256 + 1) ++next_group;
    EXPECT_EQ(offsets[step] / 256, offsets[(step + offsets.size() / 4) % offsets.size()] / 256);
  }
  EXPECT_LE(window_changes, 4 * 8);
  EXPECT_LT(next_group, offsets.size() / 100);
}

// A cache holds at most a quarter of a memory-sized set, and that is what was linked last.
TEST(Chain, StartsFarFromWhatWasLinkedLast) {
  const Buffer buffer(256 * 16 * base_page_size(), PageKind::base);
  const Chain chain(buffer.bytes(), 64);
  for (std::size_t piece = 0; piece < chain.pieces() * 3 / 4; ++piece) chain.link_piece(piece);
  const std::uint64_t loads = chain.links() / 4 * 3 / 4;
  EXPECT_EQ(chain.walk(chain.offset_after(0), loads), chain.offset_after(loads));
}

TEST(Chain, AscendsByItsStrideAndStillVisitsEveryLine) {
  const Buffer buffer(64 * kKiB, PageKind::base);
  for (const Bytes stride : {4, 12, 64, 100, 4096})
    EXPECT_EQ(cycle_of({buffer.bytes(), 64, stride}).at(5), 5 * stride);
  EXPECT_EQ(Chain(buffer.bytes(), 64, 4096).links(), 1024);
  const Buffer several_pieces(5 * kMiB, PageKind::base);
  EXPECT_EQ(cycle_of({several_pieces.bytes(), 64, 1000}).size(), 5 * kMiB / 1000);
}

TEST(Chase, IsInvalidOnceALinkIsWrong) {
  const Mapping mapping = on_host("auto");
  FixtureCache fixtures;
  Trial trial("test", 1, mapping, fixtures);
  const BufferSpec spec{on_node(mapping.node_of_bank(0)), 64 * kKiB};
  Chase chase(trial, spec, 64);
  chase.sample(0.001);
  chase.verify();
  // Every link now leads to the second word, which is in no cycle of this stride.
  const auto bytes = trial.reuse("chain 64", spec, nullptr).bytes();
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / 4, 1);
  chase.sample(0.001);
  EXPECT_THROW(chase.verify(), Invalid);
}

}  // namespace
}  // namespace numagauge::microbench
