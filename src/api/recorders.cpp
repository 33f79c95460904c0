#include <cmath>

#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "api/options.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "pipeline/recorder.hpp"

using namespace fl;
using namespace fl::api;

struct fl_recorder {
  std::shared_ptr<Recorder> recorder;
  Birthplace birthplace{};
};

namespace {

/// A callback may release the recorder while a call is still in it.
std::shared_ptr<Recorder> share(const fl_recorder* handle) {
  non_null(handle, "recorder")->birthplace.refuse_if_inherited("recorder");
  return handle->recorder;
}

/// What the recorder has logged is heard before the call returns.
fl_status end(fl_recorder* recorder, Outcome outcome) {
  const fl_status status = guard([&] { share(recorder)->finish(outcome); });
  flush_log();
  return status;
}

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

RecorderOptions to_recorder_options(const fl_recorder_options* options, double source_fps) {
  const fl_recorder_options given =
      read_struct(options, default_recorder_options(), "fl_recorder_options");
  const auto forward = [call = given.on_packet, user = given.on_packet_user](const Packet& packet,
                                                                             int64_t time) {
    const fl_packet passed{sizeof passed, packet.bytes.data(), packet.bytes.size(), time,
                           packet.key};
    call(&passed, user);
  };
  const double fps = given.fps != 0 ? given.fps : source_fps;
  return {.rate = fps != 0 ? FrameRate::from_fps(fps) : FrameRate(),
          .rate_is_known = fps != 0,
          .rate_is_chosen = given.fps != 0,
          .container = given.container ? given.container : "",
          .develop = to_options(given.develop),
          .encode = to_options(given.encode),
          .device = given.device,
          .output = {given.overwrite != 0, given.live != 0, to_nanoseconds(given.segment_seconds)},
          .publish = given.publish ? given.publish : "",
          .timeout_ms = given.live ? 0 : given.timeout_ms,
          .drop_when_full = given.drop_when_full != 0 || given.live != 0,
          .on_packet = given.on_packet ? forward : decltype(RecorderOptions::on_packet)()};
}

}  // namespace

fl_status fl_recorder_options_init(fl_recorder_options* options, size_t struct_size) {
  return guard([&] {
    write_struct(default_recorder_options(), options, struct_size, "fl_recorder_options");
  });
}

fl_status fl_recorder_open(const char* path, const fl_frame_spec* frames,
                           const fl_recorder_options* options, fl_recorder** recorder) {
  return guard([&] {
    fl_recorder*& opened = output(recorder, "recorder");
    const FrameRequest input = to_request(non_null(frames, "frames"));
    opened = new fl_recorder{std::make_shared<Recorder>(path ? path : "", input.image, input.place,
                                                        to_recorder_options(options, input.fps))};
  });
}

fl_status fl_recorder_acquire(fl_recorder* recorder, int32_t timeout_ms, fl_frame** frame) {
  return guard([&] {
    fl_frame*& lent = output(frame, "frame");
    lent = new fl_frame{share(recorder)->acquire(Deadline::after_ms(timeout_ms))};
  });
}

fl_status fl_recorder_request_key_frame(fl_recorder* recorder) {
  return guard([&] { share(recorder)->request_key_frame(); });
}

fl_status fl_recorder_set_bitrate(fl_recorder* recorder, int64_t bitrate) {
  return guard([&] { share(recorder)->set_bitrate(bitrate); });
}

fl_status fl_recorder_set_develop_options(fl_recorder* recorder,
                                          const fl_develop_options* options) {
  return guard([&] { share(recorder)->set_develop_options(to_options(options)); });
}

fl_status fl_recorder_push_frame(fl_recorder* recorder, fl_frame* frame) {
  return guard([&] { share(recorder)->push(frame_of(frame)); });
}

fl_status fl_recorder_push(fl_recorder* recorder, const void* pixels, size_t pitch,
                           int64_t timestamp) {
  return guard([&] {
    share(recorder)->push(static_cast<const uint8_t*>(non_null(pixels, "pixels")), pitch,
                          timestamp);
  });
}

fl_status fl_recorder_finish(fl_recorder* recorder) {
  return end(recorder, Outcome::complete);
}

fl_status fl_recorder_abandon(fl_recorder* recorder) {
  return end(recorder, Outcome::cut_short);
}

fl_status fl_recorder_get_stats(const fl_recorder* recorder, fl_recorder_stats* stats,
                                size_t struct_size) {
  return guard([&] {
    const std::shared_ptr<Recorder> shared = share(recorder);
    const Recorder& asked = *shared;
    const RecorderStats now = asked.stats();
    write_struct(
        {0, now.frames_in, now.frames_out, now.dropped, now.bytes_out, now.fps, now.latency_p50_ms,
         now.latency_p99_ms, now.latency_max_ms, asked.device_name().c_str(), asked.encoder_name()},
        stats, struct_size, "fl_recorder_stats");
  });
}

void fl_recorder_release(fl_recorder* recorder) {
  // In a forked child it is left alone: its threads are gone, and its file is the parent's.
  if (!recorder || recorder->birthplace.inherited()) return;
  Recorder::release(recorder->recorder);
  flush_log();  // The log's callback may still use the handle.
  delete recorder;
}
