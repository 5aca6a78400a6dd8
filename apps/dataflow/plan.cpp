// The dataflow paper's case study: the IDCT as a pipeline of pinned actors joined by FIFOs.
#include <bit>
#include <cmath>

#include "apps/dataflow/actor_mapping.hpp"
#include "apps/dataflow/fifo.hpp"
#include "apps/dataflow/idct.hpp"
#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/plan/benchmark.hpp"

namespace numagauge::dataflow {
namespace {

enum class Polling { direct, mirrored };
const Axis<Buffering> kBuffering =
    choice_axis("buffering", "where a FIFO's buffers are", kBufferingNames);
const Axis<Polling> kPolling =
    choice_axis("polling", "each end polls the other's counter, or a local copy",
                Names<Polling>{"polling", {"direct", "mirrored"}});
const Axis<ActorMapping> kMapping = choice_axis(
    "mapping", "actors to cores, by mesh position or by measured latency", kActorMappingNames);
const Axis<int> kWords =
    integer_axis("words", "a FIFO's footprint in words, over all its buffers (100)", 4, 1 << 22);

std::size_t parse_samples(std::string_view text, const Mapping& /*mapping*/) {
  if (!to_integer(text)) return round_up(divide_up(parse_size(text), 2 * sizeof(Token)), 64);
  const auto samples = static_cast<std::size_t>(parse_integer(text, 64, std::int64_t{1} << 44));
  if (samples % 64 != 0)
    throw InputError("{} samples are no whole 8x8 blocks; the nearest are {} and {}", samples,
                     samples / 64 * 64, round_up(samples, 64));
  return samples;
}
const Axis<std::size_t> kSize{
    {"size", "samples, a multiple of 64; or with a unit, the bytes of input and output (64000)",
     Flag::Form::list, AxisRole::scale},
    parse_samples,
    [](std::size_t samples) { return std::to_string(samples); }};

struct Stream {
  std::size_t blocks = 0;
  std::vector<Block> input = {};
  std::vector<Block> reference = {};

  void prepare() {
    for (Random random(input.size()); input.size() < blocks; check_stop()) {
      Block samples{};
      for (float& sample : samples) sample = static_cast<float>(random.below(512)) - 256;
      reference.push_back(reference_idct(input.emplace_back(forward_dct(samples))));
    }
  }
};

class Pipeline {
 public:
  Pipeline(Team& team, const Stream& stream, const Point& point)
      : team_(team),
        stream_(stream),
        design_{point[kBuffering], static_cast<std::size_t>(point[kWords]),
                point[kPolling] == Polling::mirrored},
        channels_(team.mapping(), team.seats(),
                  point.has(kChannel) ? point[kChannel] : ChannelMode::inline_copy),
        output_(stream.blocks) {
    for (int actor = 0; actor < kActors; ++actor) actors_.push_back({{actor}, {actor}});
  }

  // Connecting is not timed. With `clocked`, each actor also times its calls, which slows it.
  double pass(bool clocked) {
    check_stop();
    for (int actor = 1; actor < kActors; ++actor)
      connect(actors_[actor - 1].out, actors_[actor].in, design_, team_, channels_);
    team_.run([](int /*thread*/) {});
    const Stopwatch watch;
    team_.run([&](int actor) { run_actor(actor, clocked); });
    const double seconds = watch.seconds();
    for (int actor = 1; actor < kActors; ++actor) {
      check_banks(actors_[actor].in);
      disconnect(actors_[actor - 1].out, actors_[actor].in);
    }
    return seconds;
  }

  double library_share(int actor) const { return actors_[actor].library_share; }

  // IEEE 1180's limit for a single sample; a unit test holds the steps to all of its limits.
  void verify() const {
    for (std::size_t at = 0; at < 64 * stream_.blocks; ++at) {
      if (received_ != stream_.blocks ||
          !(std::abs(output_[at / 64][at % 64] - stream_.reference[at / 64][at % 64]) <= 1)) {
        throw WrongOutput("sample {} differs from the serial IDCT", at);
      }
    }
  }

 private:
  struct alignas(kLineGap) Actor {
    InputPort in;
    OutputPort out;
    double library_share = 0;
  };

  static bool read_block(InputPort& port, Block& block) {
    for (float& value : block) {
      const auto token = read(port);
      if (!token) return false;
      value = std::bit_cast<float>(*token);
    }
    return true;
  }

