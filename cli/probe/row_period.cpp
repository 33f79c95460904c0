#include "row_period.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

namespace cli {
namespace {

using Signal = std::vector<std::complex<float>>;

constexpr size_t shortest_lag = 24;
constexpr size_t longest_lag = 1 << 16;
constexpr size_t most_windows = 8;
constexpr size_t most_lags = 8;
constexpr int widest_cell = 7;  // Four samples of 14 bits.

/// A radix-2 FFT in place. The size must be a power of two.
void fft(Signal& signal) {
  const size_t size = signal.size();
  for (size_t i = 1, reversed = 0; i < size; ++i) {
    size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(signal[i], signal[reversed]);
  }
  Signal twiddles;
  for (size_t half = 1; half < size; half *= 2) {
    const std::complex<double> step =
        std::polar(1.0, -std::numbers::pi / static_cast<double>(half));
    twiddles.clear();
    for (std::complex<double> twiddle = 1; twiddles.size() < half; twiddle *= step)
      twiddles.emplace_back(twiddle);
    for (size_t start = 0; start < size; start += 2 * half) {
      for (size_t i = 0; i < half; ++i) {
        const std::complex<float> odd = signal[start + half + i] * twiddles[i];
        signal[start + half + i] = signal[start + i] - odd;
        signal[start + i] += odd;
      }
    }
  }
}

std::vector<Bytes> windows_in(Bytes bytes) {
  const size_t length = std::min(bytes.size(), 3 * longest_lag);
  const size_t count = std::min(most_windows, (bytes.size() + length - 1) / length);
  std::vector<Bytes> windows;
  windows.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    windows.push_back(bytes.subspan((bytes.size() - length) / (2 * count) * (2 * i + 1), length));
  }
  return windows;
}

int find_cell(const std::vector<Bytes>& windows) {
  std::vector<int64_t> steps(widest_cell + 1);
  for (int cell = 2; cell <= widest_cell; ++cell) {
    for (const Bytes window : windows) {
      for (size_t i = widest_cell; i < window.size(); ++i) {
        steps[cell] += std::abs(window[i] - window[i - cell]);
      }
    }
  }
  return static_cast<int>(std::min_element(steps.begin() + 2, steps.end()) - steps.begin());
}

/// The autocorrelation of the slopes' signs. With signs alone, the bytes that hold noisy low bits
/// cannot drown those that hold the picture, and depth and brightness do not matter.
std::vector<float> autocorrelate(const std::vector<Bytes>& windows, int gap, size_t lags) {
  const size_t size = std::bit_ceil(windows[0].size() + lags);
  Signal power(size);
  Signal signal;
  // Two real signals share a transform: their cross terms are imaginary.
  for (size_t first = 0; first < windows.size(); first += 2) {
    signal.assign(size, 0);
    for (size_t w = first; w < std::min(first + 2, windows.size()); ++w) {
      const std::complex<float> unit = w == first ? 1 : std::complex<float>(0, 1);
      for (size_t i = gap; i < windows[w].size(); ++i) {
        const int slope = windows[w][i] - windows[w][i - gap];
        signal[i] += unit * static_cast<float>(std::clamp(slope, -1, 1));
      }
    }
    fft(signal);
    for (size_t i = 0; i < size; ++i) power[i] += std::norm(signal[i]);
  }
  fft(power);
  std::vector<float> correlation(lags);
  for (size_t lag = 0; lag < lags; ++lag) correlation[lag] = power[lag].real();
  return correlation;
}

/// The clearest lags of slopes that are measured across `gap` bytes.
std::vector<int64_t> find_lags(const std::vector<Bytes>& windows, int gap, size_t lags) {
  const size_t reach = 2 * gap;
  const size_t first = std::max(shortest_lag, 2 * reach);
  if (lags < 4 * first) return {};
  const std::vector<float> correlation = autocorrelate(windows, gap, lags);

  // Smooth areas raise whole ranges of lags, whereas rows give a cusp.
  std::vector<float> cusps(lags - reach);
  for (size_t lag = first; lag < cusps.size(); ++lag) {
    cusps[lag] = correlation[lag] - (correlation[lag - reach] + correlation[lag + reach]) / 2;
  }
  // For noise, a cusp's standard deviation is about 1.5 * correlation[0] / sqrt(count).
  const auto count = static_cast<float>(windows.size() * windows[0].size());
  const float significant = 9 * correlation[0] / std::sqrt(count);
  std::vector<int64_t> found;
  while (found.size() < most_lags) {
    const auto clearest = std::ranges::max_element(cusps);
    if (*clearest <= significant) break;
    found.push_back(clearest - cusps.begin());
    *clearest = 0;
  }
  return found;
}

}  // namespace

Periods find_periods(Bytes bytes) {
  const size_t lags = std::min(longest_lag, bytes.size() / 4);
  const std::vector<Bytes> windows = windows_in(bytes);
  Periods periods{.cell = find_cell(windows), .lags{}};
  // In a dark or blurred picture, only the longer slopes rise above the noise.
  for (const int cells : {1, 8}) {
    if (periods.lags.empty()) periods.lags = find_lags(windows, cells * periods.cell, lags);
  }
  return periods;
}

}  // namespace cli
