// Bailey's six-step FFT of N = R x C complex doubles: transpose, C transforms of length R, twiddle,
// transpose, R transforms of length C, transpose. Each transpose reads from every part, and is the
// all-to-all traffic under test. The first two go straight into the transforms, a few rows at a
// time.
//
// A unit of data holds C points: one row of an R x C matrix, or C / R rows of its transpose.
// All of this is defined only in a build with FFTW.
#pragma once

#include <memory>
#include <vector>

#include "apps/fft/moves.hpp"
#include "harness/application/workload.hpp"

struct fftw_plan_s;

namespace numagauge::fft {

// The arrays, in this order.
enum Array : std::size_t { kInput, kOutput, kWork };
inline constexpr std::size_t kArrays = 3;

// A transform of one size. All the cases of that size share one of these.
class Problem {
 public:
  explicit Problem(std::size_t points);  // a power of two, at least 16

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t points() const { return rows_ * columns_; }
  // A unit has a line more than its points need, or a column would fall into one cache set.
  std::size_t unit_points() const { return columns_ + kPointsPerLine; }
  void fill_input(std::size_t unit, Complex* to) const;

  // Plans the transforms and computes the reference, the first time. All that follows needs it.
  void prepare();
  // Transforms of length R and C. Both may overwrite their input.
  void transform_short(Complex* from, Complex* to) const;
  void transform_long(Complex* from, Complex* to) const;
  // exp(-2 pi i power / N)
  Complex root(std::size_t power) const;
  const std::vector<Complex>& reference() const { return reference_; }

 private:
  struct DestroyPlan {
    void operator()(fftw_plan_s* plan) const;
  };
  using FftwPlan = std::unique_ptr<fftw_plan_s, DestroyPlan>;

  static FftwPlan measure_plan(std::size_t length);
  void tabulate_roots();
  void compute_reference();

  std::size_t rows_;
  std::size_t columns_;
  FftwPlan short_plan_;
  FftwPlan long_plan_;
  std::vector<Complex> low_roots_;   // for the powers below C
  std::vector<Complex> high_roots_;  // for the multiples of C
  std::vector<Complex> reference_;
};

// The problem must outlive the passes.
std::unique_ptr<Passes> start_passes(const Stage& stage, const Problem& problem);

}  // namespace numagauge::fft
