// The dataflow paper's case study: the IDCT as a pipeline of pinned actors joined by FIFOs.
#include "apps/dataflow/actor_mapping.hpp"
#include "apps/dataflow/pipeline.hpp"
#include "harness/plan/benchmark.hpp"
#include "harness/run/trial.hpp"

namespace numagauge::dataflow {
namespace {

constexpr std::size_t kPaperSamples = 64'000;
constexpr int kPaperWords = 100;
// The long stream of the full preset needs larger buffers before transfers outweigh handshakes.
constexpr std::size_t kLongStreamSamples = 1 << 21;
constexpr int kLongStreamWords = 16384;

// Guesses for the estimates of a dry run.
constexpr double kLeastSeconds = 0.1;
constexpr double kSecondsPerSample = 0.2e-6;

std::size_t parse_samples(std::string_view text, const Mapping& /*mapping*/) {
  constexpr std::int64_t kMostSamples = std::int64_t{1} << 44;
  constexpr Bytes kBytesPerSample = 2 * sizeof(Token);  // in the input and in the output
  const bool has_unit = !to_integer(text);
  if (has_unit) return round_up(divide_up(parse_size(text), kBytesPerSample), kBlockSamples);
  const auto samples = static_cast<std::size_t>(parse_integer(text, kBlockSamples, kMostSamples));
  if (samples % kBlockSamples != 0) {
    const std::size_t above = round_up(samples, kBlockSamples);
    throw InputError("{} samples are no whole 8x8 blocks; the nearest are {} and {}", samples,
                     above - kBlockSamples, above);
  }
  return samples;
}

const Axis<std::size_t> kSize{
    {"size", "samples, a multiple of 64; or with a unit, the bytes of input and output (64000)",
     Flag::Form::list, AxisRole::scale},
    parse_samples,
    [](std::size_t samples) { return std::to_string(samples); }};

const Names<Buffering> kBufferingNames{"buffering", {"one-end", "two-end", "double-two-end"}};
const Names<Polling> kPollingNames{"polling", {"direct", "mirrored"}};
const Names<ActorMapping> kMappingNames{"mapping", {"row-order", "serpentine", "auto"}};

const Axis<Buffering> kBuffering =
    choice_axis("buffering", "where a FIFO's buffers are", kBufferingNames);
const Axis<Polling> kPolling =
    choice_axis("polling", "each end polls the other's counter, or a local copy", kPollingNames);
const Axis<ActorMapping> kMapping = choice_axis(
    "mapping", "actors to cores, by mesh position or by measured latency", kMappingNames);
const Axis<int> kWords = integer_axis(
    "words", "a FIFO's footprint in words, over all its buffers (100)", kLeastFifoWords, 1 << 22);

Sweep designs(std::size_t samples, Request& request) {
  const bool is_long_stream = samples == kLongStreamSamples && !request.given(kSize);
  return Sweep(Point().with(kSize, samples))
      .over(kWords, request.values(kWords, {is_long_stream ? kLongStreamWords : kPaperWords}))
      .over(kChannel, request.values(kChannel, {ChannelMode::inline_copy}))
      .over(kPolling, request.values(kPolling, every(kPollingNames)))
      .over(kBuffering, request.values(kBuffering, every(kBufferingNames)))
      .over(kMapping, request.values(kMapping, every(kMappingNames)));
}

void run_design(Trial& trial, const Mapping& mapping, const Stream& stream, const Point& point) {
  // The seats are kept, so that latencies are measured once and all repetitions use the same cores.
  const auto seats = trial.keep<Seating>(kMapping.show(point[kMapping]), [&] {
    return std::make_shared<Seating>(seat_actors(mapping, kActors, point[kMapping]));
  });
  Team team(mapping, *seats, Runtime::pthreads);
  const FifoDesign design{.buffering = point[kBuffering],
                          .words = static_cast<std::size_t>(point[kWords]),
                          .polling = point[kPolling]};
  run_pipeline(trial, team, stream, design, point[kChannel]);
}

void add_size(std::size_t samples, Request& request, Plan& plan) {
  const Mapping& mapping = request.mapping;
  // The input, the output and the reference.
  const Demand demand{{kNowhere, 3 * samples * sizeof(Token)}};
  const std::optional<std::string> refusal = request.room.refusal(demand);
  if (refusal) throw InputError("dataflow does not fit: {}; choose a smaller --size", *refusal);

  const auto stream = std::make_shared<Stream>(Stream{.blocks = samples / kBlockSamples});
  const Seating actors = seat_actors(mapping, kActors, ActorMapping::row_order);
  for (const Point& point : designs(samples, request)) {
    const Seating all_seats = Channels::all_seats(mapping, actors, point[kChannel]);
    Case& added = plan.add(point, mapping, all_seats, total(demand));
    added.demand = demand;
    added.seconds = kLeastSeconds + static_cast<double>(samples) * kSecondsPerSample;
    added.prepare = [stream] { stream->prepare(); };
    added.run = [&mapping, stream, point](Trial& trial) {
      run_design(trial, mapping, *stream, point);
    };
  }
}

void plan_dataflow(Request& request, Plan& plan) {
  plan.section({.also = {metric::kLibraryShare}, .x = kBuffering.name, .series = kMapping.name});
  for (const std::size_t samples : request.values(kSize, {kPaperSamples}))
    add_size(samples, request, plan);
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
