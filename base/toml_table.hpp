// Typed access to a user's TOML file. Every fault is an InputError with the file, line and key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

class TomlValue {
 public:
  static TomlValue parse(std::string_view text, const std::string& source);
  static TomlValue load(const std::string& path);

  // Tables. `allow` refuses any other key, since a misspelt one would otherwise pass unnoticed.
  void allow(const std::vector<std::string>& known) const;
  std::vector<std::string> keys() const;
  bool has(const std::string& key) const;
  TomlValue operator[](const std::string& key) const;

  bool is_list() const;
  bool is_boolean() const;
  std::vector<TomlValue> list() const;
  std::string text() const;
  std::string scalar_text() const;  // a string, number or boolean, as it would be typed in a flag
  bool boolean() const;
  double number() const;
  int integer(int least, int most) const;
  Bytes size() const;  // bytes, or a string such as "64KiB"

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  struct Place;
  explicit TomlValue(std::shared_ptr<const Place> place) : place_(std::move(place)) {}
  std::shared_ptr<const Place> place_;
};

// A TOML string literal.
std::string toml_string(const std::string& text);

}  // namespace numagauge
