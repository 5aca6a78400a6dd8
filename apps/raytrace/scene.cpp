#include "apps/raytrace/scene.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace numagauge::raytrace {
namespace {

// A point, a direction or a colour. The floor is the plane y = 0, and the camera looks along z.
struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;

  Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Vector& other) const { return x * other.x + y * other.y + z * other.z; }
  Vector normalised() const { return *this * (1 / std::sqrt(dot(*this))); }
};

struct Ball {
  Vector centre;
  double radius = 0;
  Vector colour;
};

constexpr std::array kBalls{
    Ball{.centre = {-0.95, 1, 0.4}, .radius = 1, .colour = {0.9, 0.25, 0.15}},
    Ball{.centre = {0.95, 0.75, -0.4}, .radius = 0.75, .colour = {0.15, 0.4, 0.9}}};
constexpr double kBallReflectance = 0.4;

constexpr Vector kFloorColour{0.9, 0.9, 0.85};
constexpr double kDarkSquareBrightness = 0.35;
constexpr double kFloorReflectance = 0.15;

constexpr Vector kHorizonColour{0.8, 0.88, 1};
constexpr Vector kLostAtZenith{0.7, 0.5, 0.15};

constexpr std::array kLamps{Vector{-5, 7, -6}, Vector{6, 5, -4}};
constexpr double kLampLight = 0.6;
constexpr double kAmbientLight = 0.15;

constexpr Vector kCamera{0, 1.6, -5};
constexpr double kCameraTilt = 0.05;  // downwards

// A further bounce could add less than half a percent to a pixel.
constexpr int kMostBounces = 6;
// A ray that hits nothing within this distance sees the sky.
constexpr double kSkyDistance = 1e9;
// A nearer hit is the surface that the ray has just left, seen through rounding.
constexpr double kNearestHit = 1e-6;

struct Hit {
  double distance = kSkyDistance;
  const Ball* ball = nullptr;  // none for the floor and the sky
};

Hit first_hit(const Vector& from, const Vector& direction) {
  Hit hit;
  const bool towards_floor = direction.y < 0 && from.y > kNearestHit;
  if (towards_floor) hit.distance = std::min(kSkyDistance, -from.y / direction.y);
  for (const Ball& ball : kBalls) {
    const Vector to_centre = ball.centre - from;
    const double along = to_centre.dot(direction);
    const double discriminant =
        along * along - to_centre.dot(to_centre) + ball.radius * ball.radius;
    if (discriminant <= 0) continue;
    const double distance = along - std::sqrt(discriminant);
    if (distance > kNearestHit && distance < hit.distance) hit = {distance, &ball};
  }
  return hit;
}

struct Surface {
  Vector normal;
  Vector colour;
  double reflectance = 0;
};

Surface surface_at(const Vector& point, const Ball* ball) {
  if (ball != nullptr) {
    return {.normal = (point - ball->centre) * (1 / ball->radius),
            .colour = ball->colour,
            .reflectance = kBallReflectance};
  }
  const bool dark = std::llround(std::floor(point.x) + std::floor(point.z)) % 2 != 0;
  return {.normal = {0, 1, 0},
          .colour = kFloorColour * (dark ? kDarkSquareBrightness : 1),
          .reflectance = kFloorReflectance};
}

double light_at(const Vector& point, const Vector& normal) {
  double light = kAmbientLight;
  for (const Vector& lamp : kLamps) {
    const Vector to_lamp = (lamp - point).normalised();
    const double facing = normal.dot(to_lamp);
    const bool lit = facing > 0 && first_hit(point, to_lamp).ball == nullptr;
    if (lit) light += kLampLight * facing;
  }
  return light;
}

Vector sky_colour(const Vector& direction) {
  return kHorizonColour - kLostAtZenith * std::max(0.0, direction.y);
}

Vector trace(Vector from, Vector direction) {
  Vector seen;
  double share = 1;  // of the pixel that this ray still decides
  for (int bounce = 0; bounce < kMostBounces; ++bounce) {
    const Hit hit = first_hit(from, direction);
    if (hit.distance >= kSkyDistance) return seen + sky_colour(direction) * share;
    from = from + direction * hit.distance;
    const Surface surface = surface_at(from, hit.ball);
    const double light = light_at(from, surface.normal);
    seen = seen + surface.colour * (light * share * (1 - surface.reflectance));
    share *= surface.reflectance;
    direction = direction - surface.normal * (2 * direction.dot(surface.normal));
  }
  return seen;
}

// The square root is a gamma of 2.
std::byte to_sample(double intensity) {
  return static_cast<std::byte>(std::sqrt(std::clamp(intensity, 0.0, 1.0)) * 255);
}

}  // namespace

void render_pixels(const ImageShape& image, std::size_t y, Units columns, std::byte* out) {
  const auto longer_side = static_cast<double>(std::max(image.width, image.height));
  const auto from_centre = [&](std::size_t pixel, std::size_t pixels) {
    return (static_cast<double>(pixel) + 0.5 - static_cast<double>(pixels) / 2) / longer_side;
  };
  const double up = -from_centre(y, image.height) - kCameraTilt;
  for (std::size_t x = columns.begin; x < columns.end; ++x) {
    const Vector direction = Vector{from_centre(x, image.width), up, 1}.normalised();
    const Vector colour = trace(kCamera, direction);
    out[0] = to_sample(colour.x);
    out[1] = to_sample(colour.y);
    out[2] = to_sample(colour.z);
    out += kPixelBytes;
  }
}

}  // namespace numagauge::raytrace
