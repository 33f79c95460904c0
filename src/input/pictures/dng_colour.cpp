#include "input/pictures/dng_colour.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "format/matrix3.hpp"

namespace fl {
namespace {

// Not every version of libtiff names these.
constexpr uint32_t forward_matrix_1 = 50964;
constexpr uint32_t forward_matrix_2 = 50965;

bool all_positive(const Vector3& v) {
  return std::ranges::all_of(v, [](double value) { return std::isfinite(value) && value > 0; });
}

std::optional<Matrix3> read_matrix(const TiffFile& file, uint32_t tag) {
  const std::vector<double> v = file.numbers(tag);
  if (v.size() != 9) return std::nullopt;
  return Matrix3{{{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}}};
}

/// Ranks a calibration's illuminant, given as an EXIF light source code, by its distance from D65.
/// Tungsten and unknown lights come last.
int distance_from_daylight(const TiffFile& file, uint32_t tag) {
  // D65, daylight fluorescent, cloud, D75, shade, D55, daylight, sun, flash, D50, other
  // fluorescent.
  constexpr std::array nearest_first{21, 12, 10, 22, 11, 20, 1, 9, 4, 23, 13, 14, 2, 15};
  const std::vector<double> code = file.numbers(tag);
  return std::ranges::find(nearest_first, code.empty() ? 0 : code[0]) - nearest_first.begin();
}

bool uses_second_calibration(const TiffFile& file) {
  return read_matrix(file, TIFFTAG_COLORMATRIX2) &&
         distance_from_daylight(file, TIFFTAG_CALIBRATIONILLUMINANT2) <=
             distance_from_daylight(file, TIFFTAG_CALIBRATIONILLUMINANT1);
}

/// A forward matrix takes balanced camera RGB to XYZ under D50. Its rows are scaled so that grey
/// stays grey.
std::optional<Matrix3> read_forward_ccm(const TiffFile& file) {
  const auto forward =
      read_matrix(file, uses_second_calibration(file) ? forward_matrix_2 : forward_matrix_1);
  if (!forward || !inverse(*forward)) return std::nullopt;
  const Vector3 white = transform(*forward, {1, 1, 1});
  if (!all_positive(white)) return std::nullopt;
  const Vector3 d50 = transform(d50_xyz_from_srgb, {1, 1, 1});
  const Matrix3 to_d50 = diagonal({d50[0] / white[0], d50[1] / white[1], d50[2] / white[2]});
  return product(inverse(d50_xyz_from_srgb).value(), product(to_d50, *forward));
}

std::optional<Matrix3> read_camera_from_xyz(const TiffFile& file) {
  const bool second = uses_second_calibration(file);
  const auto model = read_matrix(file, second ? TIFFTAG_COLORMATRIX2 : TIFFTAG_COLORMATRIX1);
  if (!model) return std::nullopt;
  const auto unit =
      read_matrix(file, second ? TIFFTAG_CAMERACALIBRATION2 : TIFFTAG_CAMERACALIBRATION1);
  const std::vector<double> analog = file.numbers(TIFFTAG_ANALOGBALANCE);
  const Matrix3 balance =
      analog.size() == 3 ? diagonal({analog[0], analog[1], analog[2]}) : identity_matrix;
  return product(balance, product(unit.value_or(identity_matrix), *model));
}

/// The camera's RGB for a white object, as shot. If the file does not say, the light is taken to be
/// D65.
Vector3 read_neutral(const TiffFile& file, const std::optional<Matrix3>& camera_from_xyz) {
  const std::vector<double> neutral = file.numbers(TIFFTAG_ASSHOTNEUTRAL);
  if (neutral.size() == 3) return {neutral[0], neutral[1], neutral[2]};
  if (!camera_from_xyz) return {1, 1, 1};
  const std::vector<double> xy = file.numbers(TIFFTAG_ASSHOTWHITEXY);
  return transform(*camera_from_xyz, xy.size() == 2 ? Vector3{xy[0], xy[1], 1 - xy[0] - xy[1]}
                                                    : transform(xyz_from_srgb, {1, 1, 1}));
}

/// The CCM. Its rows sum to 1, so that what the WB gains made grey stays grey.
Matrix3 srgb_from_balanced(const TiffFile& file, const Matrix3& camera_from_xyz) {
  const Matrix3 camera_from_srgb = product(camera_from_xyz, xyz_from_srgb);
  if (const Vector3 white = transform(camera_from_srgb, {1, 1, 1}); all_positive(white)) {
    const Matrix3 balance = diagonal({1 / white[0], 1 / white[1], 1 / white[2]});
    if (const std::optional<Matrix3> result = inverse(product(balance, camera_from_srgb)))
      return *result;
  }
  fail(Fault::input, "the colour matrix of {} describes no camera; are its denominators zero?",
       file.name());
}

}  // namespace

DngColour read_dng_colour(const TiffFile& file) {
  DngColour colour;
  const std::optional<Matrix3> camera_from_xyz = read_camera_from_xyz(file);
  if (camera_from_xyz) {
    const std::optional<Matrix3> forward = read_forward_ccm(file);
    const Matrix3 ccm = forward ? *forward : srgb_from_balanced(file, *camera_from_xyz);
    for (size_t i = 0; i < colour.ccm.size(); ++i) {
      colour.ccm[i] = static_cast<float>(ccm[i / 3][i % 3]);
    }
  }

  constexpr double largest_gain = 64;
  const Vector3 neutral = read_neutral(file, camera_from_xyz);
  const auto [least, most] = std::ranges::minmax(neutral);
  if (!all_positive(neutral) || most > least * largest_gain) {
    fail(Fault::input,
         "the white balance of {} has a neutral of {:.4}, which no light gives; are "
         "its denominators zero?",
         file.name(), fmt::join(neutral, ", "));
  }
  for (size_t i = 0; i < neutral.size(); ++i)
    colour.gains[i] = static_cast<float>(most / neutral[i]);
  constexpr double most_stops = 4;
  const std::vector<double> stops = file.numbers(TIFFTAG_BASELINEEXPOSURE);
  if (!stops.empty() && std::isfinite(stops[0])) {
    colour.exposure = static_cast<float>(std::exp2(std::clamp(stops[0], -most_stops, most_stops)));
  }
  return colour;
}

}  // namespace fl
