#include "bindings.hpp"
#include "held.hpp"

namespace core {

using namespace framelane;
using namespace nb::literals;

namespace {

nb::list features_of(Held<Source>& source) {
  const std::vector<Feature> features = without_gil([&] { return source->features(); });
  constexpr std::array types{"integer", "float", "boolean", "enumeration", "string", "command"};
  const auto text = [](const std::string& own) { return decoded(own.c_str()); };
  nb::list fields;
  for (const Feature& feature : features) {
    nb::list choices;
    for (const std::string& choice : feature.choices) choices.append(text(choice));
    fields.append(nb::make_tuple(
        text(feature.name), types.at(static_cast<size_t>(feature.type)), text(feature.value),
        feature.writable, feature.minimum, feature.maximum, feature.step, nb::tuple(choices),
        text(feature.unit), text(feature.description), text(feature.category)));
  }
  return fields;
}

}  // namespace

void bind_source(nb::module_& module) {
  using Self = Held<Source>;
  const auto open = [](Self* self, const nb::bytes& name, std::array<int, 2> size,
                       const std::string& format, double fps, int64_t stride, int64_t offset,
                       int shift, int64_t frames, std::optional<Matrix> matrix,
                       std::optional<Range> range, int device, bool live,
                       std::optional<double> exposure_us, std::optional<double> gain,
                       const std::string& trigger, const NamedBytes& features, bool device_frames) {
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
                                                   gain,
                                                   trigger,
                                                   to_named_texts(features),
                                                   device_frames});
  };
  nb::class_<Self>(module, "Source")
      .def("__init__", open, "name"_a, "size"_a, "format"_a, "fps"_a, "stride"_a, "offset"_a,
           "shift"_a, "frames"_a, "matrix"_a.none(), "range"_a.none(), "device"_a, "live"_a,
           "exposure_us"_a.none(), "gain"_a.none(), "trigger"_a, "features"_a, "device_frames"_a)
      .def_prop_ro("spec", [](Self& self) { return self->spec(); })
      .def_prop_ro("fps", [](Self& self) { return self->info().fps; })
      .def_prop_ro("frames", [](Self& self) { return self->info().frames; })
      .def_prop_ro("serial", [](Self& self) { return decoded(self->info().serial); })
      .def("features", features_of)
      .def_prop_ro("develop_options", [](Self& self) { return self->develop_options(); })
      .def_prop_ro("stats",
                   [](Self& self) {
                     const fl_source_stats now = self->stats();
                     const std::array states{"running", "stalled", "lost"};
                     return nb::make_tuple(now.frames, now.missed, now.corrupt, now.reconnections,
                                           states.at(now.state));
                   })
      .def(
          "read", [](Self& self, int timeout_ms) { return self->read(Timeout(timeout_ms)); },
          WithoutGil())
      .def(
          "length", [](Self& self) { return self->length(); }, WithoutGil())
      .def(
          "read_at",
          [](Self& self, int64_t position, int timeout_ms) {
            return self->read_at(position, Timeout(timeout_ms));
          },
          WithoutGil())
      .def(
          "seek", [](Self& self, int64_t position) { self->seek(position); }, WithoutGil())
      .def("stop", [](Self& self) { self->stop(); });

  module.def("frame_at", [](const FrameSpec& spec, uintptr_t address) {
    return Frame::wrap(spec, {{reinterpret_cast<void*>(address), 0}});
  });
}

}  // namespace core