  void run_actor(int actor, bool clocked) {
    Actor& own = actors_[actor];
    const Stopwatch watch;
    double working = 0;
    std::size_t count = 0;
    for (Block block{}; actor == 0 ? count < stream_.blocks : read_block(own.in, block); ++count) {
      const double start = clocked ? watch.seconds() : 0;
      if (actor == 0) block = stream_.input[count];
      act(actor, block);
      if (actor == kActors - 1) output_.at(count) = block;
      if (clocked) working += watch.seconds() - start;
      if (actor == 0) check_stop();
      if (actor == kActors - 1) continue;
      for (const float value : block) write(own.out, std::bit_cast<Token>(value));
    }
    end_of_transmission(own.out);
    own.library_share = 1 - working / watch.seconds();
    if (actor == kActors - 1) received_ = count;
  }

  Team& team_;
  const Stream& stream_;
  FifoDesign design_;
  Channels channels_;
  std::vector<Actor> actors_;
  std::vector<Block> output_;
  std::size_t received_ = 0;
};

void run_pipeline(Trial& trial, const Mapping& mapping, const Stream& stream, const Point& point) {
  const auto seats = trial.keep<Seating>(kMapping.show(point[kMapping]), [&] {
    return std::make_shared<Seating>(
        point[kMapping] == ActorMapping::automatic
            ? measured_seats(mapping, kActors)
            : mesh_seats(mapping, kActors, point[kMapping] == ActorMapping::serpentine));
  });
  Team team(mapping, *seats, Runtime::pthreads);
  Pipeline pipeline(team, stream, point);
  pipeline.pass(true);
  for (int actor = 0; actor < kActors; ++actor)
    trial.report(metric::kLibraryShareActor, actor, pipeline.library_share(actor));
  trial.time_passes(team, {.self_timed_pass = [&] { return pipeline.pass(false); }});
  pipeline.verify();
  double shares = 0;
  for (const Measure& measure : trial.metrics())
    shares += measure.unit == "fraction" ? measure.value : 0;
  trial.report(metric::kLibraryShare, shares / kActors);
}

void plan_dataflow(Request& request, Plan& plan) {
  const Mapping& mapping = request.mapping;
  // The long stream of the full preset needs larger buffers before transfers outweigh handshakes.
  constexpr std::size_t kLongStream = 1 << 21;
  const std::vector<std::size_t> usual{64'000};
  plan.section({.also = {metric::kLibraryShare}, .x = "buffering", .series = "mapping"});
  for (const std::size_t samples : request.values(kSize, usual)) {
    const Demand demand{{kNowhere, 3 * samples * sizeof(Token)}};
    if (const auto refusal = request.room.refusal(demand))
      throw InputError("dataflow does not fit: {}; choose a smaller --size", *refusal);
    const auto stream = std::make_shared<Stream>(Stream{samples / 64});
    const Sweep sweep =
        Sweep(Point().with(kSize, samples))
            .over(kWords,
                  request.values(kWords,
                                 {samples == kLongStream && !request.given(kSize) ? 16384 : 100}))
            .over(kChannel, request.values(kChannel, {ChannelMode::inline_copy}))
            .over(kPolling, request.values(kPolling, {Polling::direct, Polling::mirrored}))
            .over(kBuffering, request.values(kBuffering, every(kBufferingNames)))
            .over(kMapping, request.values(kMapping, every(kActorMappingNames)));
    for (const Point& point : sweep) {
      Case& one = plan.add(
          point, mapping,
          Channels::all_seats(mapping, mesh_seats(mapping, kActors, false), point[kChannel]),
          total(demand));
      one.demand = demand;
      one.seconds = 0.1 + static_cast<double>(samples) * 0.2e-6;
      one.prepare = [stream] { stream->prepare(); };
      one.run = [&mapping, stream, point](Trial& trial) {
        run_pipeline(trial, mapping, *stream, point);
      };
    }
  }
}

const Registration kRegistration(
    {.name = "dataflow",
     .summary = "an 8x8 inverse DCT as a pipeline of 15 actors, by buffering and mapping",
     .metric = metric::kTime,
     .order = 270,
     .flags = {&kMapping, &kBuffering, &kPolling, &kWords, &kChannel, &kSize},
     .plan = plan_dataflow});

}  // namespace
}  // namespace numagauge::dataflow
