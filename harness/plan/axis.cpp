#include "harness/plan/axis.hpp"

#include "results/records/codec.hpp"

namespace numagauge {

Axis<int> integer_axis(const std::string& name, const std::string& help, int least, int most,
                       AxisRole role) {
  return {{name, help, Flag::Form::list, role},
          [=](std::string_view text, const Mapping& /*mapping*/) {
            return static_cast<int>(parse_integer(text, least, most));
          },
          [](int value) { return std::to_string(value); }};
}

Axis<Bytes> bytes_axis(const std::string& name, const std::string& help, Bytes least, Bytes most,
                       Bytes multiple_of) {
  const auto parse = [=](std::string_view text, const Mapping& /*mapping*/) {
    const Bytes size = parse_size(text);
    if (size < least || size > most)
      throw InputError("'{}' is out of range; give from {} to {}", text, exact_size(least),
                       exact_size(most));
    if (size % multiple_of != 0)
      throw InputError("'{}' is no multiple of {} bytes; try {}", text, multiple_of,
                       exact_size(round_up(size, multiple_of)));
    return size;
  };
  return {{name, help, Flag::Form::list, AxisRole::scale}, parse, exact_size};
}

Axis<std::string> text_option(const std::string& name, const std::string& help,
                              const std::function<void(const std::string&)>& check) {
  const auto parse = [check](std::string_view text, const Mapping& /*mapping*/) {
    std::string value(text);
    check(value);
    return value;
  };
  return {{name, help, Flag::Form::single}, parse, [](const std::string& value) { return value; }};
}

Axis<std::string> label_axis(const std::string& name) {
  return {{name, ""}, nullptr, [](const std::string& text) { return text; }};
}

std::size_t Point::index_of(const Flag& axis) const {
  std::size_t index = 0;
  while (index < coordinates_.size() && coordinates_[index].first != axis.name) ++index;
  return index;
}

const std::any& Point::value_of(const Flag& axis) const {
  if (!has(axis)) throw Error("the case '{}' has no axis '{}'; report a bug", name(), axis.name);
  return values_[index_of(axis)];
}

void Point::set(const Flag& axis, const std::string& text, std::any value) {
  const std::size_t index = index_of(axis);
  if (index == values_.size()) {
    coordinates_.emplace_back(axis.name, "");
    values_.emplace_back();
  }
  // A resumed run finds its cases by their names in the journal.
  coordinates_[index].second = as_stored(text);
  values_[index] = std::move(value);
}

std::string Point::name() const {
  std::vector<std::string> pairs;
  for (const auto& [axis, value] : coordinates_) pairs.push_back(fmt::format("{}={}", axis, value));
  return join(pairs, "/");
}

std::string Point::name_by(const std::vector<const Flag*>& axes) const {
  std::vector<std::string> pairs;
  for (const Flag* axis : axes) {
    if (has(*axis))
      pairs.push_back(fmt::format("{}={}", axis->name, coordinates_[index_of(*axis)].second));
  }
  return join(pairs, "/");
}

void check_case_count(std::size_t count) {
  constexpr std::size_t kMostCases = 200'000;
  if (count > kMostCases)
    throw InputError("these options make more than {} cases; give shorter lists", kMostCases);
}

void Sweep::add(Point point) {
  check_case_count(points_.size() + 1);
  points_.push_back(std::move(point));
}

}  // namespace numagauge
