#include "launch/advise/number_text.hpp"

#include <algorithm>
#include <map>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

// std::regex recurses on each character, and no figure is longer than this.
constexpr std::size_t kLongestNumber = 200;

// Digits with everything that may stand between those of one number: separators, the apostrophe and
// narrow spaces of some locales, and exponents, of which Fortran's may lack a letter.
const std::regex& digit_runs() {
  static const std::regex kRun(
      "[-+]?\\.?\\d+(([.,:'_]|\\.?[eEdDqQ][-+]?|\xC2\xA0|\xE2\x80[\xAF\x89\x99])\\d+)*");
  return kRun;
}

bool matches(const std::string& text, const char* pattern) {
  return std::regex_match(text, std::regex(pattern));
}

[[noreturn]] void refuse_number(std::string_view text, std::string_view doubt) {
  throw Error("--metric found '{}', which {}", text, doubt);
}

// Nothing for digits that are no single number in any convention, such as a list.
std::optional<double> value_of_run(const std::string& run) {
  static const std::regex kOtherGrouping("['_]|\xC2\xA0|\xE2\x80[\xAF\x89\x99]");
  std::string text = std::regex_replace(run, kOtherGrouping, "'");
  if (matches(text, R"([-+]?\d+(:\d\d)+(\.\d+)?)"))
    refuse_number(run, "is a time of several fields; print seconds, or leave --metric out");
  if (matches(text, R"([-+]?\d+([.']\d{3})*,\d+([eE][-+]?\d+)?)")) {
    refuse_number(
        run,
        "may hold a decimal comma, a thousands separator or two numbers; run the program "
        "with LC_ALL=C, or end the expression's group before the comma and match that too");
  }
  if (matches(text, R"([-+]?[1-9]\d{0,2}([,']\d{3})+(\.\d*)?)"))
    std::erase_if(text, [](char letter) { return letter == ',' || letter == '\''; });
  if (!matches(text, R"([-+]?(\d+\.?\d*|\.\d+)([eEdDqQ][-+]?\d+)?)")) return std::nullopt;
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalpha(letter) != 0; }, 'e');
  if (text.starts_with('+')) text.erase(0, 1);
  return to_number(text);
}

// What follows may show that the digits were only the start of something else.
void check_sequel(const std::string& run, const std::string& inside, const std::string& sequel) {
  const auto refuse_if = [&](const std::string& text, const char* pattern, std::string_view doubt) {
    std::smatch match;
    if (std::regex_search(text, match, std::regex(pattern)))
      refuse_number(run + match.str(), doubt);
  };
  refuse_if(sequel, R"(^(h|m|min) ?\d[\d.]*(m|s))",
            "is a time of several fields; print seconds, or leave --metric out");
  if (run == "0") refuse_if(sequel, "^[xX][0-9a-fA-F]+", "is hexadecimal; print it in decimal");
  if (run.find('.') != std::string::npos) {
    refuse_if(sequel, R"(^[-+]\d{3}(?![\d.]))",
              "may be Fortran's form of a large exponent, or two numbers; print it with ES15.6E3");
  } else {
    refuse_if(inside, R"(^( \d{3})+(?!\d)[.\d]*)",
              "may be one number or several; run the program with LC_ALL=C");
  }
}

std::string unit_in(const std::string& sequel) {
  static const std::regex kUnit("^\\.? ?([A-Za-z/\xC2\xB5]+)");
  std::smatch match;
  return std::regex_search(sequel, match, kUnit) ? match.str(1) : "";
}

// The run of digits in `text` that first reaches into the range from `begin` to `end`.
std::optional<std::pair<std::size_t, std::size_t>> run_within(const std::string& text,
                                                              std::size_t begin, std::size_t end) {
  const std::size_t first_digit = text.find_first_of("0123456789", begin);
  if (first_digit >= end) return std::nullopt;
  for (std::sregex_iterator run(text.begin(), text.end(), digit_runs()), last; run != last; ++run) {
    const auto start = static_cast<std::size_t>(run->position());
    if (start + run->length() > first_digit) return std::pair(start, start + run->length());
  }
  return std::nullopt;
}

