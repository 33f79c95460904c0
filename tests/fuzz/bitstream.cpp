// What reads the Annex B streams of encoders that are not ours: the scanner, and all that looks
// into parameter sets.

#include <algorithm>

#include "codec/annex_b.hpp"
#include "fuzz/target.hpp"
#include "mux/codec_record.hpp"
#include "mux/vui_timing.hpp"

namespace fl::fuzz {
namespace {

using namespace std::string_literals;
using Bytes = std::vector<uint8_t>;

size_t count_units(std::span<const uint8_t> stream) {
  size_t count = 0;
  while (!take_nal_unit(stream).empty()) ++count;
  return count;
}

void scan(std::span<const uint8_t> stream) {
  const Bytes escaped = with_emulation_prevention(stream);
  require(std::ranges::equal(without_emulation_prevention(escaped), stream),
          "emulation prevention can be undone");
  require(count_units(escaped) <= 1, "escaped bytes hold no start code");

  Bytes copy;
  std::span rest = stream;
  for (NalUnit unit; !(unit = take_nal_unit(rest)).empty();) append_unit(copy, unit);
  require(count_units(copy) == count_units(stream), "units stay whole when they are copied");
}

void read_parameter_sets(std::span<const uint8_t> stream, Codec codec) {
  const std::span sets = inspect(stream, codec).parameter_sets;
  require(
      sets.data() >= stream.data() && sets.data() + sets.size() <= stream.data() + stream.size(),
      "the parameter sets lie within the stream");

  const Track track{codec, {&find_format("nv12"), {1920, 1080}}, {25, 1}, {}};
  const Bytes faster = with_rate(stream, track, {120, 1}, {1, 200'000});
  require(count_units(faster) == count_units(stream), "a new rate and level split no unit");

  try {
    codec_record(codec, 8, stream, false);
  } catch (const Error& error) {
    require(holds(error.what(), "no whole"), "only a missing SPS is refused");
  }
}

void read_stream(const std::string& input) {
  const Bytes stream(input.begin(), input.end());
  scan(stream);
  for (const Codec codec : {Codec::h264, Codec::hevc}) read_parameter_sets(stream, codec);
}

}  // namespace

std::vector<Target> bitstream_targets() {
  // The parameter sets of 64x64 pixels at 25 frames a second, and the start of a key frame.
  const std::string h264 =
      "\0\0\0\1\x67\x64\0\x0a\xac\xd9\x44\x26\xc0\x44\0\0\3\0\4\0\0\3\0\xc8\x3c\x48\x96\x58"
      "\0\0\0\1\x68\xeb\xe3\xcb\x22\xc0\0\0\1\x65\x88\x84"s;
  const std::string hevc =
      "\0\0\0\1\x40\1\x0c\1\xff\xff\1\x60\0\0\3\0\x90\0\0\3\0\0\3\0\x1e\x95\x98\x09"
      "\0\0\0\1\x42\1\1\1\x60\0\0\3\0\x90\0\0\3\0\0\3\0\x1e\xa0\x20\x81\x05\x96\x56\x69\x24\xca\xf0"
      "\x16\x80\x80\0\0\3\0\x80\0\0\x0c\x84\0\0\0\1\x44\1\xc1\x72\xb4\x22\x40\0\0\1\x28\1\xaf"s;
  return {{"annex_b", read_stream, {h264, hevc}, {}}};
}

}  // namespace fl::fuzz
