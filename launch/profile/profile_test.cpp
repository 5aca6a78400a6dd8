#include "base/testing.hpp"
#include "launch/profile/remedy.hpp"
#include "launch/profile/variable_names.hpp"

namespace numagauge::profiling {
namespace {

constexpr int kTeam = 256;
constexpr int kSampledPages = 4 * kTeam;

// Four rounds of one use of each sampled page of 16 GiB, by the thread that `user_of` names.
Touches uses_by(const std::function<int(int page, int round)>& user_of) {
  Touches uses;
  for (std::uint32_t round = 0; round < 4; ++round) {
    for (int page = 0; page < kSampledPages; ++page) {
      const Bytes offset = page * (16 * kGiB / kSampledPages);
      uses.push_back(
          {.address = offset,
           .offset = offset,
           .block_size = 16 * kGiB,
           .number = uses.size(),
           .round = round,
           .thread = static_cast<std::uint16_t>(user_of(page, static_cast<int>(round)))});
    }
  }
  return uses;
}

Usage usage_in(const Touches& uses) { return usage_of(uses, parallel_rounds_of({.uses = uses})); }
int block_owner(int page, int /*round*/) { return page / 4; }

TEST(Profile, TellsPatternsApartOnALargeMachine) {
  EXPECT_TRUE(usage_in(uses_by(block_owner)).is_in_blocks);
  const Usage cyclic = usage_in(uses_by([](int page, int /*round*/) { return page % kTeam; }));
  EXPECT_EQ(cyclic.pattern, Pattern::partitioned);
  EXPECT_FALSE(cyclic.is_in_blocks);
  // A dynamic schedule has blocks in each round, but other ones.
  const auto dynamic = [](int page, int round) { return (page / 4 + 7 * round) % kTeam; };
  EXPECT_EQ(usage_in(uses_by(dynamic)).pattern, Pattern::shared);
  const auto with_halo = [](int page, int round) { return (page + round % 2) / 4; };
  EXPECT_EQ(usage_in(uses_by(with_halo)).pattern, Pattern::partitioned);
  EXPECT_EQ(usage_in(uses_by([](int, int) { return 5; })).pattern, Pattern::one_user);
  EXPECT_EQ(usage_in({}).pattern, Pattern::unused);
}

TEST(Profile, CountsAThreadsReturnToAPageOnce) {
  Touches uses = uses_by(block_owner);
  for (std::size_t index = 4; index < 8; ++index) uses.push_back(uses[index]);
  uses.back().is_write = true;
  EXPECT_EQ(usage_in(uses).uses.size(), usage_in(uses_by(block_owner)).uses.size());
  EXPECT_TRUE(usage_in(uses).is_written);
}

TEST(Profile, LeavesSerialPhasesOut) {
  const Usage usage =
      usage_in(uses_by([](int page, int round) { return round % 2 == 0 ? 0 : page / 4; }));
  EXPECT_TRUE(usage.is_in_blocks);
  EXPECT_GE(usage.serial_uses, 2U * kSampledPages);
  EXPECT_FALSE(usage.has_enough_samples());
}

TEST(Profile, PredictsFromTheFirstTouches) {
  const Machine machine = Machine::synthetic("pack:8 numa:1 core:32 pu:1");
  const Mapping mapping(Layout::named("auto", machine), machine);
  std::set<int> workers;
  for (int thread = 0; thread < kTeam; ++thread) workers.insert(thread);
  const ThreadNodes nodes(workers, mapping);
  const Touches uses = uses_by(block_owner);
  const auto share_after = [&](const Touches& first_touches) {
    return predict_first_touch(uses, first_touches, kHugePage, nodes).local_share();
  };
  EXPECT_EQ(share_after(uses), 1.0);
  EXPECT_EQ(share_after(uses_by([](int, int) { return 0; })), 1.0 / 8);
  EXPECT_EQ(share_after({}), std::nullopt);
  EXPECT_EQ(predict_interleaving(uses, nodes).local_share(), 1.0 / 8);
}

TEST(Profile, DoesNotLetTheLeaderOfASweepSpeakForAll) {
  Locality locality{uses_by([](int page, int /*round*/) { return page < 4 ? page : 0; }), true};
  for (Touch& use : locality.uses) use.thread_node = static_cast<std::int16_t>(use.thread);
  EXPECT_EQ(locality.local_share(), 0.25);
}

TEST(Profile, BlamesWanderingThreadsAndNotTheCode) {
  Allocation allocation{.first_touches = uses_by(block_owner)};
  Touches uses = allocation.first_touches;
  for (Touch& use : uses) use.thread_node = static_cast<std::int16_t>(use.round);
  allocation.usage = usage_in(uses);
  const Remedy remedy = remedy_for(allocation, measure_locality(uses));
  EXPECT_EQ(remedy.action, Action::none);
  EXPECT_THAT(remedy.text, HasSubstr("Pin them"));
}

TEST(Profile, NamesTheVariablesOfALine) {
  const std::map<std::string, std::string> names_by_line{
      {"  double *u = malloc(n * sizeof *u);", "u"},
      {"if (!(grid->u = calloc(n, 8))) fail();", ""},
      {"grid->u = new double[n];", "grid->u"},
      {"rows[i] = (float*)malloc(size);", "rows"},
      {"std::vector<std::pair<int, int>> a(n), b(n, {1, 2});", "a b"},
      {"m_x.resize(count); // (nodes)", "m_x"},
      {"if (posix_memalign((void**)&a, 64, n))", "a"},
      {"ALLOCATE(u(0:n, m), s%v(n), stat=error)", "u s%v"},
      {"return static_cast<T*>(malloc(n));", ""},
      {"make_grid(n, m);", ""}};
  for (const auto& [line, names] : names_by_line)
    EXPECT_EQ(join(names_allocated_by(line), " "), names) << line;
}

TEST(Profile, WritesSymbolsAsTheirAuthorDid) {
  EXPECT_EQ(readable_symbol("_ZN12_GLOBAL__N_14gridE"), "grid");
  EXPECT_EQ(readable_symbol("_ZZ5solveiE5table"), "solve::table");
  EXPECT_EQ(readable_symbol("_ZN6Domain5setupEi"), "Domain::setup");
  EXPECT_EQ(readable_symbol("d"), "d");
}

}  // namespace
}  // namespace numagauge::profiling
