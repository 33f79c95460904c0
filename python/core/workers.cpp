#include <future>

#include "held.hpp"
#include "pictures.hpp"

namespace core {
namespace {

using namespace framelane;
using namespace nb::literals;

std::string to_string(const nb::bytes& path) {
  return {path.c_str(), path.size()};
}

void bind_look(nb::module_& module) {
  nb::enum_<Demosaic>(module, "Demosaic")
      .value("bilinear", Demosaic::bilinear)
      .value("malvar", Demosaic::malvar)
      .value("best", Demosaic::best);
  nb::enum_<Gamma>(module, "Gamma")
      .value("none", Gamma::none)
      .value("srgb", Gamma::srgb)
      .value("bt709", Gamma::bt709);
  nb::enum_<Flip>(module, "Flip")
      .value("none", Flip::none)
      .value("h", Flip::horizontal)
      .value("v", Flip::vertical)
      .value("hv", Flip::both);
  module.attr("AUTO_BLACK") = int{FL_AUTO_BLACK};
  module.attr("AUTO_WHITE") = int{FL_AUTO_WHITE};
  module.attr("AUTO_WB") = int{FL_AUTO_WB};
  module.attr("FIXED_BLACK") = int{FL_FIXED_BLACK};
  module.attr("FIXED_WHITE") = int{FL_FIXED_WHITE};
  module.attr("FIXED_WB") = int{FL_FIXED_WB};
  module.attr("FIXED_CCM") = int{FL_FIXED_CCM};

  using Options = DevelopOptions;
  nb::class_<Options>(module, "DevelopOptions")
      .def(nb::init<>())
      .def_rw("black", &Options::black)
      .def_rw("white", &Options::white)
      .def_rw("wb", &Options::wb)
      .def_rw("automatic", &Options::automatic)
      .def_rw("fixed", &Options::fixed)
      .def_rw("demosaic", &Options::demosaic)
      .def_rw("ccm", &Options::ccm)
      .def_rw("gamma", &Options::gamma)
      .def_prop_rw(
          "crop",
          [](const Options& options) {
            const auto [x, y, width, height] = options.crop;
            return std::array{x, y, width, height};
          },
          [](Options& options, std::array<int, 4> crop) {
            options.crop = {crop[0], crop[1], crop[2], crop[3]};
          })
      .def_rw("flip", &Options::flip)
      .def_rw("mean", &Options::mean)
      .def_rw("scale", &Options::scale)
      .def_rw("threads", &Options::threads);
}

/// Unless a stream is named, it works on the target's if that is on a GPU, or else on the source's.
void develop_all(Held<Developer>& developer, const Pictures& source, const Pictures& target,
                 const DevelopOptions& options, bool separately, StreamNumber stream) {
  const int device = target.device == cpu ? source.device : target.device;
  for (const Pictures* side : {&target, &source}) {
    if (!stream && side->device == device) stream = side->stream;
  }
  developer->set_options(options);
  source.lend(device, stream);
  target.lend(device, stream);
  for (size_t i = 0; i < source.frames.size(); ++i) {
    if (separately) {  // Other flags make the measurements and the checks start afresh.
      developer->set_options({.automatic = options.automatic ^ FL_AUTO_WB});
      developer->set_options(options);
    }
    developer->develop(source.frames[i], target.frames.at(i), to_stream(stream));
  }
  source.give_back(device, stream);
  target.give_back(device, stream);
}

void bind_developer(nb::module_& module) {
  nb::class_<Held<Developer>>(module, "Developer")
      .def(nb::init<const DevelopOptions&>())
      .def("develop_all", develop_all, "source"_a, "target"_a, "options"_a, "separately"_a,
           "stream"_a.none(), WithoutGil())
      .def(
          "develop",
          [](Held<Developer>& developer, const Frame& source, const Frame& target,
             StreamNumber on) { developer->develop(source, target, to_stream(on)); },
          "source"_a, "target"_a, "stream"_a.none(), WithoutGil());
}

void bind_source(nb::module_& module) {
  using Self = Held<Source>;
  const auto open = [](Self* self, const nb::bytes& name, std::array<int, 2> size,
                       const std::string& format, double fps, int64_t stride, int64_t offset,
                       int shift, int64_t frames, std::optional<Matrix> matrix,
                       std::optional<Range> range, int device, bool live,
                       std::optional<double> exposure_us, std::optional<double> gain) {
    new (self) Self(to_string(name), SourceOptions{{size[0], size[1]},
                                                   format,
                                                   fps,
                                                   stride,
                                                   offset,
                                                   shift,
                                                   frames,
                                                   matrix,
                                                   range,
                                                   device,
                                                   0,
                                                   live,
                                                   exposure_us,
                                                   gain});
  };
  nb::class_<Self>(module, "Source")
      .def("__init__", open, "name"_a, "size"_a, "format"_a, "fps"_a, "stride"_a, "offset"_a,
           "shift"_a, "frames"_a, "matrix"_a.none(), "range"_a.none(), "device"_a, "live"_a,
           "exposure_us"_a.none(), "gain"_a.none())
      .def_prop_ro("spec", [](Self& self) { return self->spec(); })
      .def_prop_ro("fps", [](Self& self) { return self->info().fps; })
      .def_prop_ro("frames", [](Self& self) { return self->info().frames; })
      .def_prop_ro("develop_options", [](Self& self) { return self->develop_options(); })
      .def_prop_ro("stats",
                   [](Self& self) {
                     const fl_source_stats now = self->stats();
                     const std::array states{"running", "stalled", "lost"};
                     return nb::make_tuple(now.frames, now.missed, now.corrupt, now.reconnections,
                                           states.at(now.state));
                   })
      .def(
          "read", [](Self& self, int limit) { return self->read(Timeout(limit)); }, WithoutGil())
      .def("stop", [](Self& self) { self->stop(); });
}

/// Develops one of the pictures straight into a frame of the encoder's, and pushes that. Returns
/// false if there was no room for it in time.
bool try_write(Held<Recorder>& recorder, Held<Developer>& developer, const Pictures& pictures,
               size_t index, std::optional<int64_t> time, StreamNumber stream, int limit) try {
  const Frame frame = recorder->acquire(Timeout(limit));
  developer->develop(pictures.frames.at(index), frame, to_stream(stream));
  if (time) frame.set_stamp({*time});
  recorder->push(frame);
  return true;
} catch (const Error& error) {
  if (error.status() != FL_ERROR_TIMEOUT) throw;
  return false;
}

/// A pipe or a receiver may hold it up for good, so Ctrl-C must get through. That abandons the
/// rest.
void finish(Held<Recorder>& recorder) {
  std::future<void> finished = std::async(std::launch::async, [&] { recorder->finish(); });
  const auto has_ended = [&] {
    const ReleasedGil released;
    return finished.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    const nb::python_error interrupt;
    try {
      const ReleasedGil released;
      recorder->abandon();
    } catch (const Error&) {  // The interrupt matters more.
    }
    throw nb::python_error(interrupt);
  }
  finished.get();
}

void bind_recorder(nb::module_& module) {
  nb::enum_<Codec>(module, "Codec")
      .value("auto", Codec::automatic)
      .value("h264", Codec::h264)
      .value("hevc", Codec::hevc);
  nb::enum_<Preset>(module, "Preset")
      .value("balanced", Preset::balanced)
      .value("fast", Preset::fast);

  nb::class_<RecorderOptions>(module, "RecorderOptions")
      .def(
          "__init__",
          [](RecorderOptions* self, double fps, Codec codec, const std::string& encoder,
             Preset preset, std::optional<int> qp, int64_t bitrate, int gop, int depth,
             const std::string& container, int device, bool overwrite, bool live, int timeout,
             double segment, const std::string& publish) {
            new (self) RecorderOptions{.fps = fps,
                                       .live = live,
                                       .encode = {codec, encoder, preset, qp, bitrate, gop, depth},
                                       .container = container,
                                       .device = device,
                                       .overwrite = overwrite,
                                       .timeout = Timeout(timeout),
                                       .segment_seconds = segment,
                                       .publish = publish};
          },
          "fps"_a, "codec"_a, "encoder"_a, "preset"_a, "qp"_a.none(), "bitrate"_a, "gop"_a,
          "depth"_a, "container"_a, "device"_a, "overwrite"_a, "live"_a, "timeout"_a, "segment"_a,
          "publish"_a)
      .def_rw("develop", &RecorderOptions::develop);

  using Self = Held<Recorder>;
  nb::class_<Self>(module, "Recorder")
      .def(
          "__init__",
          [](Self* self, const nb::bytes& path, const FrameSpec& frames,
             const RecorderOptions& options) { new (self) Self(to_string(path), frames, options); })
      .def(
          "push", [](Self& self, const Frame& frame) { self->push(frame); }, WithoutGil())
      .def("try_write", try_write, "developer"_a, "pictures"_a, "index"_a, "time"_a.none(),
           "stream"_a.none(), "limit"_a, WithoutGil())
      .def("request_key_frame", [](Self& self) { self->request_key_frame(); })
      .def("set_develop_options",
           [](Self& self, const DevelopOptions& options) { self->set_develop_options(options); })
      .def("set_bitrate", [](Self& self, int64_t bitrate) { self->set_bitrate(bitrate); })
      .def("finish", finish)
      .def(
          "abandon", [](Self& self) { self->abandon(); }, WithoutGil())
      .def_prop_ro("stats", [](Self& self) {
        const fl_recorder_stats now = self->stats();
        return nb::make_tuple(now.frames_in, now.frames_out, now.dropped, now.bytes_out, now.fps,
                              now.latency_p50_ms, now.latency_p99_ms, now.latency_max_ms,
                              now.device, now.encoder);
      });
}

}  // namespace

void bind_workers(nb::module_& module) {
  bind_look(module);
  bind_developer(module);
  bind_source(module);
  bind_recorder(module);
}

}  // namespace core
