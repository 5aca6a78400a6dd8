// Seeded region growing: the thesis's irregular application, whose work is found as it runs.
#include <fmt/ranges.h>

#include <cmath>

#include "apps/srg/growth.hpp"
#include "base/checksum.hpp"
#include "base/files.hpp"

namespace numagauge::srg {
namespace {

bool is_body(const std::string& input) { return input == "A" || input == "B" || input == "C"; }

Triple parse_seed(std::string_view text, const Mapping& /*mapping*/) {
  const auto fields = split(text, ',');
  if (fields.size() != 3) throw InputError("'{}' is not a voxel; write it as X,Y,Z", text);
  Triple seed{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (to_integer(fields[axis]).value_or(0) < 0)
      throw InputError("the seed {} is outside the volume; indices count from 0", text);
    seed[axis] = parse_integer(fields[axis], 0, INT64_MAX);
  }
  return seed;
}

Range parse_range(std::string_view text, const Mapping& /*mapping*/) {
  const auto ends = split(text, ':');
  const auto low = to_number(ends.front());
  const auto high = to_number(ends.back());
  if (ends.size() != 2 || !low || !high)
    throw InputError("'{}' is not a range; write it as LO:HI, like 81:111 or -0.5:2.5", text);
  if (*low > *high)
    throw InputError("the range {} is reversed; write it as {}:{}", text, ends.back(),
                     ends.front());
  return {*low, *high};
}

const Axis<std::string> kInput =
    text_option("input", "a NIfTI volume, or one of the thesis's bodies A, B and C (all three)",
                [](const std::string& input) {
                  if (!is_body(input)) check_is_volume(input);
                });
const Axis<std::string> kOutput =
    text_option("output", "write the region as a mask, .nii or .nii.gz", check_mask_name);
const Axis<Triple> kSeed{
    {"seed", "the first voxel as X,Y,Z, counted from 0", Flag::Form::single},
    parse_seed,
    [](const Triple& seed) { return fmt::format("{}", fmt::join(seed, ",")); }};
const Axis<Range> kRange{
    {"range", "the scaled values that belong as LO:HI, both included", Flag::Form::single},
    parse_range,
    [](const Range& range) { return fmt::format("{}:{}", range.low, range.high); }};
const Axis<Size> kSize =
    size_axis(3, "the generated volume: WxHxD, or the bytes of the working set (memory-sized)");
const Axis<int> kBlock =
    integer_axis("block", "the edge of a superblock in voxels, up to 64 (32)", 1, kLargestEdge);
const Axis<Kernel> kKernel =
    choice_axis("kernel", "a queue of voxels, or bit-parallel", kKernelNames);
const Axis<Criterion> kCriterion =
    choice_axis("criterion", "the voxel's value is in the range, or its 3x3x3 mean",
                Names<Criterion>{"criterion", {"range", "mean"}});

// A byte for the voxel, and the two bit masks with their faces.
constexpr double kBytesPerVoxel = 1.3;

struct Problem {
  std::shared_ptr<Scan> scan;
  Start start;
  VoxelTest test;
  std::optional<std::string> output;
  std::optional<Mask> reference = std::nullopt;
};

class SrgPasses : public Passes {
 public:
  SrgPasses(const Stage& stage, Problem& problem, const Blocks& blocks, const Method& method)
      : Passes(stage),
        problem_(problem),
        growth_(stage.team, stage.data, blocks, problem.test, method, problem.start.seed) {}

  void pass() override {
    stage().scheduler.grow(growth_.begin_pass(), [this](Worker& worker, Units block) {
      growth_.run(worker, block.begin);
    });
  }

  void verify(Trial& trial) override {
    std::atomic<std::uint64_t> voxels{0};
    for_own_units([&](std::size_t unit, int /*cluster*/) {
      voxels += growth_.check(unit, problem_.reference.value());
    });
    trial.report(metric::kVoxels, static_cast<double>(voxels));
    if (!problem_.output) return;
    const Volume& volume = problem_.scan->volume();
    write_mask(*problem_.output, volume, [&](std::size_t y, std::size_t z, std::uint8_t* row) {
      growth_.read_row(y, z, volume.shape.size[0], row);
    });
    problem_.output.reset();
  }

