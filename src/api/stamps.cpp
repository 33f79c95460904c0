#include "api/boundary.hpp"
#include "api/handles.hpp"

using namespace fl;
using namespace fl::api;

namespace {

fl_identity to_c_identity(const Identity& of) {
  return {0, of.index, of.frame_id, of.camera_ns, of.host_ns, of.utc_ns};
}

}  // namespace

Identity api::to_identity(const fl_identity* identity) {
  const fl_identity given = read_struct(identity, to_c_identity({}), "fl_identity");
  return {given.index, given.frame_id, given.camera_ns, given.host_ns, given.utc_ns};
}

fl_status fl_frame_get_stamp(const fl_frame* frame, int64_t* timestamp, int64_t* sequence) {
  return guard([&] {
    const Stamp stamp = frame_of(frame).stamp();
    if (timestamp) *timestamp = stamp.timestamp;
    if (sequence) *sequence = stamp.identity.index == unknown ? 0 : stamp.identity.index;
  });
}

fl_status fl_frame_set_stamp(fl_frame* frame, int64_t timestamp, int64_t sequence) {
  return guard([&] {
    frame_of(frame).change_stamp([&](Stamp& stamp) {
      stamp.timestamp = timestamp;
      stamp.identity.index = sequence;
      stamp.rate = {};
    });
  });
}

fl_status fl_identity_init(fl_identity* identity, size_t struct_size) {
  return guard([&] { write_struct(to_c_identity({}), identity, struct_size, "fl_identity"); });
}

fl_status fl_frame_get_identity(const fl_frame* frame, fl_identity* identity, size_t struct_size) {
  return guard([&] {
    write_struct(to_c_identity(frame_of(frame).stamp().identity), identity, struct_size,
                 "fl_identity");
  });
}

fl_status fl_frame_set_identity(fl_frame* frame, const fl_identity* identity) {
  return guard([&] {
    const Frame& changed = frame_of(frame);
    const Identity given = to_identity(non_null(identity, "identity"));
    changed.change_stamp([&](Stamp& stamp) { stamp.identity = given; });
  });
}