std::optional<PrintedFigure> read_between(const PickedText& picked, std::size_t from,
                                          std::size_t to) {
  const std::string text(picked.line.substr(from, to - from));
  const std::size_t begin = picked.begin - from;
  const std::size_t end = std::min(picked.end, to) - from;
  const auto found = run_within(text, begin, end);
  if (!found) return std::nullopt;
  auto [start, stop] = *found;
  // A dash that joins a word to the number, as in "step-5", is no sign.
  const bool is_joined =
      start > 0 && std::isalnum(static_cast<unsigned char>(text[start - 1])) != 0;
  const bool is_after_dots = start > 0 && text[start - 1] == '.' && text[start] == '.';
  if ((is_joined && text[start] == '-') || is_after_dots) ++start;

  const std::string run = text.substr(start, stop - start);
  check_sequel(run, text.substr(stop, end > stop ? end - stop : 0), text.substr(stop));
  const std::optional<double> value = value_of_run(run);
  if (!value) return std::nullopt;
  return PrintedFigure{*value,
                       unit_in(std::string(picked.line.substr(from + stop, kLongestNumber)))};
}

// Fortran fills a field with stars when the number does not fit.
bool is_no_number(std::string_view picked) {
  std::string text = lower_case(trim(picked));
  text.erase(0, text.find_last_of(" :=+-") + 1);
  return text == "nan" || text == "inf" || text == "infinity" || text.starts_with("***");
}

std::string_view without_prefix(std::string_view unit) {
  for (const std::string_view prefix : {"Ki", "Mi", "Gi", "Ti", "k", "K", "M", "G", "T", "P"}) {
    if (unit.starts_with(prefix)) return unit.substr(prefix.size());
  }
  return unit;
}

}  // namespace

std::optional<PrintedFigure> read_number(const PickedText& picked) {
  // Only the neighbourhood of the first digit matters, however much was picked.
  PickedText near = picked;
  const std::size_t first_digit = picked.line.find_first_of("0123456789", picked.begin);
  if (first_digit >= picked.end) {
    const std::string text(
        picked.line.substr(picked.begin, std::min(picked.end - picked.begin, kLongestNumber)));
    if (is_no_number(text)) refuse_number(text, "is no figure; see why the program printed it");
    return std::nullopt;
  }
  near.begin = std::max(picked.begin, first_digit - std::min(first_digit, kLongestNumber));
  near.end = std::min(picked.end, first_digit + kLongestNumber);

  const std::size_t before = near.is_open_before ? std::min(near.begin, kLongestNumber) : 0;
  const std::size_t after = near.is_open_after ? kLongestNumber : 0;
  const std::size_t to = std::min(near.end + after, near.line.size());
  if (auto figure = read_between(near, near.begin - before, to)) return figure;
  // With its neighbours it makes a list, from which the expression has picked one.
  if (auto figure = read_between(near, near.begin, near.end)) return figure;
  refuse_number(near.line.substr(near.begin, near.end - near.begin),
                "is not one number; let the expression's group hold just one");
}

bool differ_in_scale(std::string_view unit, std::string_view other) {
  static const std::map<std::string_view, double> kSeconds{
      {"ns", 1e-9}, {"us", 1e-6},  {"\xC2\xB5s", 1e-6}, {"ms", 1e-3},    {"s", 1},    {"sec", 1},
      {"secs", 1},  {"second", 1}, {"seconds", 1},      {"minutes", 60}, {"min", 60}, {"h", 3600}};
  if (kSeconds.contains(unit) && kSeconds.contains(other))
    return kSeconds.at(unit) != kSeconds.at(other);
  return unit != other && without_prefix(unit) == without_prefix(other);
}

}  // namespace numagauge
