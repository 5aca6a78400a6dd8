#include "placement/data.hpp"

#include <sys/mman.h>

#include <csignal>
#include <cstring>

#include "placement/channels/channels.hpp"
#include "placement/pages/next_touch.hpp"
#include "placement/placement.hpp"
#include "topology/affinity.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

using testing::Pair;

Placement parse(const std::string& text, const Mapping& mapping) {
  return Placement::parse(text, mapping, WorkKind::known);
}

TEST(Placement, NamesPairPagesWithSchedules) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_EQ(parse("one-bank", mapping).schedule.name, "static");
  EXPECT_EQ(Placement::parse("one-bank", mapping, WorkKind::discovered).schedule.name, "waterfall");
  EXPECT_EQ(parse("interleave:0=3/2=1+flat-stealing", mapping).pages_name, "interleave:0=3/2=1");
  EXPECT_EQ(parse("clustered-stealing", mapping).pages_name, "clustered");
  EXPECT_LT(parse("first-touch", mapping).effort, parse("clustered", mapping).effort);
  const auto fault = [&](const char* text) { return refusal_of([&] { parse(text, mapping); }); };
  EXPECT_THAT(fault("frist-touch"), HasSubstr("did you mean 'first-touch'"));
  EXPECT_THAT(fault("one-bank:4"), HasSubstr("no bank 4"));
  EXPECT_THAT(fault("interleave:0=0"), HasSubstr("weights from 1"));
  EXPECT_THAT(fault("first-touch:1"), HasSubstr("takes no banks"));
  EXPECT_THAT(fault("dynamic"), HasSubstr("first-touch+dynamic"));
}

TEST(Data, DemandFollowsThePolicy) {
  const Mapping mapping = on_synthetic("16-srp");
  const Seating seats = mapping.seat_all();
  const DataSpec spec{Partition::even(16, seats), {{"in", kMiB, true}, {"out", kMiB}}};
  const auto demand = [&](const char* name) {
    return Data::demand(spec, parse(name, mapping).pages, PageKind::base, mapping, seats);
  };
  EXPECT_THAT(demand("one-bank:2"), ElementsAre(Pair(2, 32 * kMiB)));
  EXPECT_THAT(demand("next-touch"), ElementsAre(Pair(0, 32 * kMiB)));
  EXPECT_THAT(demand("interleave:0=3/2=1"), ElementsAre(Pair(0, 24 * kMiB), Pair(2, 8 * kMiB)));
  EXPECT_EQ(demand("clustered").at(3), 8 * kMiB);
  EXPECT_EQ(demand("replicate").at(3), 20 * kMiB);
  const MemoryBudget room{{{0, 64 * kMiB}, {2, 16 * kMiB}}, 80 * kMiB};
  EXPECT_EQ(room.refusal(demand("one-bank")), std::nullopt);
  EXPECT_THAT(room.refusal(demand("one-bank:2")).value(),
              HasSubstr("needs 32 MiB, but node 2 has 16 MiB"));
}

TEST(Partition, PartsFollowEachClustersShareOfThreads) {
  const Partition partition = Partition::even(60, on_synthetic("16-srp").seat(6));
  std::vector<std::size_t> sizes;
  for (const Part& part : partition.parts) sizes.push_back(part.units.size());
  EXPECT_THAT(sizes, ElementsAre(20, 20, 10, 10));
  EXPECT_EQ(partition.part_of(40), 2);
}

TEST(Census, MisplacedAllowsOneRoundOfStripes) {
  EXPECT_EQ(misplaced({{0, 76}, {2, 24}}, {{0, 3}, {2, 1}}, 1), 0);
  EXPECT_EQ(misplaced({{0, 50}, {2, 50}}, {{0, 3}, {2, 1}}, 1), 24);
  EXPECT_EQ(misplaced({{0, 90}, {kNowhere, 10}}, {{0, 1}}, 1), 10);
}

TEST(Data, EveryPolicyInitialisesEveryCopy) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  const auto fill = [](std::size_t unit, std::byte* at) {
    std::memset(at, static_cast<int>(unit), 5000);
  };
  for (const std::string& name : Placement::names()) {
    SCOPED_TRACE(name);
    Data data({Partition::even(99, team.seats()), {{"input", 5000, true, fill}}},
              parse(name, mapping).pages, PageKind::base, team);
    data.check_start();
    data.release();
    for (std::size_t unit = 0; unit < 99; ++unit)
      EXPECT_EQ(data.unit<std::uint8_t>(0, unit, unit % 4)[4999], unit);
    for (const Part& part : data.partition().parts)
      EXPECT_EQ(
          reinterpret_cast<std::uintptr_t>(data.unit(0, part.units.begin, 0)) % base_page_size(),
          0);
    data.check_end();
  }
}

