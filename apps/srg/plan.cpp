// Seeded region growing: the thesis's irregular application, whose work is found as it runs.
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "apps/fetch.hpp"
#include "apps/input_record.hpp"
#include "apps/srg/passes.hpp"
#include "apps/srg/start.hpp"
#include "base/files.hpp"
#include "harness/application/application.hpp"

namespace numagauge::srg {
namespace {

// A file that is called "a" is still that file.
std::optional<std::string> body_named(const std::string& input) {
  const std::vector<std::string> bodies{"A", "B", "C"};
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(input, ignored);
  std::string name = is_file ? input : known_spelling(input, bodies);
  if (std::ranges::count(bodies, name) == 0) return std::nullopt;
  return name;
}

void check_input(const std::string& input) {
  if (!body_named(input)) check_is_volume(input);
}

Triple parse_seed(std::string_view text, const Mapping& /*mapping*/) {
  const std::vector<std::string> fields = split(text, ',');
  if (fields.size() != 3) throw InputError("'{}' is not a voxel; write it as X,Y,Z", text);
  Triple seed{};
  for (const std::size_t axis : kAxes) {
    if (to_integer(fields[axis]).value_or(0) < 0)
      throw InputError("the seed {} is outside the volume; indices count from 0", text);
    seed[axis] = parse_integer(fields[axis], 0, INT64_MAX);
  }
  return seed;
}

Range parse_range(std::string_view text, const Mapping& /*mapping*/) {
  const std::vector<std::string> ends = split(text, ':');
  const std::optional<double> low = to_number(ends.front());
  const std::optional<double> high = to_number(ends.back());
  if (ends.size() != 2 || !low || !high)
    throw InputError("'{}' is not a range; write it as LO:HI, like 81:111 or -0.5:2.5", text);
  if (*low > *high)
    throw InputError("the range {} is reversed; write it as {}:{}", text, ends.back(),
                     ends.front());
  return {*low, *high};
}

const Axis<std::string> kInput = text_option(
    "input", "a NIfTI volume, or one of the thesis's bodies A, B and C (all three)", check_input);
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
const Axis<Kernel> kKernel = choice_axis("kernel", "a queue of voxels, or bit-parallel",
                                         Names<Kernel>{"kernel", {"scalar", "simd"}});
const Axis<Criterion> kCriterion =
    choice_axis("criterion", "the voxel's value is in the range, or its 3x3x3 mean",
                Names<Criterion>{"criterion", {"range", "mean"}});

constexpr int kUsualEdge = 32;
// A byte for the voxel, and the two bit masks with their faces.
constexpr double kBytesPerVoxel = 1.3;
// What a run needs beside its arrays: the reference's two masks, and the tables of blocks and
// items.
constexpr std::size_t kVoxelsPerReferenceByte = 4;
constexpr Bytes kTableBytesPerBlock = 64;
constexpr double kOverheadShare = 0.4;  // all of that, with a margin, as a share of the arrays

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSimdSecondsPerVoxel = 0.1e-9;
constexpr double kScalarSecondsPerVoxel = 4e-9;
constexpr double kReferenceSecondsPerVoxel = 2.5e-9;

Triple as_box(const Size& size) {
  if (!size.shape.empty()) return {size.shape[kX], size.shape[kY], size.shape[kZ]};
  const double voxels = static_cast<double>(size.bytes) / kBytesPerVoxel;
  auto side = static_cast<std::size_t>(std::ceil(std::cbrt(voxels)));
  // A large volume has an even number of whole blocks across, so that its quadrants are equal.
  constexpr std::size_t kTwoBlocks = 2 * kUsualEdge;
  if (side > 2 * kTwoBlocks) side = (side + kTwoBlocks / 2) / kTwoBlocks * kTwoBlocks;
  const double depth = std::ceil(voxels / static_cast<double>(side * side));
  return {side, side, static_cast<std::size_t>(depth)};
}

Workload workload_of(const std::shared_ptr<Problem>& problem, const Point& point,
                     const Mapping& mapping, const Seating& seats) {
  const VolumeShape& volume = problem->scan->shape();
  const Method method{.shape = BlockShape(point[kBlock], point[kCriterion], volume.voxel_bytes()),
                      .kernel = point[kKernel],
                      .staging = staging_at(point)};
  const auto blocks = std::make_shared<Blocks>(volume.size, method.shape.edge, seats);
  const std::size_t block_count = blocks->partition().units();
  if (block_count > INT32_MAX) {
    throw InputError(
        "--block {} makes more than 2^31 blocks of this volume; choose a larger block or a smaller "
        "size",
        point[kBlock]);
  }
  const auto prepare = [=] {
    blocks->prepare();
    problem->prepare();
  };
  const auto voxels = static_cast<double>(volume.voxels());
  const double seconds_per_voxel =
      method.kernel == Kernel::simd ? kSimdSecondsPerVoxel : kScalarSecondsPerVoxel;
  const ChannelMode channels = method.staging.value_or(ChannelMode::inline_copy);
  return {
      .data = Growth::data(*problem->scan, *blocks, method.shape),
      .prepare = prepare,
      .start = [=](const Stage& stage) { return start_passes(stage, *problem, *blocks, method); },
      .serial_seconds = voxels * seconds_per_voxel,
      .prepare_seconds = voxels * kReferenceSecondsPerVoxel,
      .other_bytes = volume.voxels() / kVoxelsPerReferenceByte + block_count * kTableBytesPerBlock,
      .all_seats = Channels::all_seats(mapping, seats, channels)};
}

class RegionPlanner {
 public:
  RegionPlanner(Request& request, Plan& plan)
      : request_(request),
        plan_(plan),
        planner_(request, plan, WorkKind::discovered),
        output_(request.value(kOutput)) {
    auto& shown = planner_.section().also;
    shown.insert(shown.begin(), metric::kVoxels);
    if (output_) check_writable(*output_);
  }

