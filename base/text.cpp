#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "base/error.hpp"

namespace numagauge {
namespace {

constexpr std::array<std::string_view, 6> kBinaryUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
constexpr Bytes kLargestSize = kMiB * kGiB;  // 1 PiB
constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;
constexpr std::string_view kDigits = "0123456789.";

template <typename Number>
std::optional<Number> read_whole(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

struct Quantity {
  std::optional<double> number;
  std::string unit;  // in lower case
};

Quantity read_quantity(std::string_view text) {
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  return {to_number(text.substr(0, digits)), lower_case(trim(text.substr(digits)))};
}

std::optional<double> bytes_per_unit(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  double binary = 1;
  double decimal = 1;
  for (const std::string prefix : {"k", "m", "g", "t", "p"}) {
    binary *= 1024;
    decimal *= 1000;
    if (unit == prefix || unit == prefix + "ib") return binary;
    if (unit == prefix + "b") return decimal;
  }
  return std::nullopt;
}

std::optional<double> seconds_per_unit(const std::string& unit) {
  static const std::map<double, std::vector<std::string>> kSpellings{
      {1e-3, {"ms"}},
      {1, {"s", "sec", "secs", "second", "seconds"}},
      {kMinute, {"m", "min", "mins", "minute", "minutes"}},
      {kHour, {"h", "hr", "hrs", "hour", "hours"}},
      {kDay, {"d", "day", "days"}}};
  for (const auto& [seconds, spellings] : kSpellings) {
    if (std::ranges::count(spellings, unit) > 0) return seconds;
  }
  return std::nullopt;
}

// Reads "90", "10min" or "1h 30m". Each unit must be smaller than the one before.
std::optional<double> seconds_with_units(std::string_view text) {
  const Quantity whole = read_quantity(text);
  if (whole.unit.empty()) return whole.number;
  double seconds = 0;
  double previous_unit = std::numeric_limits<double>::infinity();
  for (text = trim(text); !text.empty();) {
    const std::size_t next_number = text.find_first_of(kDigits, text.find_first_not_of(kDigits));
    const Quantity term = read_quantity(text.substr(0, next_number));
    const std::optional<double> unit = seconds_per_unit(term.unit);
    if (!term.number || !unit || *unit >= previous_unit) return std::nullopt;
    seconds += *term.number * *unit;
    previous_unit = *unit;
    text.remove_prefix(std::min(next_number, text.size()));
  }
  return seconds;
}

// Reads "MINUTES:SECONDS" or "HOURS:MINUTES:SECONDS".
std::optional<double> seconds_on_a_clock(std::string_view text) {
  const std::vector<std::string> fields = split(text, ':');
  if (fields.size() > 3) return std::nullopt;
  double seconds = 0;
  for (const std::string& field : fields) {
    const Quantity quantity = read_quantity(field);
    if (!quantity.number || !quantity.unit.empty()) return std::nullopt;
    seconds = seconds * 60 + *quantity.number;
  }
  return seconds;
}

// Reads the same, or Slurm's "DAYS-HOURS:MINUTES" with or without seconds.
std::optional<double> seconds_with_colons(std::string_view text) {
  const std::vector<std::string> parts = split(text, '-');
  if (parts.size() == 1) return seconds_on_a_clock(text);
  const std::optional<std::int64_t> days = to_integer(parts.front());
  const bool has_seconds = std::ranges::count(text, ':') == 2;
  const std::optional<double> rest = seconds_on_a_clock(parts.back() + (has_seconds ? "" : ":0"));
  if (parts.size() != 2 || !days || !rest) return std::nullopt;
  return static_cast<double>(*days) * kDay + *rest;
}

// Levenshtein's distance. Each row of its table holds the edits from one prefix of `from` to every
// prefix of `to`.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> previous(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (const char letter : from) {
    std::vector<std::size_t> row{previous.front() + 1};
    for (std::size_t length = 1; length <= to.size(); ++length) {
      const std::size_t by_replacing = previous[length - 1] + (letter == to[length - 1] ? 0 : 1);
      const std::size_t by_deleting = previous[length] + 1;
      const std::size_t by_inserting = row.back() + 1;
      row.push_back(std::min({by_replacing, by_deleting, by_inserting}));
    }
    previous = row;
  }
  return previous.back();
}

// The known name that the user may have meant, if one is near enough.
std::optional<std::string> likely_name(std::string_view name,
                                       const std::vector<std::string>& known) {
  const std::string typed = plain_spelling(name);
  const auto edits = [&](const std::string& candidate) -> std::size_t {
    const std::string lower = plain_spelling(candidate);
    const bool is_abbreviation = typed.size() >= 3 && lower.starts_with(typed);
    return is_abbreviation ? 1 : edit_distance(typed, lower);
  };
  const auto nearest =
      std::min_element(known.begin(), known.end(),
                       [&](const auto& a, const auto& b) { return edits(a) < edits(b); });
  // Two edits undo a swap of letters, and a long name stays recognisable after more.
  const std::size_t most_edits = std::max<std::size_t>(2, name.size() / 2);
  if (nearest == known.end() || edits(*nearest) > most_edits) return std::nullopt;
  const bool shares_nothing = edits(*nearest) >= name.size();
  if (shares_nothing) return std::nullopt;
  return *nearest;
}

bool is_plain_for_a_shell(char letter) {
  constexpr std::string_view kPunctuation = "_-+=:,./@%";
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         kPunctuation.find(letter) != std::string_view::npos;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string capitalised(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

bool mentions(std::string_view text, std::string_view word) {
  return lower_case(text).find(lower_case(word)) != std::string::npos;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    if (index > 0) text += separator;
    text += pieces[index];
  }
  return text;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  return read_whole<std::int64_t>(text);
}

std::optional<double> to_number(std::string_view text) {
  const auto value = read_whole<double>(text);
  if (value && std::isnan(*value)) return std::nullopt;
  return value;
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto value = to_integer(text);
  if (!value || *value < least || *value > most) {
    throw InputError("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return *value;
}

Bytes parse_size(std::string_view text) {
  const Quantity quantity = read_quantity(text);
  const std::optional<double> factor = bytes_per_unit(quantity.unit);
  if (!quantity.number || !factor) {
    throw InputError("'{}' is not a size; write it like 4096, 64KiB, 10MB or 2GiB", text);
  }
  const double size = std::round(*quantity.number * *factor);
  if (size < 1 || size > kLargestSize) {
    throw InputError("the size '{}' is out of range; give from 1 byte to 1PiB", text);
  }
  return static_cast<Bytes>(size);
}

double parse_duration(std::string_view text) {
  const bool has_colons = text.find(':') != std::string_view::npos;
  const auto seconds = has_colons ? seconds_with_colons(text) : seconds_with_units(text);
  if (!seconds) {
    throw InputError("'{}' is not a duration; write it like 90s, 10min, 1h30m or 1:30:00", text);
  }
  if (*seconds <= 0) throw InputError("the duration '{}' is zero; give a positive one", text);
  return *seconds;
}

std::vector<std::string> expand_range(std::string_view text) {
  constexpr std::int64_t kLongestRange = 10'000;
  const std::vector<std::string> ends = split(text, '-');
  const std::optional<std::int64_t> first = to_integer(ends.front());
  const std::optional<std::int64_t> last = to_integer(ends.back());
  if (ends.size() != 2 || !first || !last) return {std::string(text)};
  if (*first > *last)
    throw InputError("the range {} is reversed; write it as {}-{}", text, *last, *first);
  if (*last - *first >= kLongestRange) {
    throw InputError("the range {} holds more than {} numbers; give a shorter one", text,
                     kLongestRange);
  }
  std::vector<std::string> numbers;
  for (std::int64_t step = 0; step <= *last - *first; ++step)
    numbers.push_back(std::to_string(*first + step));
  return numbers;
}

bool is_unit(std::string_view word) {
  const std::string unit = lower_case(word);
  return !unit.empty() && (bytes_per_unit(unit) || seconds_per_unit(unit));
}

std::string format_size(Bytes size) {
  auto value = static_cast<double>(size);
  std::size_t unit = 0;
  while (value >= 1024 && unit + 1 < kBinaryUnits.size()) {
    value /= 1024;
    ++unit;
  }
  const bool needs_decimal = value < 100 && value != std::floor(value);
  return fmt::format("{:.{}f} {}", value, needs_decimal ? 1 : 0, kBinaryUnits[unit]);
}

std::string exact_size(Bytes size) {
  constexpr Bytes kMegabyte = 1'000'000;
  std::size_t unit = 0;
  while (size != 0 && size % 1024 == 0 && unit + 1 < kBinaryUnits.size()) {
    size /= 1024;
    ++unit;
  }
  if (unit == 0 && size % kMegabyte == 0) return fmt::format("{}MB", size / kMegabyte);
  return fmt::format("{}{}", size, kBinaryUnits[unit]);
}

std::string format_figure(double value) {
  constexpr int kSignificant = 3;
  constexpr int kMostDecimals = 6;
  // This makes 9.996, which rounds to 10, print like 10.
  constexpr double kRoundingNudge = 1.0005;
  const double magnitude = std::abs(value);
  if (magnitude == 0 || !std::isfinite(magnitude)) return fmt::format("{}", magnitude);
  const int whole_digits = 1 + static_cast<int>(std::floor(std::log10(magnitude * kRoundingNudge)));
  const int decimals = std::clamp(kSignificant - whole_digits, 0, kMostDecimals);
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_seconds(double seconds) {
  if (seconds >= 90 * kMinute) return fmt::format("{:.1f} h", seconds / kHour);
  if (seconds >= 2 * kMinute) return fmt::format("{:.0f} min", seconds / kMinute);
  if (seconds >= 1) return format_figure(seconds) + " s";
  if (seconds >= 1e-3) return format_figure(seconds * 1e3) + " ms";
  if (seconds >= 1e-6) return format_figure(seconds * 1e6) + " us";
  return format_figure(seconds * 1e9) + " ns";
}

std::string format_ids(std::vector<int> ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<std::string> ranges;
  std::size_t first = 0;
  while (first < ids.size()) {
    std::size_t last = first;
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    std::string range = std::to_string(ids[first]);
    if (last > first) range += "-" + std::to_string(ids[last]);
    ranges.push_back(range);
    first = last + 1;
  }
  return join(ranges, ",");
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string wrap(std::string_view text, std::string_view indent) {
  constexpr std::size_t kWidth = 100;
  std::string wrapped;
  std::size_t column = 0;
  for (const std::string& word : split(text, ' ')) {
    if (column > 0 && column + 1 + word.size() > kWidth) {
      wrapped.append("\n").append(indent);
      column = indent.size();
    } else if (column > 0) {
      wrapped += ' ';
      ++column;
    }
    wrapped += word;
    column += word.size();
  }
  return wrapped;
}

std::string shell_word(std::string_view word) {
  const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), is_plain_for_a_shell);
  if (plain) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) {
    if (letter == '\'') {
      quoted += R"('\'')";  // closes the quotes, adds an escaped one, and opens them again
    } else {
      quoted += letter;
    }
  }
  return quoted + "'";
}

std::string plain_spelling(std::string_view name) {
  std::string plain = lower_case(name);
  std::ranges::replace(plain, '_', '-');
  return plain;
}

std::string known_spelling(std::string_view typed, const std::vector<std::string>& known) {
  if (std::ranges::count(known, typed) > 0) return std::string(typed);
  const auto meant = std::ranges::find(known, plain_spelling(typed), plain_spelling);
  return meant == known.end() ? std::string(typed) : *meant;
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr std::size_t kMostNamesBesideASuggestion = 12;
  const std::optional<std::string> likely = likely_name(name, known);
  if (!likely) return fmt::format("unknown {} '{}'; choose from {}", kind, name, join(known));
  std::string message = fmt::format("unknown {} '{}'; did you mean '{}'?", kind, name, *likely);
  if (known.size() <= kMostNamesBesideASuggestion) {
    message += fmt::format(" (choose from {})", join(known));
  }
  return message;
}

}  // namespace numagauge
