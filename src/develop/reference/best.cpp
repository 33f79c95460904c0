// Green comes from colour differences along four directions, weighted by their smoothness:
//
//   Pekkucuksen and Altunbasak, "Gradient based threshold free color filter array interpolation",
//   ICIP 2010.
//
// Red and blue follow green with a local slope, and only the residual is interpolated:
//
//   Kiku, Monno, Tanaka and Okutomi, "Residual interpolation for color image demosaicking",
//   ICIP 2013.
//
// Unlike in the papers, detail that passes from one colour to another is only ever scaled down.
// That keeps saturated edges from ringing, and bounds the growth of noise and of rounding errors.

#include "develop/reference/best.hpp"

#include <algorithm>
#include <cmath>

#include "develop/best_constants.hpp"

namespace fl::reference {
namespace {

Point operator+(Point a, Point b) {
  return {a.x + b.x, a.y + b.y};
}
Point operator-(Point a, Point b) {
  return {a.x - b.x, a.y - b.y};
}
Point operator*(int times, Point step) {
  return {times * step.x, times * step.y};
}

constexpr Point right{1, 0};
constexpr Point down{0, 1};
constexpr std::array<Point, 4> sides{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
/// In order around the pixel.
constexpr std::array<Point, 4> corners{{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}}};

/// A function's value at each pixel. Every step is symmetric, so mirroring its results beyond the
/// edges is the same as working on the mirrored mosaic.
class Field {
 public:
  template <class Function>
  Field(Size size, const Function& function)
      : values_(size, [&](int x, int y) {
          return function(Point{x, y});
        }) {}

  double operator()(Point p) const { return values_(p.x, p.y); }

 private:
  Grid<double> values_;
};

/// A field for each of the two axes.
struct Axes {
  Field horizontal;
  Field vertical;

  template <class Function>
  Axes(Size size, const Function& function)
      : horizontal(size, [&](Point p) { return function(p, right); }),
        vertical(size, [&](Point p) { return function(p, down); }) {}

  const Field& along(Point step) const { return step.x != 0 ? horizontal : vertical; }
};

double clamp_to_unit(double value) {
  return std::clamp(value, 0.0, 1.0);
}
double square(double value) {
  return value * value;
}

/// The colour difference along `step`. A row or column of the CFA alternates between two colours,
/// and this is the one missing at `p` minus the one measured there. As in Hamilton and Adams's
/// interpolation, the missing colour gets the high frequencies of the measured one. Where the
/// missing colour is the dimmer, they are scaled down by the ratio of the two.
double difference(const Field& mosaic, Point p, Point step) {
  const double other = (mosaic(p - step) + mosaic(p + step)) / 2;
  const double own = (mosaic(p - 2 * step) + 2 * mosaic(p) + mosaic(p + 2 * step)) / 4;
  const double share = std::min((other + best::epsilon) / (own + best::epsilon), 1.0);
  return other + share * (mosaic(p) - own) - mosaic(p);
}

/// The weight of a direction. It is large where the colour differences are smooth, which they are
/// along an edge and not across it.
double weight(const Field& mosaic, const Field& differences, Point p, Point step) {
  double roughness = best::epsilon;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const Point q = p + Point{dx, dy};
      const double change = std::abs(differences(q + step) - differences(q - step));
      const double binomial = (2 - std::abs(dx)) * (2 - std::abs(dy)) / 16.0;
      roughness += binomial * (change + best::min_roughness * mosaic(q));
    }
  }
  return 1 / square(roughness);
}

/// The weighted mean of `value(side)`. Each side has the weight found `distance` pixels that way.
template <class Function>
double blend_sides(const Axes& weights, Point p, int distance, const Function& value) {
  double sum = 0;
  double total = 0;
  for (const Point side : sides) {
    const double weight = weights.along(side)(p + distance * side);
    sum += weight * value(side);
    total += weight;
  }
  return sum / total;
}

