#include "search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "coding_cost.hpp"
#include "format/word_depth.hpp"
#include "frame_period.hpp"
#include "row_extent.hpp"
#include "row_period.hpp"

namespace cli {
namespace {

using namespace fl;

constexpr int least_side = 8;
constexpr size_t most_guesses = 5;
constexpr int most_header_rows = 32;

// Slanting texture can make a wrong stride compress a little better than the true one. These
// factors on the cost let other evidence decide such close calls.
constexpr double straight_edge_factor = 0.96;
constexpr double whole_rows_factor = 0.98;
constexpr double later_start_factor = 1.004;
constexpr double uneven_width_factor = 1.01;
constexpr double odd_width_factor = 1.02;
constexpr double junk_above_factor = 1.2;
constexpr double stripes_factor = 1.05;
constexpr double split_rows_factor = 1.2;
constexpr double perfect_mosaic_factor = 0.93;

/// A way to read the rows, before they are divided into frames.
struct Candidate {
  const PixelFormat* format;  ///< A mono format here may turn out to be a CFA.
  Raster raster;
  double cost;
  bool anchored;  ///< Rows have a visible edge or fill the file, unlike the cycles of a sound.
};

/// One format for each way of storing samples. The bit depth within 16-bit words is found later,
/// from the content.
std::vector<const PixelFormat*> formats_to_try(const Hints& hints) {
  if (hints.format) return {hints.format};
  std::vector<const PixelFormat*> formats;
  for (const char* name : {"gray16", "gray16be", "gray8", "rgb", "rgba", "rgb16"}) {
    formats.push_back(&find_format(name));
  }
  for (const PixelFormat& format : all_formats()) {
    if (format.family == Family::mono && format.samples.packed()) formats.push_back(&format);
  }
  return formats;
}

/// A CFA image's clearest lag is two rows, so half of each lag is tried too. Slanting texture pulls
/// a lag off the true one, so strides near the clearest are tried too if they divide the file.
std::set<int64_t> strides_to_try(const Periods& periods, int64_t file_size) {
  std::set<int64_t> strides;
  for (const int64_t lag : periods.lags) {
    for (int rows = 1; rows <= 2; ++rows) {
      if (lag % rows == 0) strides.insert(lag / rows);
      if (lag != periods.lags[0]) continue;
      const int64_t reach = 3 * periods.cell;
      for (int64_t near = std::max<int64_t>(least_side, lag / rows - reach);
           near <= lag / rows + reach; ++near) {
        if (file_size % near == 0) strides.insert(near);
      }
    }
  }
  return strides;
}

/// Leaves out the first rows, which may be a header's or a sensor's own metadata.
std::vector<uint16_t> sample_picture(const Raster& raster, int runs) {
  return raster.part(raster.rows() / 64 * 4).sample(runs);
}

/// Whether the bits that 10Packed leaves unused are clear. If they are not, it is 12Packed.
bool fits_ten_bits(Raster gige) {
  gige.layout.bits = 12;
  return std::ranges::all_of(sample_picture(gige, 16),
                             [](int sample) { return (sample & 0xc) == 0; });
}

class Search {
 public:
  Search(Bytes file, const Hints& hints)
      : file_(file), hints_(hints), formats_(formats_to_try(hints)), periods_(find_periods(file)) {}

  /// The cheapest first.
  std::vector<Candidate> candidates() {
    std::set<int64_t> strides = strides_to_try(periods_, std::ssize(file_));
    for (const PixelFormat* format : formats_) {
      if (hints_.width > 0) {
        strides.insert(
            static_cast<int64_t>(format->samples.bytes_for(hints_.width * format->channels)));
      }
      try_running_on(*format);
    }
    for (const int64_t stride : strides) try_stride(stride);
    std::ranges::stable_sort(candidates_, {}, &Candidate::cost);
    return std::move(candidates_);
  }

