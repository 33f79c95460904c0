#include "io/container.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

using enum Container::Framing;

constexpr std::array<Container, 11> containers{{
    {"mp4", muxed, std::nullopt, "nv12", "mp4"},
    {"mkv", muxed, std::nullopt, "nv12", "matroska"},
    {"h264", none, Codec::h264, "nv12"},
    {"264", none, Codec::h264, "nv12"},
    {"h265", none, Codec::hevc, "nv12"},
    {"265", none, Codec::hevc, "nv12"},
    {"hevc", none, Codec::hevc, "nv12"},
    {"y4m", y4m, Codec::raw, "i420"},
    {"png", pictures, Codec::png, "rgb"},
    {"rgb", none, Codec::raw, "rgb"},
    {"nv12", none, Codec::raw, "nv12"},
}};

}  // namespace

Codec Container::choose_codec(std::optional<Codec> wanted) const {
  if (codec && wanted && codec != wanted) {
    fail(Fault::argument, "a .{} file cannot hold {}; use .mp4, .mkv or .{}", extension,
         name_of(*wanted), wanted == Codec::hevc ? "h265" : "h264");
  }
  return codec.value_or(wanted.value_or(Codec::h264));
}

const Container& choose_container(const std::string& path, std::string_view name,
                                  const EncodeOptions& options) {
  std::string key = lower_case(name);
  if (key.empty() && path == "-") {
    key = options == EncodeOptions{} ? "y4m" : annex_b(options).extension;
  } else if (key.empty()) {
    key = lower_case(std::filesystem::path(path).extension().string());
  }
  if (key.starts_with('.')) key.erase(0, 1);

  std::vector<std::string> known;
  for (const Container& container : containers) {
    if (container.extension == key) return container;
    known.emplace_back(container.extension);
  }
  if (!name.empty()) {
    fail(Fault::argument, "unknown container '{}'; use {}", name, list_alternatives(known));
  }
  fail(Fault::argument,
       "the name '{}' does not say what to write; end it in {}, or name one with --container", path,
       list_alternatives(known));
}

const Container& annex_b(const EncodeOptions& options) {
  return *std::ranges::find(containers, options.codec.value_or(Codec::h264), &Container::codec);
}

}  // namespace fl
