#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/error.hpp"

namespace numagauge {
namespace {

constexpr std::array<std::string_view, 6> kBinaryUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};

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

// Splits "1.5 GiB" into its number and its lower-case unit.
std::pair<std::optional<double>, std::string> number_and_unit(std::string_view text) {
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  return {to_number(text.substr(0, digits)), lower_case(trim(text.substr(digits)))};
}

std::optional<double> unit_factor(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgtp").find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos || (!rest.empty() && rest != "b" && rest != "ib")) {
    return std::nullopt;
  }
  return std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at) {
      const std::size_t replace = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replace, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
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
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  return read_whole<std::int64_t>(text);
}

std::optional<double> to_number(std::string_view text) {
  const auto value = read_whole<double>(text);
  return value && std::isnan(*value) ? std::nullopt : value;
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto value = to_integer(text);
  if (!value || *value < least || *value > most) {
    throw InputError("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return *value;
}

Bytes parse_size(std::string_view text) {
  const auto [number, unit] = number_and_unit(text);
  const auto factor = unit_factor(unit);
  if (!number || !factor) {
    throw InputError("'{}' is not a size; write it like 4096, 64KiB, 10MB or 2GiB", text);
  }
  const double size = std::round(*number * *factor);
  if (size < 1 || size > 0x1p50) {
    throw InputError("the size '{}' is out of range; give from 1 byte to 1PiB", text);
  }
  return static_cast<Bytes>(size);
}

double parse_duration(std::string_view text) {
  double seconds = 0;
  const auto fields = split(text, ':');
  for (const std::string& field : fields) {
    const auto [number, unit] = number_and_unit(field);
    const bool named = fields.size() == 1 && (unit == "s" || unit == "m" || unit == "h");
    if (!number || fields.size() > 3 || !(unit.empty() || named)) {
      throw InputError("'{}' is not a duration; write it like 90s, 10m, 2h or 1:30:00", text);
    }
    const double hours_or_seconds = unit == "h" ? 3600 : 1;
    seconds = seconds * 60 + *number * (unit == "m" ? 60 : hours_or_seconds);
  }
  if (seconds <= 0) throw InputError("the duration '{}' is zero; give a positive one", text);
  return seconds;
}

std::string format_size(Bytes size) {
  auto value = static_cast<double>(size);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kBinaryUnits.size(); ++unit) value /= 1024;
  const int decimals = value >= 100 || value == std::floor(value) ? 0 : 1;
  return fmt::format("{:.{}f} {}", value, decimals, kBinaryUnits[unit]);
}

std::string exact_size(Bytes size) {
  std::size_t unit = 0;
  for (; size != 0 && size % 1024 == 0 && unit + 1 < kBinaryUnits.size(); ++unit) size /= 1024;
  if (unit == 0 && size % 1'000'000 == 0) return fmt::format("{}MB", size / 1'000'000);
  return fmt::format("{}{}", size, kBinaryUnits[unit]);
}

std::string format_figure(double value) {
  const double size = std::abs(value);
  if (size == 0 || !std::isfinite(size)) return fmt::format("{}", size);
  // The nudge makes 9.996, which rounds to 10, print like 10.
  const int decimals =
      std::clamp(2 - static_cast<int>(std::floor(std::log10(size * 1.0005))), 0, 6);
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_seconds(double seconds) {
  if (seconds >= 5400) return fmt::format("{:.1f} h", seconds / 3600);
  if (seconds >= 120) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds >= 1) return format_figure(seconds) + " s";
  if (seconds >= 1e-3) return format_figure(seconds * 1e3) + " ms";
  if (seconds >= 1e-6) return format_figure(seconds * 1e6) + " us";
  return format_figure(seconds * 1e9) + " ns";
}

std::string format_ids(std::vector<int> ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ids[first])
                                 : fmt::format("{}-{}", ids[first], ids[last]));
  }
  return join(runs, ",");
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
  const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@%").find(static_cast<char>(c)) != std::string_view::npos;
  });
  if (plain) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known) {
  const std::string wanted = lower_case(name);
  const auto gap = [&](const std::string& candidate) {
    const std::string lower = lower_case(candidate);
    return wanted.size() > 2 && lower.starts_with(wanted) ? 1 : edit_distance(wanted, lower);
  };
  const auto nearest = std::min_element(
      known.begin(), known.end(), [&](const auto& a, const auto& b) { return gap(a) < gap(b); });
  const bool close =
      nearest != known.end() && gap(*nearest) <= std::max<std::size_t>(2, name.size() / 2);
  if (!close) return fmt::format("unknown {} '{}'; choose from {}", kind, name, join(known));
  const std::string all = known.size() <= 12 ? fmt::format(" (choose from {})", join(known)) : "";
  return fmt::format("unknown {} '{}'; did you mean '{}'?{}", kind, name, *nearest, all);
}

}  // namespace numagauge
