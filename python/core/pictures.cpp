#include "pictures.hpp"

#include "array_view.hpp"
#include "errands.hpp"

namespace core {
namespace {

using namespace framelane;
using namespace nb::literals;

/// Keeps `owner`, unless it is null, alive until the GPU has finished with its memory.
Frame wrap(const FrameSpec& spec, const Placement& placement, uintptr_t address, nb::handle owner) {
  const auto plane = [&](size_t i) {
    const auto [offset, pitch] = placement.planes.at(i);
    return Plane{reinterpret_cast<void*>(address + offset), pitch};
  };
  const auto release = [owner] {
    if (owner) drop_later(owner);
  };
  Frame frame = placement.planes.size() == 1
                    ? Frame::wrap(spec, {plane(0)}, release)
                    : Frame::wrap(spec, {plane(0), plane(1), plane(2)}, release);
  if (owner) owner.inc_ref();
  return frame;
}

void wrap_all(const Pictures& pictures, const Placement& placement, bool hold) {
  FrameSpec spec = placement.spec;
  spec.memory = pictures.device == cpu ? Memory::host : Memory::automatic;
  const nb::handle owner = hold ? pictures.array.ptr() : nullptr;
  std::vector<Frame> frames;
  frames.reserve(placement.count);
  for (int64_t i = 0; i < placement.count; ++i)
    frames.push_back(wrap(spec, placement, pictures.address + i * placement.step, owner));
  pictures.wrapped = std::move(frames);
}

Pictures of_array(nb::object layout, const Placement* placement, nb::object array,
                  uintptr_t address, bool writable, int device, StreamNumber stream,
                  bool unknown_stream) {
  run_errands();
  Pictures pictures{std::move(layout), std::move(array), address, writable, device, stream,
                    unknown_stream};
  if (device == cpu) {
    pictures.placement = placement;
  } else if (placement) {
    wrap_all(pictures, *placement, true);
  }
  return pictures;
}

Pictures of_numpy(nb::object layout, const Placement* placement, const nb::object& array) {
  const ArrayView view(array, PyBUF_STRIDES);
  return of_array(std::move(layout), placement, array, reinterpret_cast<uintptr_t>(view.data()),
                  view.writable(), cpu, {}, false);
}

/// The array was allocated in stream order on the source's stream, and will be freed in that order
/// too, so its frames need not keep it alive.
Pictures of_result(const Pictures& source, const Placement& placement, nb::object array,
                   uintptr_t address) {
  Pictures pictures{nb::none(), std::move(array), address, true, source.device, source.stream};
  wrap_all(pictures, placement, false);
  return pictures;
}

Pictures of_frame(nb::object layout, nb::object array, const Frame& frame, int device) {
  return {
      .layout = std::move(layout), .array = std::move(array), .device = device, .wrapped{frame}};
}

Frame byte_at(uintptr_t address) {
  return Frame::wrap({{1, 1}, "u8", Memory::automatic}, {{reinterpret_cast<void*>(address), 0}});
}

/// Pinned memory counts as the first GPU's.
int gpu_holding(uintptr_t address) {
  return byte_at(address).spec().device;
}

/// `stream` belongs to the GPU that holds `address`.
void wait_for_stream(uintptr_t address, StreamNumber stream) {
  const Frame marker = byte_at(address);
  marker.modify(to_stream(stream)).end();
  marker.wait();
}

bool is_in_order(const Pictures& pictures, int work_device, StreamNumber work) {
  return !pictures.stream || (pictures.stream == work && pictures.device == work_device);
}

/// It keeps the GIL if there is nothing to do. Among many threads, each release is a wait.
template <auto Step>
void order_without_gil(const Pictures& pictures, int work_device, StreamNumber work) {
  if (!pictures.unknown_stream && is_in_order(pictures, work_device, work)) return;
  const ReleasedGil released;
  (pictures.*Step)(work_device, work);
}

}  // namespace

const std::vector<Frame>& Pictures::frames() const {
  // Work on host memory has ended when a call returns, so these need not keep the array alive.
  if (placement && wrapped.empty()) wrap_all(*this, *placement, false);
  return wrapped;
}

void Pictures::begin_use(int work_device, StreamNumber work) const {
  if (is_in_order(*this, work_device, work)) return;
  for (const Frame& frame : frames()) frame.modify(to_stream(stream)).end();
}

void Pictures::end_use(int work_device, StreamNumber work) const {
  if (!unknown_stream) return begin_use(work_device, work);
  for (const Frame& frame : frames()) frame.wait();
}

void bind_pictures(nb::module_& module) {
  nb::class_<Placement>(module, "Placement")
      .def(nb::init<FrameSpec, decltype(Placement::planes), int64_t, intptr_t>());

  nb::class_<Pictures>(module, "Pictures")
      .def_ro("layout", &Pictures::layout)
      .def_ro("array", &Pictures::array)
      .def_ro("address", &Pictures::address)
      .def_ro("writable", &Pictures::writable)
      .def_ro("device", &Pictures::device)
      .def_ro("stream", &Pictures::stream)
      .def_prop_ro("frames", [](const Pictures& pictures) { return pictures.frames(); })
      .def("begin_use", order_without_gil<&Pictures::begin_use>, "device"_a, "stream"_a.none())
      .def("end_use", order_without_gil<&Pictures::end_use>, "device"_a, "stream"_a.none());
  module.def("of_array", of_array, "layout"_a, "placement"_a.none(), "array"_a, "address"_a,
             "writable"_a, "device"_a = cpu, "stream"_a.none() = nb::none(),
             "unknown_stream"_a = false);
  module.def("of_numpy", of_numpy, "layout"_a, "placement"_a.none(), "array"_a);
  module.def("of_result", of_result);
  module.def("of_frame", of_frame);
  module.def("gpu_holding", gpu_holding);
  module.def("wait_for_stream", wait_for_stream, "address"_a, "stream"_a.none(), WithoutGil());
}

}  // namespace core