 private:
  void try_stride(int64_t stride) {
    if (stride < least_side || std::ssize(file_) / stride < least_side) return;
    const auto start = hints_.offset ? std::optional<int64_t>(0) : std::nullopt;
    double penalty = 1;
    for (const RowExtent& extent : find_row_extents(file_, stride, periods_.cell, start)) {
      for (const PixelFormat* format : formats_) {
        const int width = hints_.width > 0 ? hints_.width * format->channels
                                           : width_of(*format, extent.length, stride);
        if (static_cast<int64_t>(format->samples.bytes_for(width)) > stride) continue;
        add(*format, {file_.subspan(extent.start), format->samples, width, stride}, extent,
            penalty);
      }
      penalty *= later_start_factor;
    }
  }

  /// Tries unpadded rows that end inside a packed group. They line up with the groups again after
  /// two or four rows, which is then the lag that shows.
  void try_running_on(const PixelFormat& format) {
    const SampleLayout layout = format.samples;
    std::set<int> widths{hints_.width};
    for (const int64_t lag : hints_.width > 0 ? std::vector<int64_t>() : periods_.lags) {
      const auto samples = static_cast<int>(lag / layout.group_bytes() * layout.group());
      if (lag % layout.group_bytes() == 0) widths.insert({samples / 2, samples / layout.group()});
    }
    for (const int width : widths) {
      if (layout.rows_run_on(width))
        add(format, {file_, layout, width, 0}, {.straight_edge = true}, 1);
    }
  }

  /// The samples in whole groups and pixels that cover `length` bytes, or else all that fit.
  static int width_of(const PixelFormat& format, int64_t length, int64_t stride) {
    const SampleLayout layout = format.samples;
    const int unit = layout.group() * format.channels;
    const int unit_bytes = layout.group_bytes() * format.channels;
    // Up to three blank columns at the end are more likely picture, in a width that is a multiple
    // of 4, than padding.
    if (layout.bits == 8 && format.raw() && stride - length < 4 && stride % 4 == 0) length = stride;
    auto width = static_cast<int>((length + unit_bytes - 1) / unit_bytes * unit);
    while (static_cast<int64_t>(layout.bytes_for(width)) > stride) width -= format.channels;
    return width;
  }

  void add(const PixelFormat& format, Raster raster, const RowExtent& extent, double factor) {
    const int pixels = raster.width / format.channels;
    if (pixels < least_side || pixels > max_picture_side) return;
    if (raster.rows() < std::max(least_side, hints_.height)) return;

    int junk_bits = 0;
    if (!hints_.format && format.raw() && format.sample_bytes() == 2) {
      const WordDepth depth = depth_of(sample_picture(raster, 64), raster.layout.packing);
      raster.layout = depth.layout;
      junk_bits = depth.junk_bits;
      if (junk_bits > 0) factor *= junk_above_factor;
    }
    if (!hints_.format && raster.layout == SampleLayout{10, Packing::gige} &&
        !fits_ten_bits(raster)) {
      return;
    }
    // What is left out of a row costs nothing only if it is constant.
    const auto used = static_cast<int64_t>(raster.layout.bytes_for(raster.width));
    const int64_t uncoded = (extent.noisy_padding ? raster.stride : extent.length) - used;
    const double bits = (coding_cost(raster, format.channels, file_) + junk_bits) * raster.width +
                        8.0 * static_cast<double>(std::max<int64_t>(uncoded, 0));
    const bool whole = raster.bytes_for_rows(raster.rows()) == std::ssize(file_);
    if (whole) factor *= whole_rows_factor;
    if (extent.straight_edge) factor *= straight_edge_factor;
    if (pixels % 4 != 0) factor *= pixels % 2 != 0 ? odd_width_factor : uneven_width_factor;
    candidates_.push_back(
        {&format, raster, bits / raster.row_bytes() * factor, whole || extent.straight_edge});
  }

