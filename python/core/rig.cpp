#include <framelane/rig.hpp>
#include <framelane/rig_file.hpp>

#include "bindings.hpp"
#include "held.hpp"

namespace core {
namespace {

using namespace framelane;
using namespace nb::literals;

using HeldRig = Held<Rig>;

/// The index and the statuses, or None after the last set.
nb::object read_set(HeldRig& rig, const std::vector<Frame>& targets, int limit) {
  const auto set = without_gil([&] { return rig->read(targets, host, Timeout(limit)); });
  if (!set) return nb::none();
  nb::list statuses;
  for (const FrameStatus status : set->statuses) statuses.append(static_cast<int>(status));
  return nb::make_tuple(set->index, statuses);
}

nb::object latest_trial(HeldRig& rig) {
  const TrialInfo trial = without_gil([&] { return rig->trial(); });
  if (trial.state == FL_TRIAL_NONE) return nb::none();
  return nb::make_tuple(decoded(trial.name), trial.first_index, trial.pre_roll_frames, trial.frames,
                        trial.dropped, trial.state == FL_TRIAL_RUNNING);
}

nb::tuple camera_stats(HeldRig& rig, int camera) {
  const RigCameraStats now = without_gil([&] { return rig->stats(camera); });
  return nb::make_tuple(now.indices, now.lag_mean_ms, now.lag_max_ms, now.triggered != 0,
                        decoded(now.failure));
}

nb::list rig_file_entries(const nb::bytes& path) {
  nb::list entries;
  const std::string name = to_string(path);
  for (const RigFileEntry& entry : without_gil([&] { return read_rig_file(name); })) {
    entries.append(
        nb::make_tuple(entry.key, decoded(entry.value.c_str()), entry.camera, entry.output));
  }
  return entries;
}

}  // namespace

void bind_rig(nb::module_& module) {
  module.def("read_rig_file", rig_file_entries);

  nb::class_<RigCamera>(module, "RigCamera")
      .def(
          "__init__",
          [](RigCamera* self, Held<Source>* source, const FrameSpec& frames,
             const RecorderOptions& options, const nb::bytes& name, const nb::bytes& serial,
             double duration, bool triggered) {
            new (self) RigCamera{.source = source ? source->get() : nullptr,
                                 .frames = frames,
                                 .options = options,
                                 .name = to_string(name),
                                 .serial = to_string(serial),
                                 .duration = duration,
                                 .triggered = triggered};
          },
          "source"_a.none(), "frames"_a, "options"_a, "name"_a, "serial"_a, "duration"_a,
          "triggered"_a, nb::keep_alive<1, 2>());

  using Self = HeldRig;
  nb::class_<Self>(module, "Rig")
      .def("__init__",
           [](Self* self, const std::vector<RigCamera>& cameras, bool trials, double pre_roll) {
             new (self) Self(cameras, RigOptions{trials, pre_roll});
           })
      .def("recorder",
           [](Self& self, int camera) { return new Held<Recorder>(self->recorder(camera)); })
      .def(
          "start", [](Self& self) { self->start(); }, WithoutGil())
      .def("read", read_set)
      .def("start_trial",
           [](Self& self, const nb::bytes& name) {
             without_gil([&, text = to_string(name)] { self->start_trial(text); });
           })
      .def(
          "stop_trial", [](Self& self) { self->stop_trial(); }, WithoutGil())
      .def("trial", latest_trial)
      .def("stats", camera_stats)
      .def("stop", [](Self& self) { self->stop(); })
      .def(
          "wait", [](Self& self, int limit) { return self->wait(Timeout(limit)); }, WithoutGil())
      .def(
          "finish", [](Self& self) { self->finish(); }, WithoutGil());
}

}  // namespace core
