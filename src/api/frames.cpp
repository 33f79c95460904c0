#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "frame/pool.hpp"

using namespace fl;
using namespace fl::api;

struct fl_access {
  Access access;
};

struct fl_pool {
  Pool pool;
};

namespace {

static_assert(FL_NO_TIMESTAMP == no_timestamp && FL_MAX_PLANES == max_planes);

fl_frame_spec default_spec() {
  fl_frame_spec spec{};
  spec.row_alignment = default_row_alignment;
  return spec;
}

Mode to_mode(fl_access_mode mode) {
  switch (mode) {
    case FL_READ: return Mode::read;
    case FL_WRITE: return Mode::write;
    case FL_READ_WRITE: return Mode::read_write;
    default: fail(Fault::argument, "{} is not FL_READ, FL_WRITE or FL_READ_WRITE", mode);
  }
}

}  // namespace

FrameRequest api::to_request(const fl_frame_spec* spec) {
  const fl_frame_spec given = read_struct(non_null(spec, "spec"), default_spec(), "fl_frame_spec");
  const ImageSpec image{&find_format(non_null(given.format, "format")),
                        {given.width, given.height},
                        {to_enum(given.matrix, Matrix::bt601, "fl_matrix"),
                         to_enum(given.range, Range::full, "fl_range"),
                         to_enum(given.siting, Siting::top_left, "fl_siting")}};
  validate(image);
  const Memory memory = to_enum(given.memory, Memory::device, "fl_memory");
  Gpu* const gpu = memory == Memory::host ? nullptr : &open_gpu(given.device);
  return {image, {memory, gpu}, given.row_alignment};
}

void api::write_spec(const ImageSpec& image, Place place, fl_frame_spec* spec, size_t size) {
  fl_frame_spec result = default_spec();
  result.format = image.format->name.c_str();
  result.width = image.size.width;
  result.height = image.size.height;
  result.memory = static_cast<fl_memory>(place.memory);
  result.device = place.gpu ? place.gpu->ordinal() : 0;
  result.matrix = static_cast<fl_matrix>(image.colour.matrix);
  result.range = static_cast<fl_range>(image.colour.range);
  result.siting = static_cast<fl_siting>(image.colour.siting);
  write_struct(result, spec, size, "fl_frame_spec");
}

const Frame& api::frame_of(const fl_frame* handle, const char* name) {
  return non_null(handle, name)->frame;
}

fl_status fl_frame_spec_init(fl_frame_spec* spec, size_t struct_size) {
  return guard([&] { write_struct(default_spec(), spec, struct_size, "fl_frame_spec"); });
}

fl_status fl_frame_create(const fl_frame_spec* spec, fl_frame** frame) {
  return guard([&] {
    fl_frame*& created = output(frame, "frame");
    const FrameRequest request = to_request(spec);
    created = new fl_frame{Frame::allocate(request.image, request.place, request.layout())};
  });
}

void fl_frame_release(fl_frame* frame) {
  delete frame;
}

fl_status fl_frame_get_spec(const fl_frame* frame, fl_frame_spec* spec, size_t struct_size) {
  return guard([&] {
    const Frame& described = frame_of(frame);
    write_spec(described.spec(), described.place(), spec, struct_size);
  });
}

fl_status fl_frame_get_stamp(const fl_frame* frame, int64_t* timestamp, int64_t* sequence) {
  return guard([&] {
    const Stamp stamp = frame_of(frame).stamp();
    if (timestamp) *timestamp = stamp.timestamp;
    if (sequence) *sequence = stamp.sequence;
  });
}

fl_status fl_frame_set_stamp(fl_frame* frame, int64_t timestamp, int64_t sequence) {
  return guard([&] { frame_of(frame).set_stamp({timestamp, sequence}); });
}

fl_status fl_access_begin(fl_frame* frame, fl_access_mode mode, fl_stream stream,
                          fl_plane planes[FL_MAX_PLANES], fl_access** access) {
  return guard([&] {
    fl_access*& opened = output(access, "access");
    non_null(planes, "planes");
    opened = new fl_access{Access(frame_of(frame), to_mode(mode), to_choice(stream))};
    std::ranges::transform(opened->access.image().planes, planes, [](Plane plane) {
      return fl_plane{plane.data, plane.pitch};
    });
  });
}

fl_status fl_access_end(fl_access* access) {
  const std::unique_ptr<fl_access> owned(access);
  return guard([&] { non_null(access, "access")->access.close(); });
}

fl_status fl_copy(fl_frame* source, fl_frame* target, fl_stream stream) {
  return guard(
      [&] { copy(frame_of(source, "source"), frame_of(target, "target"), to_choice(stream)); });
}

fl_status fl_pool_create(const fl_frame_spec* spec, int32_t count, fl_pool** pool) {
  return guard([&] {
    fl_pool*& created = output(pool, "pool");
    const FrameRequest request = to_request(spec);
    created = new fl_pool{Pool(request.image, request.place, request.layout(), count)};
  });
}

fl_status fl_pool_acquire(fl_pool* pool, int32_t timeout_ms, fl_frame** frame) {
  return guard([&] {
    fl_frame*& acquired = output(frame, "frame");
    acquired = new fl_frame{non_null(pool, "pool")->pool.acquire(Deadline::after_ms(timeout_ms))};
  });
}

void fl_pool_release(fl_pool* pool) {
  delete pool;
}
