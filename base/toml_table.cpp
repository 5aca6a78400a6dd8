#include "base/toml_table.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

// The start of a line in brackets, for a message. It is empty for a blank line or binary data.
std::string quote_line(std::string_view text, std::size_t number) {
  constexpr std::size_t kLongestQuote = 60;
  const std::vector<std::string> lines = split(text, '\n');
  if (number < 1 || number > lines.size()) return "";
  const std::string start = lines[number - 1].substr(0, kLongestQuote);
  const bool printable = std::all_of(start.begin(), start.end(),
                                     [](char letter) { return letter >= ' ' || letter == '\t'; });
  if (start.empty() || !printable) return "";
  return fmt::format(" ({})", start);
}

// toml++ limits the nesting of brackets, but follows a dotted key by recursion without a limit.
void check_key_depth(std::string_view text, const std::string& source) {
  constexpr int kMostDots = 10'000;
  const std::vector<std::string> lines = split(text, '\n');
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (std::ranges::count(lines[index], '.') <= kMostDots) continue;
    throw InputError("{}, line {}: it has more than {} dots; break the line, or shorten its key",
                     source, index + 1, kMostDots);
  }
}

}  // namespace

// Where a value stands. `node` points into `document`, and `key` is its path from the top.
struct TomlValue::Place {
  std::shared_ptr<const toml::table> document;
  const toml::node* node;
  std::string source;
  std::string key;

  TomlValue child(const toml::node& value, std::string path) const {
    return TomlValue(std::make_shared<Place>(Place{document, &value, source, std::move(path)}));
  }
};

TomlValue TomlValue::parse(std::string_view text, const std::string& source) {
  check_key_depth(text, source);
  try {
    const auto document = std::make_shared<toml::table>(toml::parse(text));
    return TomlValue(std::make_shared<Place>(Place{document, document.get(), source, ""}));
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw InputError("{}, line {}{}: not valid TOML ({}); correct that line", source, line,
                     quote_line(text, line), error.description());
  }
}

TomlValue TomlValue::load(const std::string& path) { return parse(read_text_input(path), path); }

void TomlValue::fail(const std::string& problem) const {
  // The top table has no line of its own.
  const std::size_t line = std::max<std::size_t>(1, place_->node->source().begin.line);
  std::string where = fmt::format("{}, line {}", place_->source, line);
  if (!place_->key.empty()) where += fmt::format(", key '{}'", place_->key);
  throw InputError("{}: {}", where, problem);
}

std::vector<std::string> TomlValue::keys() const {
  if (!place_->node->is_table()) fail("must be a table of keys and values");
  std::vector<std::string> names;
  for (const auto& [key, value] : *place_->node->as_table()) names.emplace_back(key.str());
  return names;
}

void TomlValue::allow(const std::vector<std::string>& known) const {
  for (const std::string& key : keys()) {
    if (std::find(known.begin(), known.end(), key) == known.end()) {
      (*this)[key].fail(unknown_name("key", key, known));
    }
  }
}

bool TomlValue::has(const std::string& key) const {
  return place_->node->is_table() && place_->node->as_table()->contains(key);
}

TomlValue TomlValue::operator[](const std::string& key) const {
  if (!has(key)) fail(fmt::format("the key '{}' is missing; add it", key));
  const toml::node& value = *place_->node->as_table()->get(key);
  const std::string path = place_->key.empty() ? key : place_->key + "." + key;
  return place_->child(value, path);
}

bool TomlValue::is_list() const { return place_->node->is_array(); }
bool TomlValue::is_boolean() const { return place_->node->is_boolean(); }

std::vector<TomlValue> TomlValue::list() const {
  if (!is_list()) fail("must be a list in square brackets");
  std::vector<TomlValue> values;
  for (const toml::node& value : *place_->node->as_array()) {
    values.push_back(place_->child(value, fmt::format("{}[{}]", place_->key, values.size())));
  }
  return values;
}

std::string TomlValue::text() const {
  if (!place_->node->is_string()) fail("must be text in quotes");
  return place_->node->as_string()->get();
}

std::string TomlValue::scalar_text() const {
  if (place_->node->is_integer()) return std::to_string(place_->node->as_integer()->get());
  if (place_->node->is_floating_point()) return fmt::format("{}", number());
  if (is_boolean()) return boolean() ? "true" : "false";
  return text();
}

bool TomlValue::boolean() const {
  if (!is_boolean()) fail("must be true or false");
  return place_->node->as_boolean()->get();
}

double TomlValue::number() const {
  const std::optional<double> value = place_->node->value<double>();
  if (!place_->node->is_number() || !value || !std::isfinite(*value)) fail("must be a number");
  return *value;
}

int TomlValue::integer(int least, int most) const {
  const auto* value = place_->node->as_integer();
  if (value == nullptr || value->get() < least || value->get() > most) {
    fail(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return static_cast<int>(value->get());
}

Bytes TomlValue::size() const {
  const std::string typed = scalar_text();
  try {
    return parse_size(typed);
  } catch (const InputError& error) {
    fail(error.what());
  }
}

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text),
                              toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace numagauge