  void add_file(const std::string& path) {
    // The decoded file stays in memory beside its blocks.
    Volume volume = read_volume(path, request_.room.whole / 2);
    record_input(plan_.info, path, {volume.voxels.get(), volume.shape.bytes()});
    add_scan(file_name(path), std::make_shared<Scan>(std::move(volume)), /*default_sized=*/false);
  }

  void add_bodies(const std::optional<std::string>& chosen) {
    const std::vector<Size> given_sizes = request_.values(kSize);
    const bool default_sized = given_sizes.empty();
    std::string bodies = chosen.value_or("ABC");
    if (!chosen && default_sized && !planner_.has_time_for_more()) {
      bodies = "A";
      plan_.note("to keep its time, quick grows only body A; 'numagauge run srg' grows all three");
    }
    for (const char body : bodies) {
      std::vector<Size> sizes = given_sizes;
      if (default_sized) sizes = {Size{planner_.default_size(kOverheadShare)}};
      for (const Size& size : sizes)
        add_scan(std::string(1, body), std::make_shared<Scan>(body, as_box(size)), default_sized);
    }
  }

 private:
  std::shared_ptr<Problem> make_problem(const std::string& name, const std::shared_ptr<Scan>& scan,
                                        Criterion criterion) {
    if (output_ && has_region_) {
      throw InputError(
          "--output names one file, but these options make several regions; give one --input, "
          "--size and --criterion");
    }
    has_region_ = true;
    const Start start =
        choose_start(*scan, request_.value(kSeed), request_.value(kRange), criterion);
    if (!request_.given(kSeed) || !request_.given(kRange)) {
      plan_.note(fmt::format("{} grows from --seed {} --range {}", name, kSeed.show(start.seed),
                             kRange.show(start.range)));
    }
    return std::make_shared<Problem>(
        Problem{scan, start, VoxelTest(*scan, start, criterion), OutputFile(output_)});
  }

  void add_scan(const std::string& name, const std::shared_ptr<Scan>& scan, bool default_sized) {
    const auto [width, height, depth] = scan->shape().size;
    const Point input = Point().with(kInput, name).with(kSize, {.shape = {width, height, depth}});
    for (const Criterion criterion : request_.values(kCriterion, {Criterion::range})) {
      const std::shared_ptr<Problem> problem = make_problem(name, scan, criterion);
      const Sweep sweep = Sweep(input.with(kCriterion, criterion))
                              .over(kBlock, request_.values(kBlock, {kUsualEdge}))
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

void plan_srg(Request& request, Plan& plan) {
  RegionPlanner planner(request, plan);
  const std::optional<std::string> input = request.value(kInput);
  const std::optional<std::string> body = input ? body_named(*input) : std::nullopt;
  if (input && !body) {
    planner.add_file(*input);
  } else {
    planner.add_bodies(body);
  }
}

const Registration kRegistration(
    {.name = "srg",
     .summary = "seeded region growing in a volume: irregular work that is found as it runs",
     .metric = metric::kTime,
     .order = 210,
     .flags = application_flags({&kInput, &kSeed, &kRange, &kOutput, &kSize, &kBlock, &kKernel,
                                 &kCriterion, &kFetch, &kChannel}),
     .plan = plan_srg});

}  // namespace
}  // namespace numagauge::srg
