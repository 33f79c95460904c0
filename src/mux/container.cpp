#include "mux/container.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

using enum Container::Framing;

constexpr std::array<Container, 16> containers{{
    {"mp4", muxed, std::nullopt, "nv12", "p010"},
    {"mkv", muxed, std::nullopt, "nv12", "p010"},
    {"h264", none, Codec::h264, "nv12"},
    {"264", none, Codec::h264, "nv12"},
    {"h265", none, Codec::hevc, "nv12", "p010"},
    {"265", none, Codec::hevc, "nv12", "p010"},
    {"hevc", none, Codec::hevc, "nv12", "p010"},
    {"y4m", y4m, Codec::raw, "i420"},
    {"png", pictures, Codec::png, "rgb", "rgb16"},
    {"tif", pictures, Codec::tiff, "rgb", "rgb16"},
    {"tiff", pictures, Codec::tiff, "rgb", "rgb16"},
    {"dng", pictures, Codec::dng, ""},
    {"rgb", none, Codec::raw, "rgb", "rgb16"},
    {"nv12", none, Codec::raw, "nv12"},
    {"p010", none, Codec::raw, "p010"},
    {"raw", none, Codec::raw, ""},
}};

/// A .mkv file, if it is to hold FFV1.
constexpr Container lossless{"mkv", muxed, Codec::ffv1, ""};

Codec video_codec(const EncodeOptions& options) {
  return options.codec.value_or(options.depth > 8 ? Codec::hevc : Codec::h264);
}

}  // namespace

Codec Container::choose_codec(const EncodeOptions& wanted) const {
  if (wanted.codec == Codec::ffv1 && codec != Codec::ffv1) {
    fail(Fault::argument, "FFV1 is stored in a .mkv file, and no other file or address takes it");
  }
  if (codec && wanted.codec && codec != wanted.codec) {
    fail(Fault::argument, "a .{} file cannot hold {}; use .mp4, .mkv or .{}", extension,
         name_of(*wanted.codec), wanted.codec == Codec::hevc ? "h265" : "h264");
  }
  return codec.value_or(video_codec(wanted));
}

const PixelFormat& Container::choose_format(const EncodeOptions& wanted,
                                            const PixelFormat& source) const {
  const bool h264 = choose_codec(wanted) == Codec::h264;
  const bool grey = framing == pictures && source.family == Family::mono;
  const PixelFormat& usual = find_format(grey ? "gray8" : format);
  const PixelFormat& deep =
      deep_format.empty() || h264 ? usual : find_format(grey ? "gray16" : deep_format);
  if (wanted.depth == 0) return framing == pictures && source.samples.bits > 8 ? deep : usual;
  if (wanted.depth == usual.samples.bits) return usual;
  if (wanted.depth == deep.samples.bits) return deep;
  fail(Fault::argument,
       "{} cannot have a depth of {} bits; HEVC and .p010 can have 10, and .png, .tif and .rgb 16",
       h264 ? "H.264" : fmt::format("a .{} file", extension), wanted.depth);
}

const Container& choose_container(const std::string& path, std::string_view name,
                                  const EncodeOptions& options) {
  std::string key = lower_case(name);
  const bool wants_ffv1 = options.codec == Codec::ffv1;
  if (key.empty() && path == "-") {
    if (wants_ffv1) return lossless;
    key = options.has_no_video_options() && options.depth <= 8 ? "y4m" : annex_b(options).extension;
  } else if (key.empty()) {
    key = lower_case(text_of(path_of(path).extension()));
  }
  if (key.starts_with('.')) key.erase(0, 1);

  if (wants_ffv1 && key == lossless.extension) return lossless;
  const auto found = std::ranges::find(containers, key, &Container::extension);
  if (found != containers.end()) return *found;
  const std::vector<std::string> known = container_extensions();
  if (!name.empty()) {
    fail(Fault::argument, "unknown container '{}'; use {}", name, list_alternatives(known));
  }
  fail(Fault::argument,
       "the name '{}' does not say what to write; end it in {}, or name one with {}", path,
       list_alternatives(known), option("container"));
}

std::vector<std::string> container_extensions() {
  std::vector<std::string> extensions;
  extensions.reserve(containers.size());
  for (const Container& container : containers) extensions.emplace_back(container.extension);
  return extensions;
}

const Container& packets_alone(const EncodeOptions& options) {
  return options.codec == Codec::ffv1 ? lossless : annex_b(options);
}

const Container& annex_b(const EncodeOptions& options) {
  const Codec codec = video_codec(options);
  return *std::ranges::find(containers, is_video(codec) ? codec : Codec::h264, &Container::codec);
}

}  // namespace fl
