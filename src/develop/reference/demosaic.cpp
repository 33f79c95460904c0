#include "develop/reference/demosaic.hpp"

#include "develop/reference/best.hpp"

namespace fl::reference {
namespace {

using Filter = std::array<std::array<double, 5>, 5>;

/// The weights are in eighths. `along_row` finds a colour at a green sample whose left and right
/// neighbours have it; its transpose serves when those above and below do.
struct Filters {
  Filter green;
  Filter along_row;
  Filter diagonal;
};

// clang-format off
constexpr Filters bilinear{
    .green = {{{0, 0, 0, 0, 0},
               {0, 0, 2, 0, 0},
               {0, 2, 0, 2, 0},
               {0, 0, 2, 0, 0},
               {0, 0, 0, 0, 0}}},
    .along_row = {{{0, 0, 0, 0, 0},
                   {0, 0, 0, 0, 0},
                   {0, 4, 0, 4, 0},
                   {0, 0, 0, 0, 0},
                   {0, 0, 0, 0, 0}}},
    .diagonal = {{{0, 0, 0, 0, 0},
                  {0, 2, 0, 2, 0},
                  {0, 0, 0, 0, 0},
                  {0, 2, 0, 2, 0},
                  {0, 0, 0, 0, 0}}}};

// Malvar, He and Cutler, "High-quality linear interpolation for demosaicing of Bayer-patterned
// color images", ICASSP 2004.
constexpr Filters malvar{
    .green = {{{ 0, 0, -1, 0,  0},
               { 0, 0,  2, 0,  0},
               {-1, 2,  4, 2, -1},
               { 0, 0,  2, 0,  0},
               { 0, 0, -1, 0,  0}}},
    .along_row = {{{ 0,  0, 0.5,  0,  0},
                   { 0, -1,   0, -1,  0},
                   {-1,  4,   5,  4, -1},
                   { 0, -1,   0, -1,  0},
                   { 0,  0, 0.5,  0,  0}}},
    .diagonal = {{{   0, 0, -1.5, 0,    0},
                  {   0, 2,    0, 2,    0},
                  {-1.5, 0,    6, 0, -1.5},
                  {   0, 2,    0, 2,    0},
                  {   0, 0, -1.5, 0,    0}}}};
// clang-format on

Triple filter_at(const Grid<double>& mosaic, CfaPattern cfa, const Filters& filters, int x, int y) {
  const auto apply = [&](const Filter& filter, bool transposed = false) {
    double sum = 0;
    for (int dy = -2; dy <= 2; ++dy) {
      for (int dx = -2; dx <= 2; ++dx) {
        const double weight = transposed ? filter[dx + 2][dy + 2] : filter[dy + 2][dx + 2];
        if (weight != 0) sum += weight * mosaic(x + dx, y + dy);
      }
    }
    return sum / 8;
  };
  const bool red_row = y % 2 == cfa.red_y;
  const bool red_column = x % 2 == cfa.red_x;
  const double own = mosaic(x, y);
  if (red_row && red_column) return {own, apply(filters.green), apply(filters.diagonal)};
  if (red_row) return {apply(filters.along_row), own, apply(filters.along_row, true)};
  if (red_column) return {apply(filters.along_row, true), own, apply(filters.along_row)};
  return {apply(filters.diagonal), apply(filters.green), own};
}

}  // namespace

Grid<Triple> demosaic(const Grid<double>& mosaic, CfaPattern cfa, Demosaic method) {
  if (method == Demosaic::best) return demosaic_best(mosaic, cfa);
  const Filters& filters = method == Demosaic::malvar ? malvar : bilinear;
  return {mosaic.size(), [&](int x, int y) { return filter_at(mosaic, cfa, filters, x, y); }};
}

}  // namespace fl::reference