TEST(Data, PagesThatVanishBreakThePromise) {
  if (placement_refusal()) GTEST_SKIP() << "this host refuses: " << *placement_refusal();
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  Data data({Partition::even(4, team.seats()), {{"input", kMiB}}},
            parse("clustered", mapping).pages, PageKind::base, team);
  data.check_start();
  madvise(data.unit(0, 0, 0), kMiB, MADV_DONTNEED);
  EXPECT_THAT(refusal_of<Invalid>([&] { data.check_end(); }), HasSubstr("25% of the input"));
}

TEST(NextTouch, OpensOnlyTouchedChunksAndKeepsTheirContent) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  const Buffer buffer(4 * kMiB, PageKind::base);
  std::memset(buffer.data(), 7, buffer.size());
  const NextTouch armed(buffer.bytes(), 64 * kKiB);
  team.run([&](int /*thread*/) {
    for (Bytes offset = 0; offset < kMiB; offset += 1000)
      EXPECT_EQ(buffer.data()[offset], std::byte{7});
  });
  EXPECT_EQ(armed.touched_bytes(), kMiB);
}

TEST(NextTouch, ChunksGrowWithTheBuffer) {
  EXPECT_LE(1024 * kGiB / NextTouch::chunk_for(1024 * kGiB, 4, PageKind::base), 16384);
  EXPECT_EQ(NextTouch::chunk_for(base_page_size(), 4, PageKind::base), base_page_size());
}

TEST(NextTouchDeathTest, ARealCrashStillCrashes) {
  const Buffer buffer(kMiB, PageKind::base);
  const NextTouch armed(buffer.bytes(), 64 * kKiB);
  EXPECT_DEATH(touch({buffer.data() + buffer.size(), 1}), "");
  EXPECT_DEATH(raise(SIGSEGV), "");
}

void expect_pinned(Runtime runtime) {
  const Mapping mapping = on_host("16-srp");
  const std::vector<int> before = thread_cpus();
  {
    Team team(mapping, mapping.seat_all(), runtime);
    team.run(
        [&](int thread) { EXPECT_THAT(thread_cpus(), ElementsAre(team.seats()[thread].cpu)); });
    team.check_seats();
    EXPECT_THROW(team.run([](int thread) {
      if (thread == 5) throw Skipped("no");
    }),
                 Skipped);
    if (before.size() > 1) {
      team.run([&](int thread) {
        if (thread == 3) bind_thread({before[team.seats()[3].cpu == before[0] ? 1 : 0]});
      });
      EXPECT_THAT(refusal_of<Invalid>([&] { team.check_seats(); }),
                  HasSubstr("thread 3 was pinned"));
    }
  }
  EXPECT_EQ(thread_cpus(), before);
}

TEST(Team, PinsPthreads) { expect_pinned(Runtime::pthreads); }
TEST(Team, PinsOpenMp) { expect_pinned(Runtime::openmp); }

TEST(Channels, EachBankHasItsOwnAndBothModesCopyRectangles) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  for (const ChannelMode mode : {ChannelMode::inline_copy, ChannelMode::engine}) {
    Channels channels(mapping, team.seats(), mode);
    team.run([&](int thread) {
      const int channel = channels.for_bank(thread / 4, thread);
      EXPECT_EQ(channel / 2, thread / 4);
      const std::string from = "abcdefgh";
      std::string to = "----";
      Transfer transfer{{CopyBlock{reinterpret_cast<const std::byte*>(&from[1]),
                                   reinterpret_cast<std::byte*>(to.data()), 2, 2, 4, 2}}};
      channels.start(channel, transfer);
      transfer.wait();
      EXPECT_EQ(to, "bcfg");
    });
  }
}

TEST(Channels, EnginesCountTowardsOversubscription) {
  const auto fidelity = [](const Mapping& m) {
    return m.fidelity(Channels::all_seats(m, m.seat_all(), ChannelMode::engine));
  };
  EXPECT_EQ(fidelity(on_synthetic("16-srp")), Fidelity::oversubscribed);
  EXPECT_EQ(fidelity(on_synthetic("16-srp", "pack:4 [numa] core:6 pu:1")), Fidelity::exact);
}

}  // namespace
}  // namespace numagauge
