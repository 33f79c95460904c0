#include "bindings.hpp"
#include "held.hpp"

namespace core {

using namespace framelane;
using namespace nb::literals;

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
          "read", [](Self& self, int timeout_ms) { return self->read(Timeout(timeout_ms)); },
          WithoutGil())
      .def("stop", [](Self& self) { self->stop(); });
}

}  // namespace core
