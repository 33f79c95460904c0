#include <future>
#include <stdexcept>
#include <utility>

#include "errands.hpp"
#include "held.hpp"
#include "pictures.hpp"

namespace core {
namespace {

using namespace framelane;
using namespace nb::literals;

/// Develops one of the pictures straight into a frame of the encoder's, and pushes that. Returns
/// false if there was no room for it in time.
bool try_write(Held<Recorder>& recorder, Held<Developer>& developer, const Pictures& pictures,
               size_t index, const GivenStamp& stamp, StreamNumber stream, int limit) try {
  const Frame frame = recorder->acquire(Timeout(limit));
  developer->develop(pictures.frames().at(index), frame, to_stream(stream));
  restamp(frame, stamp);
  recorder->push(frame);
  return true;
} catch (const Error& error) {
  if (error.status() != FL_ERROR_TIMEOUT) throw;
  return false;
}

/// Has the recorder copy one of the pictures, which are an array on the host with its format
/// and one plane. Returns false if there was no room for it in time.
bool try_copy(Held<Recorder>& recorder, const Pictures& pictures, size_t index,
              const GivenStamp& stamp) try {
  const auto& [timestamp, numbers] = stamp;
  const Placement* const placement = pictures.placement;
  if (!placement || std::cmp_greater_equal(index, placement->count))
    throw std::out_of_range("the array has no such picture");
  const auto [offset, pitch] = placement->planes.at(0);
  const uintptr_t address = pictures.address + index * placement->step + offset;
  recorder->push(reinterpret_cast<const void*>(address), pitch, timestamp.value_or(no_timestamp),
                 numbers ? to_identity(*numbers) : Identity{});
  return true;
} catch (const Error& error) {
  if (error.status() != FL_ERROR_TIMEOUT) throw;
  return false;
}

/// A pipe or a receiver may hold it up for good, so Ctrl-C must get through. That abandons the
/// rest.
void finish(Held<Recorder>& recorder, const nb::callable& before_abandoning) {
  std::future<void> finished = std::async(std::launch::async, [&] { recorder->finish(); });
  const auto has_ended = [&] {
    const ReleasedGil released;
    return finished.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    const nb::python_error interrupt;
    before_abandoning();
    try {
      const ReleasedGil released;
      recorder->abandon();
    } catch (const Error&) {  // The interrupt matters more.
    }
    throw nb::python_error(interrupt);
  }
  finished.get();
}

/// `function` returns None, or why its output must end.
std::function<void(const Packet&)> to_packet_callback(nb::handle function) {
  if (function.is_none()) return {};
  // The last reference may go on a thread that must not take the GIL.
  const std::shared_ptr<PyObject> kept(function.inc_ref().ptr(), drop_later);
  return [kept](const Packet& packet) {
    const nb::gil_scoped_acquire gil;
    const Identity identity{packet.index, packet.frame_id, packet.camera_ns, packet.host_ns,
                            packet.utc_ns};
    const nb::object failure =
        nb::handle(kept.get())(nb::bytes(packet.data, packet.size), packet.time,
                               packet.key_frame != 0, to_numbers(identity), packet.status,
                               nb::bytes(packet.configuration, packet.configuration_size));
    if (!failure.is_none()) throw std::runtime_error(nb::cast<std::string>(failure));
  };
}

void bind_recorder_options(nb::module_& module) {
  nb::enum_<Codec>(module, "Codec")
      .value("auto", Codec::automatic)
      .value("h264", Codec::h264)
      .value("hevc", Codec::hevc)
      .value("ffv1", Codec::ffv1);
  nb::enum_<Preset>(module, "Preset")
      .value("balanced", Preset::balanced)
      .value("fast", Preset::fast);
  nb::enum_<Gaps>(module, "Gaps").value("repeat", Gaps::repeat).value("keep", Gaps::keep);

  nb::class_<EncodeOptions>(module, "EncodeOptions")
      .def(nb::init<Codec, std::string, Preset, std::optional<int>, int64_t, int, int>(), "codec"_a,
           "encoder"_a, "preset"_a, "qp"_a.none(), "bitrate"_a, "gop"_a, "depth"_a);

  nb::class_<Output>(module, "Output")
      .def(
          "__init__",
          [](Output* self, const nb::bytes& path, const std::optional<DevelopOptions>& develop,
             const std::optional<EncodeOptions>& encode, const std::string& container,
             bool drop_when_full, double segment, const std::string& publish, nb::handle on_packet,
             bool newest, bool sets) {
            new (self) Output{to_string(path), develop, encode,  container,
                              drop_when_full,  segment, publish, to_packet_callback(on_packet),
                              newest,          sets};
          },
          "path"_a, "develop"_a.none(), "encode"_a.none(), "container"_a, "drop_when_full"_a,
          "segment"_a, "publish"_a, "on_packet"_a.none(), "newest"_a, "sets"_a);

  nb::class_<RecorderOptions>(module, "RecorderOptions")
      .def(
          "__init__",
          [](RecorderOptions* self, double fps, const EncodeOptions& encode, int device,
             bool overwrite, bool live, int timeout, Gaps gaps, bool fail_on_drop,
             const NamedBytes& tags) {
            new (self) RecorderOptions{.fps = fps,
                                       .live = live,
                                       .encode = encode,
                                       .device = device,
                                       .overwrite = overwrite,
                                       .timeout = Timeout(timeout),
                                       .gaps = gaps,
                                       .fail_on_drop = fail_on_drop,
                                       .tags = to_named_texts(tags)};
          },
          "fps"_a, "encode"_a, "device"_a, "overwrite"_a, "live"_a, "timeout"_a, "gaps"_a,
          "fail_on_drop"_a, "tags"_a)
      .def("with_outputs",
           [](RecorderOptions options, const DevelopOptions& develop, std::vector<Output> outputs) {
             options.develop = develop;
             options.outputs = std::move(outputs);
             return options;
           });
}

}  // namespace

void bind_recorder(nb::module_& module) {
  bind_recorder_options(module);
  using Self = Held<Recorder>;
  nb::class_<Self>(module, "Recorder")
      .def("__init__",
           [](Self* self, const FrameSpec& frames, const RecorderOptions& options) {
             new (self) Self(std::string(), frames, options);
           })
      .def(
          "push", [](Self& self, const Frame& frame) { self->push(frame); }, WithoutGil())
      .def("try_copy", try_copy, "pictures"_a, "index"_a, "stamp"_a, WithoutGil())
      .def("try_write", try_write, "developer"_a, "pictures"_a, "index"_a, "stamp"_a,
           "stream"_a.none(), "limit"_a, WithoutGil())
      .def(
          "report_corrupt",
          [](Self& self, const IdentityNumbers& numbers) {
            self->report_corrupt(to_identity(numbers));
          },
          WithoutGil())
      .def(
          "read_newest",
          [](Self& self, int output, const Frame& target, int limit) {
            return self->read_newest(output, target, host, Timeout(limit));
          },
          WithoutGil())
      .def("request_key_frame", [](Self& self) { self->request_key_frame(); })
      .def("set_develop_options", [](Self& self, const DevelopOptions& options,
                                     int output) { self->set_develop_options(options, output); })
      .def("set_bitrate",
           [](Self& self, int64_t bitrate, int output) { self->set_bitrate(bitrate, output); })
      .def(
          "measured", [](Self& self, int output) { return self->measured(output); }, WithoutGil())
      .def("finish", finish)
      .def(
          "abandon", [](Self& self) { self->abandon(); }, WithoutGil())
      .def("stats", [](Self& self, int output) {
        const fl_recorder_stats now = self->stats(output);
        return nb::make_tuple(now.frames_in, now.frames_out, now.dropped, now.bytes_out, now.fps,
                              now.latency_p50_ms, now.latency_p99_ms, now.latency_max_ms,
                              now.device, now.encoder, decoded(now.failure), now.missed,
                              now.corrupt, now.repeated);
      });
}

}  // namespace core
