#include "apps/dataflow/fifo.hpp"

#include <numeric>

#include "base/random.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

// A chain of 15 actors, in which the thirteenth broadcasts to the last two.
TEST(Fifo, KeepsOrderAndLosesNothing) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat(15), Runtime::pthreads);
  Random random(1);
  for (int trial = 0; trial < 72; ++trial) {
    const FifoDesign design{static_cast<Buffering>(trial % 3),
                            trial % 5 == 0 ? 100 : 4 + random.below(40), trial % 2 == 0};
    Channels channels(mapping, team.seats(), static_cast<ChannelMode>(trial / 6 % 2));
    std::vector<Token> sent(trial < 12       ? 0
                            : trial % 5 == 0 ? 50 * random.below(5)
                                             : random.below(300));
    std::iota(sent.begin(), sent.end(), trial);
    std::vector<OutputPort> outputs;
    std::vector<InputPort> inputs;
    for (int actor = 0; actor < 15; ++actor) {
      outputs.push_back({actor});
      inputs.push_back({actor});
      if (actor > 0)
        connect(outputs[std::min(actor - 1, 12)], inputs[actor], design, team, channels);
    }
    std::vector<std::vector<Token>> seen(15);
    team.run([&](int actor) {
      for (std::size_t index = 0; actor == 0 && index < sent.size(); ++index)
        write(outputs[0], sent[index]);
      while (const auto token = actor == 0 ? std::nullopt : read(inputs[actor]))
        write(outputs[actor], seen[actor].emplace_back(*token));
      end_of_transmission(outputs[actor]);
    });
    for (int actor = 1; actor < 15; ++actor)
      ASSERT_EQ(seen[actor], sent) << "trial " << trial << ", actor " << actor;
    check_banks(inputs[14]);
    disconnect(outputs[12], inputs[13]);
    EXPECT_THAT(outputs[12].connections, ElementsAre(inputs[14].connection));
  }
}

}  // namespace
}  // namespace numagauge
