#include "apps/dataflow/fifo.hpp"

#include <numeric>

#include "base/random.hpp"
#include "topology/testing.hpp"

namespace numagauge::dataflow {
namespace {

constexpr int kChainLength = 15;
constexpr int kBroadcaster = 12;

// Each actor passes its tokens on to the next, and the thirteenth broadcasts to the last two.
void expect_all_to_arrive(Team& team, const FifoDesign& design, ChannelMode mode,
                          std::size_t tokens) {
  Channels channels(team.mapping(), team.seats(), mode);
  std::vector<OutputPort> outputs;
  std::vector<InputPort> inputs;
  for (int actor = 0; actor < kChainLength; ++actor) {
    outputs.push_back({.thread = actor});
    inputs.push_back({.thread = actor});
  }
  for (int actor = 1; actor < kChainLength; ++actor)
    connect(outputs[std::min(actor - 1, kBroadcaster)], inputs[actor], design, team, channels);

  std::vector<Token> sent(tokens);
  std::iota(sent.begin(), sent.end(), 1);
  std::vector<std::vector<Token>> received(kChainLength);
  team.run([&](int actor) {
    if (actor == 0) {
      for (const Token token : sent) write(outputs[actor], token);
    } else {
      while (const std::optional<Token> token = read(inputs[actor])) {
        received[actor].push_back(*token);
        write(outputs[actor], *token);
      }
    }
    end_of_transmission(outputs[actor]);
  });
  for (int actor = 1; actor < kChainLength; ++actor)
    EXPECT_EQ(received[actor], sent) << "actor " << actor;

  check_banks(inputs.back());
  disconnect(outputs[kBroadcaster], inputs[kBroadcaster + 1]);
  EXPECT_THAT(outputs[kBroadcaster].connections, ElementsAre(inputs.back().connection));
}

TEST(Fifo, KeepsOrderAndLosesNothing) {
  const Mapping mapping = on_host("16-srp");
  Team team(mapping, mapping.seat(kChainLength), Runtime::pthreads);
  Random random(1);
  for (const Buffering buffering :
       {Buffering::one_end, Buffering::two_end, Buffering::double_two_end}) {
    for (const Polling polling : {Polling::direct, Polling::mirrored}) {
      for (const ChannelMode mode : {ChannelMode::inline_copy, ChannelMode::engine}) {
        const auto send = [&](std::size_t tokens, std::size_t words) {
          SCOPED_TRACE(fmt::format("{} tokens through {} words", tokens, words));
          expect_all_to_arrive(team, {buffering, words, polling}, mode, tokens);
        };
        send(0, kLeastFifoWords);
        // The last token fills a buffer exactly.
        send(200, 100);
        for (int trial = 0; trial < 4; ++trial) {
          const std::size_t tokens = random.below(300);
          const std::size_t words = kLeastFifoWords + random.below(40);
          send(tokens, words);
        }
      }
    }
  }
}

}  // namespace
}  // namespace numagauge::dataflow
