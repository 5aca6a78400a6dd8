// An axis is a flag that takes a comma list, and a column of the summary.
#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "results/records/records.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

struct Flag {
  // A comma list, one value that may hold commas, or a switch without a value.
  enum class Form { list, single, toggle };

  std::string name;
  std::string help;
  Form form = Form::list;
  AxisRole role = AxisRole::category;
};

template <typename T>
struct Axis : Flag {
  std::function<T(std::string_view, const Mapping&)> parse;  // throws InputError
  std::function<std::string(const T&)> show;
};

template <typename Enum>
Axis<Enum> choice_axis(const std::string& name, const std::string& help, const Names<Enum>& names) {
  return {{name, fmt::format("{}: {}", help, join(names.names))},
          [names](std::string_view text, const Mapping& /*mapping*/) { return names.parse(text); },
          names};
}

template <typename Enum>
std::vector<Enum> every(const Names<Enum>& names) {
  std::vector<Enum> values;
  for (const std::string& name : names.names) values.push_back(names.parse(name));
  return values;
}

Axis<int> integer_axis(const std::string& name, const std::string& help, int least, int most,
                       AxisRole role = AxisRole::scale);
Axis<Bytes> bytes_axis(const std::string& name, const std::string& help, Bytes least, Bytes most,
                       Bytes multiple_of = 1);
// A single value that the benchmark reads for itself; `check` throws InputError if it is not for
// it.
Axis<std::string> text_option(const std::string& name, const std::string& help,
                              const std::function<void(const std::string&)>& check);

// A column that the benchmark fills in, and that is no flag.
Axis<std::string> label_axis(const std::string& name);

// One value of each of some axes.
class Point {
 public:
  // Throws Error, with the axis's name, if the point lacks it.
  template <typename T>
  const T& operator[](const Axis<T>& axis) const {
    return std::any_cast<const T&>(value_of(axis));
  }
  bool has(const Flag& axis) const { return index_of(axis) < values_.size(); }

  // A copy with the axis added or changed.
  template <typename T>
  Point with(const Axis<T>& axis, const std::type_identity_t<T>& value) const {
    Point point = *this;
    point.set(axis, axis.show(value), value);
    return point;
  }

  const Coordinates& coordinates() const { return coordinates_; }
  // "kernel=simd/fetch=direct"
  std::string name() const;
  // The same for those of these axes that the point has.
  std::string name_by(const std::vector<const Flag*>& axes) const;

 private:
  std::size_t index_of(const Flag& axis) const;
  const std::any& value_of(const Flag& axis) const;
  void set(const Flag& axis, const std::string& text, std::any value);

  Coordinates coordinates_;
  std::vector<std::any> values_;
};

// Throws InputError for more cases than a run folder could hold.
void check_case_count(std::size_t count);

// The product of some axes; the one added last changes fastest.
class Sweep {
 public:
  Sweep() = default;
  explicit Sweep(Point start) : points_{std::move(start)} {}

  template <typename T>
  Sweep over(const Axis<T>& axis, const std::vector<T>& values) const {
    return over_each(axis, [&](const Point& /*point*/) { return values; });
  }
  // The values depend on the point so far; with none, the axis does not apply to it.
  template <typename T, typename Values>
  Sweep over_each(const Axis<T>& axis, const Values& values_at) const {
    Sweep product;
    product.points_.clear();
    for (const Point& point : points_) {
      const std::vector<T> values = values_at(point);
      if (values.empty()) product.add(point);
      for (const T& value : values) product.add(point.with(axis, value));
    }
    return product;
  }

  std::size_t size() const { return points_.size(); }
  auto begin() const { return points_.begin(); }
  auto end() const { return points_.end(); }

 private:
  void add(Point point);

  std::vector<Point> points_{Point{}};
};

}  // namespace numagauge
