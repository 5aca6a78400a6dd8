#include "harness/counters/calibration.hpp"

#include <algorithm>

#include "base/testing.hpp"
#include "harness/counters/groups.hpp"

namespace numagauge {
namespace {

// Two sockets of two nodes, whose counters are right until a test changes what they counted.
class Calibrating : public testing::Test {
 protected:
  using Place = KnownRun::Place;
  using Walk = KnownRun::Walk;

  Calibrating() {
    add_runs(Place::own_node, 0);
    add_runs(Place::own_socket, 1);
    add_runs(Place::other_socket, 2);
    add_runs(Place::other_socket, 3);
    add_runs(Place::cache, 0);
  }

  void add_runs(Place place, int node) {
    const int socket = node / 2;
    KnownRun chase{.walk = Walk::chase, .place = place, .node = node, .socket = socket};
    KnownRun stream{.walk = Walk::stream, .place = place, .node = node, .socket = socket};
    if (place != Place::cache) {
      chase.counted = {accesses(place == Place::own_node ? "local" : "remote", 0.9)};
      // Intel's load events see little of a stream.
      stream.counted = {{fmt::format("memory_volume_socket_{}", socket), 1.1},
                        accesses("local", 0.03)};
    }
    if (place == Place::other_socket) stream.counted.push_back({"inter_socket_traffic", 1});
    runs_.push_back(chase);
    runs_.push_back(stream);
  }

  static Measure accesses(const std::string& kind, double share) {
    return {kind + "_accesses", share * kLinesPerGigabyte};
  }

  KnownRun& known(Walk walk, Place place, int node) {
    return *std::ranges::find_if(runs_, [&](const KnownRun& run) {
      return run.walk == walk && run.place == place && run.node == node;
    });
  }

  Calibration judged() const {
    Strings scopes;
    for (const char* name : {"local_accesses", "remote_accesses", "remote_share",
                             "memory_bandwidth", "inter_socket_traffic", "likwid_cpi_cpi"}) {
      scopes[name] = "";
    }
    return judge_counts(scopes, runs_);
  }

  static std::vector<std::string> names(const Strings& by_metric) {
    std::vector<std::string> found;
    for (const auto& [name, text] : by_metric) found.push_back(name);
    return found;
  }

  std::vector<KnownRun> runs_;
};

TEST_F(Calibrating, RightCountersPassThoughTheyMissPrefetchedLines) {
  const Calibration calibration = judged();
  EXPECT_EQ(calibration.wrong, Strings{});
  EXPECT_EQ(calibration.unchecked, Strings{});
  EXPECT_EQ(calibration.remarks, Strings{});
}

TEST_F(Calibrating, CacheHitsThatCountAsLocalAreCaught) {
  known(Walk::chase, Place::cache, 0).counted = {accesses("local", 0.75)};
  EXPECT_THAT(names(judged().wrong), ElementsAre("local_accesses", "remote_share"));
  EXPECT_EQ(judged().wrong.at("remote_share"),
            "it counted 75% of a chase within the caches, where 0% is right");
}

TEST_F(Calibrating, CacheRefillsThatCountAsMemoryTrafficAreCaught) {
  known(Walk::stream, Place::cache, 0).counted = {{"memory_volume_socket_0", 1}};
  EXPECT_THAT(names(judged().wrong), ElementsAre("memory_bandwidth"));
}

TEST_F(Calibrating, AMiscountOnOneMiddleNodeIsCaught) {
  known(Walk::stream, Place::other_socket, 2).counted.front().value = 0.67;
  EXPECT_EQ(judged().wrong,
            (Strings{{"memory_bandwidth",
                      "it counted 67% of a stream from CPU 0 to node 2, where 100% is right"}}));
}

TEST_F(Calibrating, TrafficOnTheWrongSocketIsCaught) {
  known(Walk::stream, Place::other_socket, 3).counted.front().name = "memory_volume_socket_0";
  EXPECT_THAT(names(judged().wrong), ElementsAre("memory_bandwidth"));
}

TEST_F(Calibrating, ALocalEventThatCountsAllMemoryIsCaught) {
  known(Walk::chase, Place::other_socket, 3).counted.push_back(accesses("local", 1));
  EXPECT_THAT(names(judged().wrong), ElementsAre("local_accesses", "remote_share"));
}

TEST_F(Calibrating, ALinkThatCountsWithinASocketIsCaught) {
  known(Walk::stream, Place::own_socket, 1).counted.push_back({"inter_socket_traffic", 1});
  EXPECT_THAT(names(judged().wrong), ElementsAre("inter_socket_traffic"));
}

TEST_F(Calibrating, DataMayPassTwoLinksOnlyAmongManySockets) {
  KnownRun& stream = known(Walk::stream, Place::other_socket, 3);
  stream.counted.back().value = 2.1;
  EXPECT_THAT(names(judged().wrong), ElementsAre("inter_socket_traffic"));
  stream.may_take_two_links = true;
  EXPECT_EQ(judged().wrong, Strings{});
}

TEST_F(Calibrating, EventsThatTellOnlySocketsApartPassWithARemark) {
  known(Walk::chase, Place::own_socket, 1).counted = {accesses("local", 1)};
  EXPECT_EQ(judged().wrong, Strings{});
  EXPECT_THAT(judged().remarks.at("remote_share"), HasSubstr("own socket counts as local"));

  // On one socket, nothing shows that such events can count a remote access at all.
  std::erase_if(runs_, [](const KnownRun& run) { return run.place == Place::other_socket; });
  EXPECT_THAT(names(judged().wrong),
              ElementsAre("local_accesses", "remote_accesses", "remote_share"));
}

TEST_F(Calibrating, MemoryWithoutCpusIsNamedAndCondemnsNothing) {
  runs_.push_back({.place = Place::own_socket, .node = 4, .is_main_memory = false});
  EXPECT_EQ(judged().wrong, Strings{});
  EXPECT_EQ(judged().remarks.at("remote_share"), "wrong for memory on node 4");
}

TEST_F(Calibrating, OneNodeCannotCheckWhatIsRemote) {
  std::erase_if(runs_, [](const KnownRun& run) { return run.node != 0; });
  EXPECT_EQ(judged().wrong, Strings{});
  EXPECT_THAT(names(judged().unchecked),
              ElementsAre("inter_socket_traffic", "remote_accesses", "remote_share"));
}

}  // namespace
}  // namespace numagauge
