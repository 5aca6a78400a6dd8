// Bailey's six-step FFT of N = R x C complex doubles: transpose, C transforms of length R, twiddle,
// transpose, R transforms of length C, transpose. Each transpose reads from every part, and is the
// all-to-all traffic under test. The first two go straight into the transforms, a few rows at a
// time.
#include <bit>
#include <numbers>

#include "apps/fft/moves.hpp"
#include "base/random.hpp"
#include "harness/application/application.hpp"
#include "placement/channels/channels.hpp"

#ifdef NUMAGAUGE_FFTW
#include <fftw3.h>
#endif

namespace numagauge::fft {
namespace {

constexpr std::size_t kLeastPoints = 16;
constexpr Bytes kBytesPerPoint = 3 * sizeof(Complex);

std::size_t points_within(Bytes bytes) {
  return std::max<std::size_t>(kLeastPoints, std::bit_floor(bytes / kBytesPerPoint));
}

std::size_t parse_points(std::string_view text, const Mapping& /*mapping*/) {
  if (text.starts_with("2^"))
    return std::size_t{1} << parse_integer(text.substr(2), std::countr_zero(kLeastPoints), 44);
  if (!to_integer(text)) return points_within(parse_size(text));
  const auto points =
      static_cast<std::size_t>(parse_integer(text, kLeastPoints, std::int64_t{1} << 44));
  if (!std::has_single_bit(points))
    throw InputError("{} points are no power of two; the nearest are {} and {}", points,
                     std::bit_floor(points), std::bit_ceil(points));
  return points;
}

const Axis<std::size_t> kSize{{"size",
                               "points, as 1048576 or 2^20; or with a unit, the most bytes for its "
                               "three arrays (memory-sized)",
                               Flag::Form::list, AxisRole::scale},
                              parse_points,
                              [](std::size_t points) { return std::to_string(points); }};

#ifdef NUMAGAUGE_FFTW

using Transform = std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)>;
enum Array : std::size_t { kInput, kOutput, kBetween };

Complex sample(std::size_t index) {
  const std::uint64_t bits = mix(index);
  return {static_cast<std::int32_t>(bits) * 0x1p-31,
          static_cast<std::int32_t>(bits >> 32) * 0x1p-31};
}

fftw_complex* raw(Complex* values) { return reinterpret_cast<fftw_complex*>(values); }

// A unit holds C numbers: one row of an R x C matrix, or C / R rows of its transpose.
class Problem {
 public:
  explicit Problem(std::size_t points)
      : rows(std::size_t{1} << (std::countr_zero(points) / 2)), columns(points / rows) {}

  void prepare() {
    if (!reference.empty()) return;
    const std::size_t points = rows * columns;
    const Buffer scratch(2 * columns * sizeof(Complex), PageKind::base);
    auto* values = reinterpret_cast<Complex*>(scratch.data());
    for (const std::size_t length : {rows, columns}) {
      transforms.emplace_back(
          fftw_plan_dft_1d(static_cast<int>(length), raw(values), raw(values + columns),
                           FFTW_FORWARD, FFTW_MEASURE | FFTW_DESTROY_INPUT),
          fftw_destroy_plan);
    }
    const double angle = -2 * std::numbers::pi / static_cast<double>(points);
    for (std::size_t power = 0; power < columns; ++power)
      low_roots_.push_back(std::polar(1.0, angle * static_cast<double>(power)));
    for (std::size_t power = 0; power < points; power += columns)
      high_roots_.push_back(std::polar(1.0, angle * static_cast<double>(power)));
    reference.resize(points);
    const fftw_iodim64 whole{static_cast<std::ptrdiff_t>(points), 1, 1};
    const Transform all(fftw_plan_guru64_dft(1, &whole, 0, nullptr, raw(reference.data()),
                                             raw(reference.data()), FFTW_FORWARD, FFTW_ESTIMATE),
                        fftw_destroy_plan);
    for (std::size_t index = 0; index < points; ++index) reference[index] = sample(index);
    fftw_execute(all.get());
  }

  // Written out, since the operator would also check for infinities.
  Complex root(std::size_t power) const {
    const Complex a = high_roots_[power >> std::countr_zero(columns)];
    const Complex b = low_roots_[power & (columns - 1)];
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
  // A line more than the numbers need, or a column's elements would all fall into one cache set.
  std::size_t stride() const { return columns + 4; }

  const std::size_t rows;
  const std::size_t columns;
  std::vector<Transform> transforms;
  std::vector<Complex> reference;

 private:
  std::vector<Complex> low_roots_;
  std::vector<Complex> high_roots_;
};

class FftPasses : public Passes {
 public:
  FftPasses(const Stage& stage, const Problem& problem)
      : Passes(stage),
        problem_(problem),
        block_(std::clamp<std::size_t>(256 * kKiB / (problem.columns * sizeof(Complex)), 8,
                                       kLargestBlock)),
        scratch_(make_scratchpads(stage.team.mapping(), stage.team.seats(),
                                  (block_ + 1) * problem.stride() * sizeof(Complex))),
        starts_(stage.team.mapping().clusters()) {
    for (const Part& part : stage.data.partition().parts) {
      for (const Array array : {kInput, kOutput, kBetween}) {
        // The output array also holds the C x R matrix between the first two phases.
        const std::size_t length = array == kOutput ? problem.rows : problem.columns;
        for (std::size_t at = 0; at < problem.rows * problem.columns; at += length) {
          starts_[part.cluster][array].push_back(
              stage.data.unit<Complex>(array, at / problem.columns, part.cluster) +
              at % problem.columns);
        }
      }
    }
  }