 private:
  Problem& problem_;
  Growth growth_;
};

Workload workload_of(const std::shared_ptr<Problem>& problem, const Point& point,
                     const Mapping& mapping, const Seating& seats) {
  const VolumeShape& volume = problem->scan->shape();
  const Method method{
      {static_cast<std::size_t>(point[kBlock]), point[kCriterion], volume.voxel_bytes()},
      point[kKernel],
      channel_mode(point)};
  const auto blocks = std::make_shared<Blocks>(volume.size, method.shape.edge, seats);
  if (blocks->partition().units() > INT32_MAX)
    throw InputError(
        "--block {} makes more than 2^31 blocks of this volume; choose a larger block or a smaller "
        "size",
        point[kBlock]);
  const auto voxels = static_cast<double>(volume.voxels());
  return {.data = Growth::data(*problem->scan, *blocks, method.shape),
          .prepare =
              [problem, blocks] {
                problem->scan->prepare();
                blocks->prepare();
                if (!problem->reference)
                  problem->reference =
                      flood_fill(*problem->scan, problem->start, problem->test.criterion);
              },
          .start =
              [problem, blocks, method](const Stage& stage) {
                return std::make_unique<SrgPasses>(stage, *problem, *blocks, method);
              },
          .serial_seconds = voxels * (method.kernel == Kernel::simd ? 0.1e-9 : 4e-9),
          .prepare_seconds = voxels * 2.5e-9,
          // The reference's two masks, and the tables of blocks and items.
          .other_bytes = volume.voxels() / 4 + 64 * blocks->partition().units(),
          .all_seats = Channels::all_seats(mapping, seats,
                                           method.staging.value_or(ChannelMode::inline_copy))};
}

Triple as_box(const Size& size) {
  if (!size.shape.empty()) return {size.shape[0], size.shape[1], size.shape[2]};
  const double voxels = static_cast<double>(size.bytes) / kBytesPerVoxel;
  auto side = static_cast<std::size_t>(std::ceil(std::cbrt(voxels)));
  // An even number of whole blocks across, so that the quadrants are equal.
  if (side > 128) side = (side + 32) / 64 * 64;
  return {side, side,
          static_cast<std::size_t>(std::ceil(voxels / static_cast<double>(side * side)))};
}

class Planner {
 public:
  Planner(Request& request, Plan& plan)
      : request_(request),
        plan_(plan),
        planner_(request, plan, WorkKind::discovered),
        output_(request.value(kOutput)) {
    planner_.section().also.insert(planner_.section().also.begin(), metric::kVoxels);
    if (output_) check_writable(*output_);
  }

  void plan() {
    const auto input = request_.value(kInput);
    if (input && !is_body(*input)) {
      Volume volume = read_volume(*input, request_.room.whole / 2);
      plan_.info.inputs[file_name(*input)] = fmt::format(
          "{:016x}",
          checksum(volume.voxels.get(), volume.shape.voxels() * volume.shape.voxel_bytes()));
      add(file_name(*input), std::make_shared<Scan>(std::move(volume)), false);
      return;
    }
    const std::vector<Size> sizes = request_.values(kSize);
    const bool one_body = !input && sizes.empty() && !planner_.has_time_for_more();
    if (one_body)
      plan_.note("to keep its time, quick grows only body A; 'numagauge run srg' grows all three");
    for (const char body : input.value_or(one_body ? "A" : "ABC")) {
      for (const Size& size : sizes.empty() ? std::vector{Size{planner_.default_size(0.4)}} : sizes)
        add({body}, std::make_shared<Scan>(body, as_box(size)), sizes.empty());
    }
  }

 private:
  void add(const std::string& name, const std::shared_ptr<Scan>& scan, bool default_sized) {
    const Triple& size = scan->shape().size;
    const Point input = Point().with(kInput, name).with(kSize, {0, {size.begin(), size.end()}});
    for (const Criterion criterion : request_.values(kCriterion, {Criterion::range})) {
      if (output_ && std::exchange(has_region_, true))
        throw InputError(
            "--output names one file, but these options make several regions; give one --input, "
            "--size and --criterion");
      const Start start =
          choose_start(*scan, request_.value(kSeed), request_.value(kRange), criterion);
      const std::string chosen =
          fmt::format("--seed {} --range {}", kSeed.show(start.seed), kRange.show(start.range));
      if (!request_.given(kSeed) || !request_.given(kRange))
        plan_.note(fmt::format("{} grows from {}", name, chosen));
      const auto problem = std::make_shared<Problem>(
          Problem{scan, start, VoxelTest(*scan, start, criterion), output_});
      const Sweep sweep = Sweep(input.with(kCriterion, criterion))
                              .over(kBlock, request_.values(kBlock, {32}))
                              .over(kKernel, request_.values(kKernel, {Kernel::simd}));
      planner_.add(over_fetch(sweep, request_), default_sized,
                   [&](const Point& point, const Seating& seats) {
                     return workload_of(problem, point, request_.mapping, seats);
                   });
    }
  }

  Request& request_;
  Plan& plan_;
  ApplicationPlanner planner_;
  std::optional<std::string> output_;
  bool has_region_ = false;
};

const Registration kRegistration(
    {.name = "srg",
     .summary = "seeded region growing in a volume: irregular work that is found as it runs",
     .metric = metric::kTime,
     .order = 210,
     .flags = application_flags({&kInput, &kSeed, &kRange, &kOutput, &kSize, &kBlock, &kKernel,
                                 &kCriterion, &kFetch, &kChannel}),
     .plan = [](Request& request, Plan& plan) { Planner(request, plan).plan(); }});

}  // namespace
}  // namespace numagauge::srg