  Bytes file_;
  Hints hints_;
  std::vector<const PixelFormat*> formats_;
  Periods periods_;
  std::vector<Candidate> candidates_;
};

/// Recognises NV12 and I420: the last third of the rows is chroma, which is near mid-grey and has a
/// seam with the luma above it.
const PixelFormat* video_format(const Raster& frame, const RowProfile& profile) {
  const auto luma_rows = static_cast<int>(frame.rows() / 3 * 2);
  if (frame.layout.bits != 8 || frame.width % 2 != 0 || frame.rows() % 3 != 0 ||
      !profile.has_seam_at(luma_rows) || detect_cfa(frame.part(0, luma_rows)).cfa != Cfa::none) {
    return nullptr;
  }
  const std::vector<uint16_t> chroma = frame.part(luma_rows).sample(256);
  int64_t colourful = 0;
  int64_t interleaved = 0;
  for (size_t i = 2; i < chroma.size(); ++i) {
    colourful += std::abs(chroma[i] - 128);
    interleaved += std::abs(chroma[i] - chroma[i - 1]) - std::abs(chroma[i] - chroma[i - 2]);
  }
  if (colourful > 40 * std::ssize(chroma)) return nullptr;
  return &find_format(interleaved > 0 ? "nv12" : "i420");
}

/// Two pixels of YUYV look like one of RGBA, except that true alpha is constant.
bool has_plain_alpha(const Raster& frame) {
  std::vector<uint16_t> row(frame.width);
  frame.read(frame.rows() / 2, 0, row);
  for (int x = 3; x < frame.width; x += 4) {
    if (row[x] != row[3]) return false;
  }
  return true;
}

/// How many more rows belong to a header of which `start` bytes are known. Large headers have round
/// sizes, so this picks the end whose offset has the most trailing zero bits.
int round_header_rows(int64_t start, int64_t stride, int foreign_rows) {
  int rows = 0;
  int roundest = std::max(8, std::countr_zero(static_cast<uint64_t>(start)));
  for (int y = 1; y <= foreign_rows; ++y) {
    const int zeros = std::countr_zero(static_cast<uint64_t>(start + y * stride));
    if (zeros <= roundest) continue;
    rows = y;
    roundest = zeros;
  }
  return rows;
}

/// Skips the rest of a header of which `start` bytes are gone, and returns the rows in a frame.
int find_frames(Raster& raster, std::optional<int64_t> start, int known_rows) {
  const RowProfile profile(raster);
  const bool may_skip = start && raster.stride > 0;
  const int foreign = may_skip ? profile.foreign_rows(most_header_rows) : 0;
  int first = round_header_rows(start.value_or(0), raster.stride, foreign);
  if (known_rows > 0) {
    const int64_t spare = raster.rows() % known_rows;
    raster = raster.part(spare <= foreign ? spare : first);
    return known_rows;
  }
  std::optional<FramePeriod> period = profile.frame_period(first);
  const float to_beat = period ? 2 * period->clarity : 0;
  for (int y = 0; y <= foreign; ++y) {
    const std::optional<FramePeriod> other = profile.frame_period(y);
    if (!other || other->clarity <= (period ? std::max(to_beat, period->clarity) : 0)) continue;
    if (start == 0 && (y * raster.stride % 512 != 0 || (raster.rows() - y) % other->rows != 0))
      continue;
    period = other;
    first = y;
  }
  raster = raster.part(first);
  return period ? period->rows
                : static_cast<int>(std::min<int64_t>(raster.rows(), max_picture_side));
}

std::optional<Guess> complete(const Candidate& candidate, Bytes file, const Hints& hints) {
  const PixelFormat* format = candidate.format;
  Raster raster = candidate.raster;
  std::optional<int64_t> start;
  if (!hints.offset) start = raster.bytes.data() - file.data();
  const bool video = format->family == Family::yuv420;
  int rows = find_frames(raster, start, video ? hints.height * 3 / 2 : hints.height);
  if (video) rows -= rows % 3;
  if (rows < least_side || rows > raster.rows()) return std::nullopt;

  Guess guess{.spec{}, .frame = raster.part(0, rows), .cost = candidate.cost};
  guess.offset = raster.bytes.data() - file.data();
  guess.frames = std::ssize(raster.bytes) / raster.bytes_for_rows(rows);
  guess.left_over = std::ssize(raster.bytes) % raster.bytes_for_rows(rows);
  const bool tight = raster.stride == static_cast<int64_t>(raster.layout.bytes_for(raster.width));
  guess.stride = tight && !raster.layout.rows_run_on(raster.width) ? 0 : raster.stride;

  if (format->raw()) guess.mosaic = detect_cfa(guess.frame);
  if (format->raw() && !hints.format) {
    if (format->sample_bytes() == 2) {
      raster.layout = format->samples;
      guess.frame.layout = depth_of(sample_picture(raster, 2048), raster.layout.packing).layout;
    }
    const PixelFormat* const as_video = video_format(guess.frame, RowProfile(guess.frame));
    format = as_video ? as_video : &raw_format(guess.frame.layout, guess.mosaic);
  }
  if (format->family == Family::yuv420) {
    guess.frame = guess.frame.part(0, rows / 3 * 2);
    guess.mosaic = {.rows_alternate = detect_cfa(guess.frame).rows_alternate};
  }
  if (format->channels == 4 && !has_plain_alpha(guess.frame)) guess.mosaic.cfa = Cfa::stripes;
  guess.cost *= std::lerp(1.0, perfect_mosaic_factor, guess.mosaic.strength);
  if (guess.mosaic.rows_alternate) guess.cost *= split_rows_factor;
  if (guess.mosaic.cfa == Cfa::stripes) guess.cost *= stripes_factor;
  guess.spec = {format, {raster.width / format->channels, static_cast<int>(guess.frame.rows())}};
  return guess;
}

/// Candidates that differ only in where rows start would crowd out the real alternatives.
std::vector<Candidate> best_distinct(const std::vector<Candidate>& candidates) {
  std::vector<Candidate> best;
  for (const Candidate& candidate : candidates) {
    const auto alike = [&](const Candidate& other) {
      return other.format == candidate.format &&
             other.raster.row_bytes() == candidate.raster.row_bytes();
    };
    if (best.size() < most_guesses && std::ranges::none_of(best, alike)) best.push_back(candidate);
  }
  return best;
}

/// Two rows of a pale mosaic side by side can be as smooth as one, and pass for a wide grey
/// picture.
void demote_multiples(std::vector<Guess>& guesses) {
  for (Guess& wide : guesses) {
    for (const Guess& narrow : guesses) {
      const double rows = wide.frame.row_bytes() / narrow.frame.row_bytes();
      if (narrow.mosaic.green_is_sure && rows > 1 && rows == std::floor(rows) &&
          narrow.cost < 1.06 * wide.cost) {
        wide.cost = std::max(wide.cost, 1.02 * narrow.cost);
      }
    }
  }
}

/// Whether the rows above help to predict a sample, as those of a picture do.
bool rows_continue(const Candidate& candidate, Bytes file) {
  Raster sheared = candidate.raster;
  const int64_t shear = 8 * sheared.layout.group_bytes() * candidate.format->channels;
  if (sheared.stride > 0) {
    sheared.stride += shear;
  } else {
    sheared.width += 8 * sheared.layout.group();
  }
  const int channels = candidate.format->channels;
  return coding_cost(candidate.raster, channels, file) < coding_cost(sheared, channels, file) - 0.1;
}

}  // namespace

Findings search(Bytes file, const Hints& hints) {
  const Bytes content = file.subspan(hints.offset.value_or(0));
  const std::vector<Candidate> candidates = best_distinct(Search(content, hints).candidates());
  if (candidates.empty()) return {};

  Findings findings{.guesses{},
                    .convincing = candidates[0].anchored && rows_continue(candidates[0], content)};
  for (const Candidate& candidate : candidates) {
    if (const std::optional<Guess> guess = complete(candidate, file, hints)) {
      findings.guesses.push_back(*guess);
    }
  }
  demote_multiples(findings.guesses);
  std::ranges::stable_sort(findings.guesses, {}, &Guess::cost);
  return findings;
}

const PixelFormat& raw_format(SampleLayout samples, const CfaEvidence& mosaic) {
  const char* const name = mosaic.cfa != Cfa::bayer ? "gray8"
                           : mosaic.green_first     ? "grbg8"
                                                    : "rggb8";
  return *with_samples(find_format(name), samples);
}

}  // namespace cli