  void pass() override {
    phase(kInput, kOutput, [&](Complex* column, Complex* spare, Complex* row, std::size_t number) {
      fftw_execute_dft(problem_.transforms[0].get(), raw(column), raw(spare));
      const std::size_t fine_count = std::min<std::size_t>(64, problem_.rows);
      const std::span fine(column, fine_count);
      const std::span coarse(column + fine_count, problem_.rows / fine_count);
      for (std::size_t k = 0; k < fine.size(); ++k) fine[k] = problem_.root(number * k);
      for (std::size_t k = 0; k < coarse.size(); ++k)
        coarse[k] = problem_.root(number * k * fine_count);
      twiddle(spare, row, coarse, fine, !stage().cache_resident);
    });
    phase(kOutput, kBetween,
          [&](Complex* column, Complex* /*spare*/, Complex* row, std::size_t /*number*/) {
            fftw_execute_dft(problem_.transforms[1].get(), raw(column), raw(row));
          });
    phase(kBetween, kOutput, nullptr);
  }

  void verify(Trial& /*trial*/) override {
    const double tolerance = 1e-12 * std::sqrt(static_cast<double>(problem_.reference.size()));
    for_own_units([&](std::size_t unit, int cluster) {
      const auto* found = stage().data.unit<const Complex>(kOutput, unit, cluster);
      for (std::size_t k = 0, at = unit * problem_.columns; k < problem_.columns; ++k, ++at) {
        if (!(std::norm(found[k] - problem_.reference[at]) < tolerance * tolerance))
          throw WrongOutput("point {} differs from FFTW's", at);
      }
    });
  }

 private:
  static constexpr std::size_t kLargestBlock = 16;
  using RowWork =
      std::function<void(Complex* column, Complex* spare, Complex* row, std::size_t number)>;

  // Each row of `to` is made from a column of `from`.
  void phase(Array from, Array to, const RowWork& work) {
    stage().scheduler.for_each([&](Worker& worker, Units units) {
      const std::vector<Complex*>& sources = starts_[worker.cluster][from];
      const std::vector<Complex*>& targets = starts_[worker.cluster][to];
      const std::size_t per_unit = targets.size() / problem_.rows;
      auto* scratch = reinterpret_cast<Complex*>(scratch_[worker.thread].data());
      std::array<Complex*, kLargestBlock> columns{};
      for (std::size_t first = units.begin * per_unit, count = 0; first < units.end * per_unit;
           first += count) {
        count = std::min(work ? block_ : kLargestBlock, units.end * per_unit - first);
        for (std::size_t k = 0; k < count; ++k)
          columns[k] = work ? scratch + (k + 1) * problem_.stride() : targets[first + k];
        gather_columns(sources, first, std::span(columns).first(count),
                       !work && !stage().cache_resident);
        for (std::size_t k = 0; work && k < count; ++k)
          work(columns[k], scratch, targets[first + k], first + k);
      }
      // What it reads of `from` lies in every part; locality is that of the rows that it writes.
      worker.arrays = 1U << to;
    });
  }

  const Problem& problem_;
  std::size_t block_;
  std::vector<Buffer> scratch_;
  std::vector<std::array<std::vector<Complex*>, 3>> starts_;  // of each row, by cluster and array
};

void add_size(ApplicationPlanner& planner, Request& request, Plan& /*plan*/, std::size_t points) {
  const auto problem = std::make_shared<Problem>(points);
  const auto fill = [problem](std::size_t unit, std::byte* at) {
    for (std::size_t k = 0; k < problem->columns; ++k)
      reinterpret_cast<Complex*>(at)[k] = sample(unit * problem->columns + k);
  };
  const Bytes unit = problem->stride() * sizeof(Complex);
  planner.add(with_only_kernel(Point().with(kSize, points), request), !request.given(kSize),
              [&](const Point& /*point*/, const Seating& seats) {
                return Workload{
                    .data = {Partition::even(problem->rows, seats),
                             {{"input", unit, true, fill}, {"output", unit}, {"work array", unit}}},
                    .least_grain = 16,
                    .prepare = [problem] { problem->prepare(); },
                    .start =
                        [problem](const Stage& stage) {
                          return std::make_unique<FftPasses>(stage, *problem);
                        },
                    .bytes_per_pass = 6 * points * sizeof(Complex),
                    .serial_seconds = static_cast<double>(points) * 12e-9,
                    .prepare_seconds = 0.3 + static_cast<double>(points) * 50e-9,
                    .other_bytes = points * sizeof(Complex)};
              });
}

#else

void add_size(ApplicationPlanner& /*planner*/, Request& request, Plan& plan, std::size_t points) {
  plan.add(*with_only_kernel(Point().with(kSize, points), request).begin(), request.mapping,
           request.mapping.seat_all(), points * kBytesPerPoint)
      .skip = "this numagauge was built without FFTW; install libfftw3-dev and build again";
}

#endif

void plan_fft(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  std::vector<std::size_t> sizes = request.values(kSize);
  // Rounded up to a power of two where there is room for that.
  if (sizes.empty()) sizes = {points_within(planner.default_size(0.34, 2))};
  for (const std::size_t points : sizes) add_size(planner, request, plan, points);
}

const Registration kRegistration(
    {.name = "fft",
     .summary = "six-step complex FFT, whose three transposes are all-to-all traffic",
     .metric = metric::kTime,
     .order = 220,
     .flags = application_flags({&kSize, &kOnlyKernel}),
     .plan = plan_fft});

}  // namespace
}  // namespace numagauge::fft
