#include "input/video/recognition.hpp"

#include <algorithm>
#include <vector>

namespace fl::video {
namespace {

/// These have no long signature, so libavformat is never certain of them. But it checks enough of
/// their structure to tell them from samples.
bool is_checked_stream(const AVInputFormat& format) {
  return is_named(
      format, {"h264", "hevc", "vvc", "av1", "obu", "m4v", "mpegvideo", "mpegts", "mpeg", "dv",
               "ivf", "jpeg_pipe", "jpegls_pipe", "dpx_pipe", "qoi_pipe", "pbm_pipe", "pfm_pipe"});
}

bool names_other_files(const AVInputFormat& format) {
  return is_named(format, {"concat", "dash", "hls", "imf", "sdp", "vobsub", "avisynth",
                           "vapoursynth", "webm_dash_manifest"});
}

}  // namespace

bool is_named(const AVInputFormat& format, std::initializer_list<std::string_view> names) {
  const std::string_view all = format.name;
  return std::ranges::count(names, all.substr(0, all.find(','))) > 0;
}

const AVInputFormat* recognise(InputFile& file, bool has_signature) {
  // libavformat's probe misses the usual header of this one.
  if (has_signature && file.peek(3) == "P7\n") return av_find_input_format("pam_pipe");
  constexpr int most_bytes = 1 << 20;
  constexpr int patience_ms = 1000;  // With a pipe that may well hold headerless frames.
  const Deadline deadline = has_signature ? Deadline() : Deadline::after_ms(patience_ms);
  std::vector<uint8_t> start;
  for (size_t wanted = 2048; wanted <= most_bytes; wanted *= 2) {
    const bool came = file.await(deadline, [&] { file.available(static_cast<int64_t>(wanted)); });
    start.assign(wanted + AVPROBE_PADDING_SIZE, 0);
    const size_t count = file.peek_at(0, std::span(start).first(came ? wanted : file.held()));

    // Without a name, neither an extension nor a pattern in it has a say.
    AVProbeData data{"", start.data(), static_cast<int>(count), nullptr};
    int score = 0;
    const AVInputFormat* const format = av_probe_input_format3(&data, 1, &score);
    const bool is_last = count < wanted || wanted == most_bytes;
    if (format && score > AVPROBE_SCORE_RETRY && names_other_files(*format)) {
      fail(Fault::input, "{} is a playlist ({}), and the files that it names are not opened",
           file.name(), format->name);
    }
    const bool is_likely = format && score > AVPROBE_SCORE_RETRY;
    if (is_likely && (has_signature || score == AVPROBE_SCORE_MAX || is_checked_stream(*format))) {
      return format;
    }
    // Its probe also misses a small JPEG picture that another follows.
    if (is_last && !format && has_signature && file.peek(2) == "\xff\xd8") {
      return av_find_input_format("jpeg_pipe");
    }
    if (is_last) return format && has_signature && !names_other_files(*format) ? format : nullptr;
  }
  return nullptr;
}

}  // namespace fl::video
