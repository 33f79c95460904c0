#include "format/matrix3.hpp"

#include <cmath>

namespace fl {
namespace {

double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Matrix3 transpose(const Matrix3& m) {
  return {transform(m, identity_matrix[0]), transform(m, identity_matrix[1]),
          transform(m, identity_matrix[2])};
}

}  // namespace

Vector3 transform(const Matrix3& m, const Vector3& v) {
  return {dot(m[0], v), dot(m[1], v), dot(m[2], v)};
}

Matrix3 product(const Matrix3& a, const Matrix3& b) {
  const Matrix3 columns = transpose(b);
  return {transform(columns, a[0]), transform(columns, a[1]), transform(columns, a[2])};
}

Matrix3 diagonal(const Vector3& v) {
  return {{{v[0], 0, 0}, {0, v[1], 0}, {0, 0, v[2]}}};
}

std::optional<Matrix3> inverse(const Matrix3& m) {
  const Matrix3 cofactors{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
  const double determinant = dot(m[0], cofactors[0]);
  if (!std::isfinite(determinant) || std::abs(determinant) < 1e-4) return std::nullopt;
  const double scale = 1 / determinant;
  return product(diagonal({scale, scale, scale}), transpose(cofactors));
}

}  // namespace fl
