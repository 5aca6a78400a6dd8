#include "apps/fft/passes.hpp"

#ifdef NUMAGAUGE_FFTW

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "base/random.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge::fft {
namespace {

// Both parts lie between -1 and 1.
Complex input_point(std::size_t index) {
  const std::uint64_t bits = mix(index);
  return {static_cast<std::int32_t>(bits) * 0x1p-31,
          static_cast<std::int32_t>(bits >> 32) * 0x1p-31};
}

fftw_complex* as_fftw(Complex* points) { return reinterpret_cast<fftw_complex*>(points); }

class FftPasses : public Passes {
 public:
  FftPasses(const Stage& stage, const Problem& problem)
      : Passes(stage),
        problem_(problem),
        batch_(std::clamp<std::size_t>(kBatchBytes / (problem.columns() * sizeof(Complex)),
                                       kSmallestBatch, kLargestBatch)),
        scratch_(make_scratchpads(stage.team.mapping(), stage.team.seats(),
                                  (batch_ + 1) * problem.unit_points() * sizeof(Complex))),
        rows_by_cluster_(stage.team.mapping().clusters()) {
    for (const Part& part : stage.data.partition().parts) {
      Rows& rows = rows_by_cluster_[part.cluster];
      rows[kInput] = row_addresses(kInput, problem.columns(), part.cluster);
      // Between the first two steps, the output array holds the C x R matrix.
      rows[kOutput] = row_addresses(kOutput, problem.rows(), part.cluster);
      rows[kWork] = row_addresses(kWork, problem.columns(), part.cluster);
    }
  }

  void pass() override {
    transpose_through(kInput, kOutput, [this](const GatheredColumn& column) {
      problem_.transform_short(column.points, column.spare);
      twiddle_column(column);
    });
    transpose_through(kOutput, kWork, [this](const GatheredColumn& column) {
      problem_.transform_long(column.points, column.target);
    });
    transpose(kWork, kOutput);
  }

  void verify(Trial& /*trial*/) override {
    // The points of a transform of noise are about sqrt(N) in size.
    constexpr double kRelativeTolerance = 1e-12;
    const double tolerance = kRelativeTolerance * std::sqrt(static_cast<double>(problem_.points()));
    for_own_units([&](std::size_t unit, int cluster) {
      const auto* found = stage().data.unit<const Complex>(kOutput, unit, cluster);
      for (std::size_t k = 0; k < problem_.columns(); ++k) {
        const std::size_t point = unit * problem_.columns() + k;
        const double squared_error = std::norm(found[k] - problem_.reference()[point]);
        const bool is_close = squared_error < tolerance * tolerance;  // which NaN is not
        if (!is_close) throw WrongOutput("point {} differs from FFTW's", point);
      }
    });
  }

 private:
  // Columns are gathered in batches, which should stay in the second-level cache until they have
  // been transformed. A small batch uses too little of each page that the gather visits.
  static constexpr Bytes kBatchBytes = 256 * kKiB;
  static constexpr std::size_t kSmallestBatch = 8;
  static constexpr std::size_t kLargestBatch = 16;
  // The twiddle factors of a column are the products of two short tables, one of this length.
  static constexpr std::size_t kFineRoots = 64;

  using Rows = std::array<std::vector<Complex*>, kArrays>;

  struct GatheredColumn {
    std::size_t number = 0;
    Complex* points = nullptr;  // in the thread's scratch memory
    Complex* spare = nullptr;   // scratch memory for as many points
    Complex* target = nullptr;  // the row that the result belongs in
  };

  std::vector<Complex*> row_addresses(Array array, std::size_t row_length, int cluster) const {
    std::vector<Complex*> addresses;
    for (std::size_t point = 0; point < problem_.points(); point += row_length) {
      auto* unit = stage().data.unit<Complex>(array, point / problem_.columns(), cluster);
      addresses.push_back(unit + point % problem_.columns());
    }
    return addresses;
  }

  // Runs `work` on all the rows of an array, at most `batch` rows at a time.
  template <typename Work>
  void for_each_batch(Array array, std::size_t batch, const Work& work) {
    stage().scheduler.for_each([&](Worker& worker, Units units) {
      const std::size_t rows_per_unit =
          rows_by_cluster_[worker.cluster][array].size() / problem_.rows();
      const std::size_t end = units.end * rows_per_unit;
      for (std::size_t first = units.begin * rows_per_unit; first < end; first += batch)
        work(worker, Units{first, std::min(first + batch, end)});
      // What an item reads lies in every part, so its locality is that of the rows that it writes.
      worker.arrays = 1U << array;
    });
  }

  void transpose(Array from, Array to) {
    for_each_batch(to, kLargestBatch, [&](const Worker& worker, Units batch) {
      const Rows& rows = rows_by_cluster_[worker.cluster];
      gather_columns(rows[from], batch.begin,
                     std::span(rows[to]).subspan(batch.begin, batch.size()),
                     /*bypass_caches=*/!stage().cache_resident);
    });
  }

