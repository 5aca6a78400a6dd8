#include "apps/dataflow/pipeline.hpp"

#include <bit>
#include <cmath>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/run/trial.hpp"

namespace numagauge::dataflow {
namespace {

constexpr int kSource = 0;
constexpr int kSink = kActors - 1;

// False once the transmission has ended.
bool read_block(InputPort& port, Block& block) {
  for (float& value : block) {
    const std::optional<Token> token = read(port);
    if (!token) return false;
    value = std::bit_cast<float>(*token);
  }
  return true;
}

void write_block(OutputPort& port, const Block& block) {
  for (const float value : block) write(port, std::bit_cast<Token>(value));
}

class Pipeline {
 public:
  Pipeline(Team& team, const Stream& stream, const FifoDesign& design, ChannelMode mode)
      : team_(team),
        stream_(stream),
        design_(design),
        channels_(team.mapping(), team.seats(), mode),
        output_(stream.blocks) {
    for (int actor = 0; actor < kActors; ++actor)
      actors_.push_back({.in = {.thread = actor}, .out = {.thread = actor}});
  }

  // Returns the seconds of the pass, without those of connecting. With `clock_work`, each actor
  // also times its own work, which slows it.
  double pass(bool clock_work) {
    check_stop();
    for (int actor = 1; actor < kActors; ++actor)
      connect(actors_[actor - 1].out, actors_[actor].in, design_, team_, channels_);
    // This wakes the threads that fell asleep meanwhile.
    team_.run([](int /*thread*/) {});

    const Stopwatch watch;
    team_.run([&](int actor) { run_actor(actor, clock_work); });
    const double seconds = watch.seconds();

    for (int actor = 1; actor < kActors; ++actor) {
      check_banks(actors_[actor].in);
      disconnect(actors_[actor - 1].out, actors_[actor].in);
    }
    return seconds;
  }

  // After a pass with `clock_work`: the share of the actor's time in the FIFOs, waits included.
  double library_share(int actor) const { return actors_[actor].library_share; }

  void verify() const {
    // This is IEEE 1180's limit for a single sample. A unit test holds the steps to all its limits.
    constexpr float kLargestError = 1;
    if (received_ != stream_.blocks)
      throw WrongOutput("{} of {} blocks reached the last actor", received_, stream_.blocks);
    for (std::size_t block = 0; block < stream_.blocks; ++block) {
      for (std::size_t sample = 0; sample < kBlockSamples; ++sample) {
        const float error = std::abs(output_[block][sample] - stream_.reference[block][sample]);
        const bool is_close = error <= kLargestError;  // which NaN is not
        if (!is_close)
          throw WrongOutput("sample {} differs from the serial IDCT",
                            block * kBlockSamples + sample);
      }
    }
  }

 private:
  struct alignas(kLineGap) Actor {
    InputPort in;
    OutputPort out;
    double library_share = 0;
  };

  void work(int actor, std::size_t index, Block& block) {
    if (actor == kSource) {
      check_stop();
      block = stream_.input[index];
    }
    act(actor, block);
    if (actor == kSink) output_.at(index) = block;
  }

  void run_actor(int actor, bool clock_work) {
    Actor& own = actors_[actor];
    const Stopwatch watch;
    double work_seconds = 0;
    Block block{};
    std::size_t blocks = 0;
    for (;; ++blocks) {
      const bool has_block = actor == kSource ? blocks < stream_.blocks : read_block(own.in, block);
      if (!has_block) break;
      const double start = clock_work ? watch.seconds() : 0;
      work(actor, blocks, block);
      if (clock_work) work_seconds += watch.seconds() - start;
      if (actor != kSink) write_block(own.out, block);
    }
    end_of_transmission(own.out);
    own.library_share = 1 - work_seconds / watch.seconds();
    if (actor == kSink) received_ = blocks;
  }

  Team& team_;
  const Stream& stream_;
  FifoDesign design_;
  Channels channels_;
  std::vector<Actor> actors_;
  std::vector<Block> output_;
  std::size_t received_ = 0;
};

}  // namespace

void Stream::prepare() {
  Random random(input.size());
  while (input.size() < blocks) {
    check_stop();
    Block samples{};
    for (float& sample : samples)
      sample = static_cast<float>(random.below(2 * kSampleLimit)) - kSampleLimit;
    const Block coefficients = forward_dct(samples);
    input.push_back(coefficients);
    reference.push_back(reference_idct(coefficients));
  }
}

void run_pipeline(Trial& trial, Team& team, const Stream& stream, const FifoDesign& design,
                  ChannelMode channels) {
  Pipeline pipeline(team, stream, design, channels);
  pipeline.pass(/*clock_work=*/true);
  double sum_of_shares = 0;
  for (int actor = 0; actor < kActors; ++actor) {
    trial.report(metric::kLibraryShareActor, actor, pipeline.library_share(actor));
    sum_of_shares += pipeline.library_share(actor);
  }
  trial.time_passes(team, {.self_timed_pass = [&] { return pipeline.pass(/*clock_work=*/false); }});
  pipeline.verify();
  trial.report(metric::kLibraryShare, sum_of_shares / kActors);
}

}  // namespace numagauge::dataflow
