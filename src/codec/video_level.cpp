#include "codec/video_level.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace fl {
namespace {

/// Takes MaxFS, MaxMBPS, MaxBR, MaxCPB and MinCR in the units of Table A-1. For the High profile,
/// MaxBR and MaxCPB count in 1250 bits (Table A-2).
constexpr VideoLevel h264_row(int number, int64_t max_fs, int64_t max_mbps, int64_t max_br,
                              int64_t max_cpb, int min_cr) {
  return {VideoStandard::h264, number,        false,          256 * max_fs,
          256 * max_mbps,      1250 * max_br, 1250 * max_cpb, min_cr};
}

constexpr std::array h264_levels{
    h264_row(10, 99, 1'485, 64, 175, 2),
    h264_row(11, 396, 3'000, 192, 500, 2),
    h264_row(12, 396, 6'000, 384, 1'000, 2),
    h264_row(13, 396, 11'880, 768, 2'000, 2),
    h264_row(20, 396, 11'880, 2'000, 2'000, 2),
    h264_row(21, 792, 19'800, 4'000, 4'000, 2),
    h264_row(22, 1'620, 20'250, 4'000, 4'000, 2),
    h264_row(30, 1'620, 40'500, 10'000, 10'000, 2),
    h264_row(31, 3'600, 108'000, 14'000, 14'000, 4),
    h264_row(32, 5'120, 216'000, 20'000, 20'000, 4),
    h264_row(40, 8'192, 245'760, 20'000, 25'000, 4),
    h264_row(41, 8'192, 245'760, 50'000, 62'500, 2),
    h264_row(42, 8'704, 522'240, 50'000, 62'500, 2),
    h264_row(50, 22'080, 589'824, 135'000, 135'000, 2),
    h264_row(51, 36'864, 983'040, 240'000, 240'000, 2),
    h264_row(52, 36'864, 2'073'600, 240'000, 240'000, 2),
    h264_row(60, 139'264, 4'177'920, 240'000, 240'000, 2),
    h264_row(61, 139'264, 8'355'840, 480'000, 480'000, 2),
    h264_row(62, 139'264, 16'711'680, 800'000, 800'000, 2),
};

enum class Tier { main, high };

/// Takes MaxLumaPs, MaxLumaSr, MaxBR, MaxCPB and MinCrBase. MaxBR and MaxCPB count in 1000 bits.
constexpr VideoLevel hevc_row(int number, Tier tier, int64_t max_luma_ps, int64_t max_luma_sr,
                              int64_t max_br, int64_t max_cpb, int min_cr) {
  return {VideoStandard::hevc, number,        tier == Tier::high, max_luma_ps,
          max_luma_sr,         1000 * max_br, 1000 * max_cpb,     min_cr};
}

constexpr std::array hevc_levels{
    hevc_row(10, Tier::main, 36'864, 552'960, 128, 350, 2),
    hevc_row(20, Tier::main, 122'880, 3'686'400, 1'500, 1'500, 2),
    hevc_row(21, Tier::main, 245'760, 7'372'800, 3'000, 3'000, 2),
    hevc_row(30, Tier::main, 552'960, 16'588'800, 6'000, 6'000, 2),
    hevc_row(31, Tier::main, 983'040, 33'177'600, 10'000, 10'000, 2),
    hevc_row(40, Tier::main, 2'228'224, 66'846'720, 12'000, 12'000, 4),
    hevc_row(40, Tier::high, 2'228'224, 66'846'720, 30'000, 30'000, 4),
    hevc_row(41, Tier::main, 2'228'224, 133'693'440, 20'000, 20'000, 4),
    hevc_row(41, Tier::high, 2'228'224, 133'693'440, 50'000, 50'000, 4),
    hevc_row(50, Tier::main, 8'912'896, 267'386'880, 25'000, 25'000, 6),
    hevc_row(50, Tier::high, 8'912'896, 267'386'880, 100'000, 100'000, 4),
    hevc_row(51, Tier::main, 8'912'896, 534'773'760, 40'000, 40'000, 8),
    hevc_row(51, Tier::high, 8'912'896, 534'773'760, 160'000, 160'000, 4),
    hevc_row(52, Tier::main, 8'912'896, 1'069'547'520, 60'000, 60'000, 8),
    hevc_row(52, Tier::high, 8'912'896, 1'069'547'520, 240'000, 240'000, 4),
    hevc_row(60, Tier::main, 35'651'584, 1'069'547'520, 60'000, 60'000, 8),
    hevc_row(60, Tier::high, 35'651'584, 1'069'547'520, 240'000, 240'000, 4),
    hevc_row(61, Tier::main, 35'651'584, 2'139'095'040, 120'000, 120'000, 8),
    hevc_row(61, Tier::high, 35'651'584, 2'139'095'040, 480'000, 480'000, 4),
    hevc_row(62, Tier::main, 35'651'584, 4'278'190'080, 240'000, 240'000, 6),
    hevc_row(62, Tier::high, 35'651'584, 4'278'190'080, 800'000, 800'000, 4),
};

/// H.264 codes whole macroblocks. HEVC encoders pad to 8, 16 or, in hardware, 32 samples.
int64_t coded_side(VideoStandard standard, int side) {
  const int block = standard == VideoStandard::h264 ? 16 : 32;
  return int64_t{side + block - 1} / block * block;
}

}  // namespace

std::string VideoLevel::name() const {
  return fmt::format("{} level {}.{}{}", standard == VideoStandard::h264 ? "H.264" : "HEVC",
                     number / 10, number % 10, high_tier ? " (High tier)" : "");
}

bool VideoLevel::allows(Size size, FrameRate rate) const {
  const int64_t samples = coded_luma_samples(standard, size);
  const int64_t longest = coded_side(standard, std::max(size.width, size.height));
  return samples <= max_luma_samples && longest * longest <= 8 * max_luma_samples &&
         static_cast<double>(samples) * rate.fps() <= static_cast<double>(max_luma_rate);
}

Vbv VideoLevel::vbv(Size size, FrameRate rate) const {
  const auto for_a_picture = [&](int64_t a_second, int64_t most) {
    return static_cast<int64_t>(
        std::min(static_cast<double>(a_second) / rate.fps(), static_cast<double>(most)));
  };
  // MinCR is measured against the samples that a decoder of the level gets through in the time
  // since the picture before. The first picture is granted the shortest time, 1 / fR.
  constexpr int raw_bits_a_pixel = 12;
  const int highest_fps = standard == VideoStandard::h264 && number < 60 ? 172 : 300;
  const int64_t first_samples =
      std::max(coded_luma_samples(standard, size), max_luma_rate / highest_fps);
  return {// Below one picture a second, the buffer is the tighter limit.
          .bitrate = static_cast<int64_t>(std::min(static_cast<double>(max_bitrate),
                                                   static_cast<double>(max_cpb) * rate.fps())),
          .buffer_bits = max_cpb,
          .drain_bits = for_a_picture(max_bitrate, max_cpb),
          .picture_bits = for_a_picture(raw_bits_a_pixel * max_luma_rate / min_cr, max_cpb),
          .first_picture_bits = std::min(raw_bits_a_pixel * first_samples / min_cr, max_cpb)};
}

std::span<const VideoLevel> video_levels(VideoStandard standard) {
  if (standard == VideoStandard::h264) return h264_levels;
  return hevc_levels;
}

const VideoLevel& lowest_level(VideoStandard standard, Size size, FrameRate rate, int64_t bitrate) {
  const std::span<const VideoLevel> levels = video_levels(standard);
  return *std::find_if(levels.begin(), levels.end() - 1, [&](const VideoLevel& level) {
    return level.allows(size, rate) && bitrate <= level.max_bitrate;
  });
}

int64_t coded_luma_samples(VideoStandard standard, Size size) {
  return coded_side(standard, size.width) * coded_side(standard, size.height);
}

}  // namespace fl