  // Gathers each column of `from`, and has `finish` make a row of `to` from it.
  template <typename Finish>
  void transpose_through(Array from, Array to, const Finish& finish) {
    for_each_batch(to, batch_, [&](const Worker& worker, Units batch) {
      const Rows& rows = rows_by_cluster_[worker.cluster];
      auto* spare = reinterpret_cast<Complex*>(scratch_[worker.thread].data());
      std::array<Complex*, kLargestBatch> columns{};
      for (std::size_t k = 0; k < batch.size(); ++k)
        columns[k] = spare + (k + 1) * problem_.unit_points();
      gather_columns(rows[from], batch.begin, std::span(columns).first(batch.size()),
                     /*bypass_caches=*/false);
      for (std::size_t k = 0; k < batch.size(); ++k) {
        const std::size_t number = batch.begin + k;
        finish(
            {.number = number, .points = columns[k], .spare = spare, .target = rows[to][number]});
      }
    });
  }

  // The transformed column is in `spare`, so its former place is free for the tables of roots.
  void twiddle_column(const GatheredColumn& column) const {
    const std::span fine(column.points, std::min(kFineRoots, problem_.rows()));
    const std::span coarse(column.points + fine.size(), problem_.rows() / fine.size());
    for (std::size_t k = 0; k < fine.size(); ++k) fine[k] = problem_.root(column.number * k);
    for (std::size_t k = 0; k < coarse.size(); ++k)
      coarse[k] = problem_.root(column.number * k * fine.size());
    twiddle(column.spare, column.target, coarse, fine, /*bypass_caches=*/!stage().cache_resident);
  }

  const Problem& problem_;
  std::size_t batch_;
  std::vector<Buffer> scratch_;
  std::vector<Rows> rows_by_cluster_;
};

}  // namespace

Problem::Problem(std::size_t points)
    : rows_(std::size_t{1} << (std::countr_zero(points) / 2)), columns_(points / rows_) {}

void Problem::fill_input(std::size_t unit, Complex* to) const {
  for (std::size_t k = 0; k < columns_; ++k) to[k] = input_point(unit * columns_ + k);
}

void Problem::DestroyPlan::operator()(fftw_plan_s* plan) const { fftw_destroy_plan(plan); }

Problem::FftwPlan Problem::measure_plan(std::size_t length) {
  const Buffer scratch(2 * length * sizeof(Complex), PageKind::base);
  auto* points = reinterpret_cast<Complex*>(scratch.data());
  return FftwPlan(fftw_plan_dft_1d(static_cast<int>(length), as_fftw(points),
                                   as_fftw(points + length), FFTW_FORWARD,
                                   FFTW_MEASURE | FFTW_DESTROY_INPUT));
}

void Problem::tabulate_roots() {
  const double angle = -2 * std::numbers::pi / static_cast<double>(points());
  for (std::size_t power = 0; power < columns_; ++power)
    low_roots_.push_back(std::polar(1.0, angle * static_cast<double>(power)));
  for (std::size_t power = 0; power < points(); power += columns_)
    high_roots_.push_back(std::polar(1.0, angle * static_cast<double>(power)));
}

// The guru interface is the one that takes a length beyond 2^31.
void Problem::compute_reference() {
  reference_.resize(points());
  fftw_complex* in_place = as_fftw(reference_.data());
  const fftw_iodim64 length{.n = static_cast<std::ptrdiff_t>(points()), .is = 1, .os = 1};
  const FftwPlan whole(fftw_plan_guru64_dft(1, &length, 0, nullptr, in_place, in_place,
                                            FFTW_FORWARD, FFTW_ESTIMATE));
  for (std::size_t index = 0; index < points(); ++index) reference_[index] = input_point(index);
  fftw_execute(whole.get());
}

void Problem::prepare() {
  if (!reference_.empty()) return;
  short_plan_ = measure_plan(rows_);
  long_plan_ = measure_plan(columns_);
  tabulate_roots();
  compute_reference();
}

void Problem::transform_short(Complex* from, Complex* to) const {
  fftw_execute_dft(short_plan_.get(), as_fftw(from), as_fftw(to));
}

void Problem::transform_long(Complex* from, Complex* to) const {
  fftw_execute_dft(long_plan_.get(), as_fftw(from), as_fftw(to));
}

// The product is written out, since the operator would also check for infinities.
Complex Problem::root(std::size_t power) const {
  const Complex high = high_roots_[power >> std::countr_zero(columns_)];
  const Complex low = low_roots_[power & (columns_ - 1)];
  return {high.real() * low.real() - high.imag() * low.imag(),
          high.real() * low.imag() + high.imag() * low.real()};
}

std::unique_ptr<Passes> start_passes(const Stage& stage, const Problem& problem) {
  return std::make_unique<FftPasses>(stage, problem);
}

}  // namespace numagauge::fft

#endif
