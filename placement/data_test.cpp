#include "placement/data.hpp"

#include <sys/mman.h>

#include <cstring>

#include "placement/placement.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

using testing::Pair;

PagePolicy pages_named(const std::string& name, const Mapping& mapping) {
  return Placement::parse(name, mapping, WorkKind::known).pages;
}

TEST(Data, DemandFollowsThePolicy) {
  const Mapping mapping = on_synthetic("16-srp");
  const Seating seats = mapping.seat_all();
  const DataSpec spec{Partition::even(16, seats), {{"in", kMiB, true}, {"out", kMiB}}};
  const auto demand = [&](const char* name) {
    return Data::demand(spec, pages_named(name, mapping), PageKind::base, mapping, seats);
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

TEST(Data, EveryPolicyInitialisesEveryCopy) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  const auto fill = [](std::size_t unit, std::byte* at) {
    std::memset(at, static_cast<int>(unit), 5000);
  };
  for (const std::string& name : Placement::names()) {
    SCOPED_TRACE(name);
    Data data({Partition::even(99, team.seats()), {{"input", 5000, true, fill}}},
              pages_named(name, mapping), PageKind::base, team);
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

TEST(Data, HugePagesThatStartOnAnotherNodeAreBroughtBack) {
  const Mapping mapping = on_host("auto");
  const std::vector<int> nodes = mapping.machine().node_ids();
  if (nodes.size() == 1 || placement_refusal() || huge_page_refusal())
    GTEST_SKIP() << "this host cannot put huge pages on two nodes";
  Team team(mapping, mapping.seat_all(), Runtime::pthreads);
  const Bytes frame = page_size(PageKind::huge);
  // This is what the kernel does when only one node has huge pages left.
  const auto stray = [&](std::size_t /*unit*/, std::byte* at) {
    move_to_node({at, frame}, nodes.back());
  };
  const DataSpec spec{Partition::even(16, team.seats()), {{"input", frame, false, stray}}};
  for (const char* name : {"first-touch", "interleave"}) {
    Data data(spec, pages_named(name, mapping), PageKind::huge, team);
    EXPECT_NO_THROW(data.check_start()) << name;
  }
}

TEST(Data, PagesThatVanishBreakThePromise) {
  if (placement_refusal()) GTEST_SKIP() << "this host refuses: " << *placement_refusal();
  const Mapping mapping = on_host("auto");
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  Data data({Partition::even(4, team.seats()), {{"input", kMiB}}},
            pages_named("clustered", mapping), PageKind::base, team);
  data.check_start();
  madvise(data.unit(0, 0, 0), kMiB, MADV_DONTNEED);
  EXPECT_THAT(refusal_of<Invalid>([&] { data.check_end(); }), HasSubstr("25% of the input"));
}

}  // namespace
}  // namespace numagauge
