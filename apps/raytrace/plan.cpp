// Two mirror balls over a chequered floor, with shadows. Rows of sky cost one ray a pixel and rows
// through the balls a dozen, so equal shares of rows are very unequal work.
#include <array>
#include <cmath>

#include "apps/picture.hpp"

namespace numagauge::raytrace {
namespace {

struct Vector {
  double x, y, z;

  Vector operator+(const Vector& v) const { return {x + v.x, y + v.y, z + v.z}; }
  Vector operator-(const Vector& v) const { return {x - v.x, y - v.y, z - v.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Vector& v) const { return x * v.x + y * v.y + z * v.z; }
  Vector unit() const { return *this * (1 / std::sqrt(dot(*this))); }
};

struct Ball {
  Vector centre;
  double radius;
  Vector colour;
};
constexpr std::array<Ball, 2> kBalls{
    {{{-0.95, 1, 0.4}, 1, {0.9, 0.25, 0.15}}, {{0.95, 0.75, -0.4}, 0.75, {0.15, 0.4, 0.9}}}};
constexpr std::array<Vector, 2> kLights{{{-5, 7, -6}, {6, 5, -4}}};
constexpr int kMostBounces = 6;
constexpr double kFar = 1e9;

struct Hit {
  double distance = kFar;
  const Ball* ball = nullptr;  // or else the floor
};

Hit first_hit(const Vector& from, const Vector& direction) {
  constexpr double kSkin = 1e-6;
  Hit hit;
  if (direction.y < 0 && from.y > kSkin) hit.distance = std::min(kFar, -from.y / direction.y);
  for (const Ball& ball : kBalls) {
    const Vector to_centre = ball.centre - from;
    const double along = to_centre.dot(direction);
    const double square = along * along - to_centre.dot(to_centre) + ball.radius * ball.radius;
    const double distance = square > 0 ? along - std::sqrt(square) : 0;
    if (distance > kSkin && distance < hit.distance) hit = {distance, &ball};
  }
  return hit;
}

Vector trace(Vector from, Vector direction) {
  Vector seen{};
  double share = 1;
  for (int bounce = 0; bounce < kMostBounces; ++bounce) {
    const Hit hit = first_hit(from, direction);
    if (hit.distance >= kFar)
      return seen +
             (Vector{0.8, 0.88, 1} - Vector{0.7, 0.5, 0.15} * std::max(0.0, direction.y)) * share;
    from = from + direction * hit.distance;
    const Vector normal =
        hit.ball != nullptr ? (from - hit.ball->centre) * (1 / hit.ball->radius) : Vector{0, 1, 0};
    const bool dark = std::llround(std::floor(from.x) + std::floor(from.z)) % 2 != 0;
    const Vector colour =
        hit.ball != nullptr ? hit.ball->colour : Vector{0.9, 0.9, 0.85} * (dark ? 0.35 : 1);
    double light = 0.15;
    for (const Vector& lamp : kLights) {
      const Vector towards = (lamp - from).unit();
      if (normal.dot(towards) > 0 && first_hit(from, towards).ball == nullptr)
        light += 0.6 * normal.dot(towards);
    }
    const double mirrored = hit.ball != nullptr ? 0.4 : 0.15;
    seen = seen + colour * (light * share * (1 - mirrored));
    share *= mirrored;
    direction = direction - normal * (2 * direction.dot(normal));
  }
  return seen;
}

void render_row(const ImageShape& shape, std::size_t y, std::byte* row) {
  const auto side = static_cast<double>(std::max(shape.width, shape.height));
  const auto offset = [&](std::size_t at, std::size_t size) {
    return (static_cast<double>(at) + 0.5 - static_cast<double>(size) / 2) / side;
  };
  for (std::size_t x = 0; x < shape.width; ++x) {
    const Vector colour = trace(
        {0, 1.6, -5}, Vector{offset(x, shape.width), -offset(y, shape.height) - 0.05, 1}.unit());
    for (const double value : {colour.x, colour.y, colour.z})
      *row++ = static_cast<std::byte>(std::sqrt(std::clamp(value, 0.0, 1.0)) * 255);
  }
}

class RenderPasses : public ImagePasses {
 public:
  using ImagePasses::ImagePasses;

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units rows) {
      for (std::size_t y = rows.begin; y < rows.end; ++y)
        render_row(shape(), y, stage().data.unit(0, y, worker.cluster));
    });
  }
};

const Axis<Size> kSize = size_axis(
    2, "the image: WxH, or its bytes (1024x1024, since rays and not memory are the work)");

void plan_raytrace(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  planner.section().also.insert(planner.section().also.end(),
                                {metric::kImbalance, metric::kSteals});
  const auto output = std::make_shared<PictureOutput>(request);
  const std::vector<Size> usual{{0, {1024, 1024}}};
  for (const Size& asked : request.values(kSize, usual)) {
    const Size size = as_rectangle(asked, 3);
    const ImageShape shape{size.shape[0], size.shape[1], 3, 1};
    const auto problem = std::make_shared<ImageProblem>(
        shape, output, [shape](std::size_t y, std::byte* row) { render_row(shape, y, row); });
    const double seconds = static_cast<double>(shape.width * shape.height) * 60e-9;
    planner.add(with_only_kernel(Point().with(kSize, size), request), !request.given(kSize),
                [&](const Point& /*point*/, const Seating& seats) {
                  return Workload{.data = {Partition::even(shape.height, seats),
                                           {{"image", shape.row_bytes()}}},
                                  .prepare = [problem] { problem->prepare(); },
                                  .start =
                                      [problem](const Stage& stage) {
                                        return std::make_unique<RenderPasses>(stage, *problem);
                                      },
                                  .serial_seconds = seconds,
                                  .prepare_seconds = seconds};
                });
  }
}

const Registration kRegistration(
    {.name = "raytrace",
     .summary = "spheres with shadows and reflections: uneven work and little memory",
     .metric = metric::kTime,
     .order = 250,
     .flags = application_flags({&kImageOutput, &kSize, &kOnlyKernel}),
     .plan = plan_raytrace});

}  // namespace
}  // namespace numagauge::raytrace
