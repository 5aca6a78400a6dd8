#include "placement/channels/channels.hpp"

#include "placement/work/team.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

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
