// Typed access to a user's TOML file. Every fault is an InputError with the file, line and key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

// One value of a file: a table, a list or a scalar. Values share the parsed file, so each stays
// valid for as long as it is kept.
class TomlValue {
 public:
  // Both give the file's top table. `source` is the name that messages give the text.
  static TomlValue parse(std::string_view text, const std::string& source);
  static TomlValue load(const std::string& path);

  // Refuses a table with any other key, since a misspelt one would otherwise pass unnoticed.
  void allow(const std::vector<std::string>& known) const;
  std::vector<std::string> keys() const;
  bool has(const std::string& key) const;
  // Refuses a table that lacks the key.
  TomlValue operator[](const std::string& key) const;

  bool is_list() const;
  bool is_boolean() const;
  // Each of these refuses a value of another type.
  std::vector<TomlValue> list() const;
  std::string text() const;
  std::string scalar_text() const;  // a string, number or boolean, as it would be typed in a flag
  bool boolean() const;
  double number() const;
  int integer(int least, int most) const;
  Bytes size() const;  // bytes, or a string such as "64KiB"

  // Throws the InputError for a fault that the caller has found in this value.
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  struct Place;
  explicit TomlValue(std::shared_ptr<const Place> place) : place_(std::move(place)) {}
  std::shared_ptr<const Place> place_;
};

// A TOML string literal.
std::string toml_string(const std::string& text);

}  // namespace numagauge