/// Green at a red or blue sample.
double green_at(const Field& mosaic, const Axes& differences, const Axes& weights, Point p) {
  const auto towards = [&](Point side) {
    // At the green sample between the two others, the difference has the other sign.
    const Field& along = differences.along(side);
    return (2 * along(p) - 2 * along(p + side) + along(p + 2 * side)) / 5;
  };
  return clamp_to_unit(mosaic(p) + blend_sides(weights, p, 2, towards));
}

// A red sample has blue at its four corners, and at eight more places two pixels beyond those. The
// same holds with the colours exchanged, so each is the other's "opposite".

/// How much the opposite colour changes with green: a least-squares fit to the differences between
/// those twelve samples, regularised towards 1.
double slope_at(const Field& mosaic, const Field& green, Point p) {
  double covariance = 0;
  double variance = 0;
  const auto add_step = [&](Point from, Point to) {
    covariance += (green(to) - green(from)) * (mosaic(to) - mosaic(from));
    variance += square(green(to) - green(from));
  };
  double brightness = 0;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point corner = p + corners[i];
    add_step(corner, p + corners[(i + 1) % corners.size()]);
    add_step(corner, corner + 2 * corners[i].x * right);
    add_step(corner, corner + 2 * corners[i].y * down);
    brightness += (mosaic(corner) + green(corner)) / 8;
  }
  const double prior = square(best::min_contrast * brightness + best::epsilon);
  return clamp_to_unit((covariance + prior) / (variance + prior));
}

double opposite_at(const Field& mosaic, const Field& green, double slope, Point p) {
  const auto residual = [&](Point q) { return mosaic(q) - slope * green(q); };
  double sum = 0;
  for (const Point corner : corners) {
    sum += 10 * residual(p + corner) - residual(p + corner + 2 * corner.x * right) -
           residual(p + corner + 2 * corner.y * down);
  }
  return clamp_to_unit(slope * green(p) + sum / 32);
}

}  // namespace

Grid<Triple> demosaic_best(const Grid<double>& samples, CfaPattern cfa) {
  const Size size = samples.size();
  const auto is_green = [&](Point p) { return cfa.colour_at(p.x, p.y) == 1; };

  const Field mosaic(size, [&](Point p) { return samples(p.x, p.y); });
  const Axes differences(size, [&](Point p, Point step) { return difference(mosaic, p, step); });
  const Axes weights(size, [&](Point p, Point step) {
    return is_green(p) ? 0 : weight(mosaic, differences.along(step), p, step);
  });
  const Field green(size, [&](Point p) {
    return is_green(p) ? mosaic(p) : green_at(mosaic, differences, weights, p);
  });
  const Field slope(size, [&](Point p) { return is_green(p) ? 0 : slope_at(mosaic, green, p); });
  const Field opposite(
      size, [&](Point p) { return is_green(p) ? 0 : opposite_at(mosaic, green, slope(p), p); });

  // Interpolates, at a green sample, the colour that its neighbours along `step` measured. For the
  // other two neighbours that colour is the opposite, so its value and slope there are known.
  const auto beside_green = [&](Point p, Point step) {
    const Point perpendicular{step.y, step.x};
    const double mean_slope = (slope(p - perpendicular) + slope(p + perpendicular)) / 2;
    return clamp_to_unit(blend_sides(weights, p, 1, [&](Point side) {
      const Field& colour = (side.x != 0) == (step.x != 0) ? mosaic : opposite;
      return colour(p + side) + mean_slope * (green(p) - green(p + side));
    }));
  };

  const auto pixel = [&](int x, int y) {
    const Point p{x, y};
    const double of_row = is_green(p) ? beside_green(p, right) : mosaic(p);
    const double other = is_green(p) ? beside_green(p, down) : opposite(p);
    return y % 2 == cfa.red_y ? Triple{of_row, green(p), other} : Triple{other, green(p), of_row};
  };
  return {size, pixel};
}

}  // namespace fl::reference
