#include "apps/io/wide_floats.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>

namespace numagauge {
namespace {

// Both formats have a sign bit and the same 15 bits of exponent.
constexpr std::uint64_t kWideSign = 0x8000;
constexpr std::uint64_t kWideExponent = 0x7fff;
constexpr int kWideExponentBias = 16383;
constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 63;

struct WideFloat {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

WideFloat wide_float_at(const std::byte* data, std::size_t index) {
  WideFloat number;
  std::memcpy(&number, data + index * kWideFloatBytes, kWideFloatBytes);
  return number;
}

// x86's format stores its leading bit, which is set exactly when the exponent is not zero. Small
// whole numbers in quadruple precision pass that test too, but they have a low word of zero.
bool are_x86_floats(const std::byte* data, std::size_t count) {
  bool any_low_word = false;
  for (std::size_t index = 0; index < count; ++index) {
    const WideFloat number = wide_float_at(data, index);
    const bool has_leading_bit = (number.low & kLeadingBit) != 0;
    const bool has_exponent = (number.high & kWideExponent) != 0;
    if (has_leading_bit != has_exponent) return false;
    if (number.low != 0) any_low_word = true;
  }
  return any_low_word;
}

// `digits` has the leading bit as its highest.
double to_double(std::uint64_t sign_and_exponent, std::uint64_t digits) {
  const std::uint64_t exponent = sign_and_exponent & kWideExponent;
  if (exponent == kWideExponent && (digits & ~kLeadingBit) != 0) return NAN;
  const int power = static_cast<int>(exponent) - kWideExponentBias - 63;
  const double magnitude = std::ldexp(static_cast<double>(digits), power);
  return (sign_and_exponent & kWideSign) != 0 ? -magnitude : magnitude;
}

// The high word ends with the first 48 bits of the fraction, and the low word holds the rest.
double quadruple_to_double(const WideFloat& number) {
  const std::uint64_t fraction = (number.high << 16) | (number.low >> 48);
  return to_double(number.high >> 48, kLeadingBit | (fraction >> 1));
}

}  // namespace

void narrow_wide_floats(std::byte* data, std::size_t count) {
  const bool is_x86 = are_x86_floats(data, count);
  for (std::size_t index = 0; index < count; ++index) {
    const WideFloat number = wide_float_at(data, index);
    const double value = is_x86 ? to_double(number.high, number.low) : quadruple_to_double(number);
    std::memcpy(data + index * sizeof(value), &value, sizeof(value));
  }
}

}  // namespace numagauge
