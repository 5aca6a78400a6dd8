// Reading what users type, and writing figures for them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numagauge {

using Bytes = std::uint64_t;
inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step;
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return divide_up(value, step) * step;
}

// The result points into `text`, and lives no longer than that does.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string capitalised(std::string text);
// Whether the text holds the word, whatever the case of either.
bool mentions(std::string_view text, std::string_view word);
template <class Prefixes = std::initializer_list<std::string_view>>
bool starts_with_any(std::string_view text, const Prefixes& prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}
// The pieces are trimmed, and empty ones are kept.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

// These give nothing unless the whole text, apart from spaces around it, is a number.
std::optional<std::int64_t> to_integer(std::string_view text);
std::optional<double> to_number(std::string_view text);
// These throw InputError, which shows how to write the value.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
Bytes parse_size(std::string_view text);       // "4096", "64KiB", "1.5 GB"; K, M and G are binary
double parse_duration(std::string_view text);  // "90", "10min", "1h30m", "1:30:00"; gives seconds
// The numbers of a range such as "2-4", as text. Anything else comes back as the only item. Throws
// InputError for a range that is reversed or very long.
std::vector<std::string> expand_range(std::string_view text);
// Whether the word is a unit of size or time, such as "GB" or "min".
bool is_unit(std::string_view word);

std::string format_size(Bytes size);           // rounded: "1.5 GiB"
std::string exact_size(Bytes size);            // parse_size reads it back: "1536MiB"
std::string format_seconds(double seconds);    // "12.3 ms", "5 min"
std::string format_figure(double value);       // three significant digits, no exponent
std::string format_ids(std::vector<int> ids);  // "0-3,8"
std::string count_of(std::uint64_t count, std::string_view noun);  // "1 node", "2 nodes"
// Breaks lines at spaces; lines after the first start with `indent`.
std::string wrap(std::string_view text, std::string_view indent = "");
// Quotes a word for a POSIX shell, where it needs it.
std::string shell_word(std::string_view word);

// People type names in any case, and with _ for -. This gives lower case and dashes.
std::string plain_spelling(std::string_view name);
// The known name that has the same plain spelling, or else what was typed.
std::string known_spelling(std::string_view typed, const std::vector<std::string>& known);
// "unknown kernel 'smid'; did you mean 'simd'? (choose from naive, optimal, simd)"
std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known);

}  // namespace numagauge
