#include "api/recorder_options.hpp"

#include <cmath>

#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "api/options.hpp"
#include "base/log.hpp"

using namespace fl;
using namespace fl::api;

namespace {

fl_recorder_options default_recorder_options() {
  fl_recorder_options options{};
  options.device = FL_DEVICE_AUTO;
  options.timeout_ms = FL_FOREVER;
  return options;
}

int64_t to_nanoseconds(double segment_seconds) {
  constexpr double shortest = 0.01;
  constexpr double longest = 1e8;
  if (segment_seconds != 0 && !(segment_seconds >= shortest && segment_seconds <= longest)) {
    fail(Fault::argument, "a segment of {} seconds is outside {} to {}", segment_seconds, shortest,
         longest);
  }
  return std::llround(segment_seconds * nanoseconds_per_second);
}

std::string or_empty(const char* text) {
  return text ? text : "";
}

PacketHandler to_handler(fl_packet_callback callback, void* user) {
  if (!callback) return {};
  return [=](const Packet& packet) {
    const Identity& of = packet.props.identity;
    const fl_packet passed{sizeof passed,
                           packet.bytes.data(),
                           packet.bytes.size(),
                           packet.props.pts,
                           packet.key,
                           of.index,
                           of.frame_id,
                           of.camera_ns,
                           of.host_ns,
                           of.utc_ns,
                           static_cast<fl_frame_status>(packet.props.status),
                           0,
                           packet.configuration.data(),
                           packet.configuration.size()};
    callback(&passed, user);
  };
}

/// The fields that a recorder has for its own output, and a further output too.
template <class Fields>
OutputOptions destinations_of(const char* path, const Fields& given) {
  return {.path = or_empty(path),
          .container = or_empty(given.container),
          .segment_ns = to_nanoseconds(given.segment_seconds),
          .publish = or_empty(given.publish),
          .on_packet = to_handler(given.on_packet, given.on_packet_user)};
}

OutputOptions to_output(const fl_output_options* options) {
  const auto given = read_struct(non_null(options, "outputs[i]"), {}, "fl_output_options");
  OutputOptions output = destinations_of(given.path, given);
  if (given.develop) output.develop = to_options(given.develop);
  if (given.encode) output.encode = to_options(given.encode);
  output.drop_when_full = given.drop_when_full != 0;
  output.newest = given.newest != 0;
  output.sets = given.sets != 0;
  return output;
}

std::vector<OutputOptions> to_outputs(const char* path, const fl_recorder_options& given) {
  constexpr size_t most = 64;
  if (given.output_count > most) {
    fail(Fault::argument, "a recorder takes {} further outputs at most, not {}", most,
         given.output_count);
  }
  std::vector<OutputOptions> outputs;
  const OutputOptions own = destinations_of(path, given);
  if (!own.path.empty() || !own.publish.empty() || own.on_packet || given.output_count == 0) {
    outputs.push_back(own);
  } else if (own.segment_ns > 0 || !own.container.empty()) {
    warn("a recorder's container and segments are for its own path; give them to each output");
  }
  for (size_t i = 0; i < given.output_count; ++i) {
    outputs.push_back(to_output(non_null(given.outputs, "outputs")[i]));
  }
  return outputs;
}

}  // namespace

RecorderOptions api::to_recorder_options(const char* path, const fl_recorder_options* options,
                                         double source_fps) {
  const fl_recorder_options given =
      read_struct(options, default_recorder_options(), "fl_recorder_options");
  const double fps = given.fps != 0 ? given.fps : source_fps;
  return {.rate = fps != 0 ? FrameRate::from_fps(fps) : FrameRate(),
          .source_fps = source_fps,
          .rate_is_known = fps != 0,
          .rate_is_chosen = given.fps != 0,
          .develop = to_options(given.develop),
          .encode = to_options(given.encode),
          .device = given.device,
          .overwrite = given.overwrite != 0,
          .live = given.live != 0,
          .timeout_ms = given.timeout_ms,
          .drop_when_full = given.drop_when_full != 0,
          .outputs = to_outputs(path, given),
          .gaps = to_enum(given.gaps, Gaps::keep, "fl_gaps"),
          .fail_on_drop = given.fail_on_drop != 0,
          .tags = to_named_texts(given.tags, given.tag_count, "tags")};
}

fl_status fl_output_options_init(fl_output_options* options, size_t struct_size) {
  return guard([&] { write_struct({}, options, struct_size, "fl_output_options"); });
}

fl_status fl_recorder_options_init(fl_recorder_options* options, size_t struct_size) {
  return guard([&] {
    write_struct(default_recorder_options(), options, struct_size, "fl_recorder_options");
  });
}
