#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "base/text.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "frame/wrapped_storage.hpp"

using namespace fl;
using namespace fl::api;

struct fl_access {
  Access access;
};

namespace {

static_assert(FL_NO_TIMESTAMP == no_timestamp && FL_UNKNOWN == unknown &&
              FL_MAX_PLANES == max_planes);

fl_frame_spec default_spec() {
  fl_frame_spec spec{};
  spec.row_alignment = default_row_alignment;
  spec.matrix = FL_MATRIX_AUTO;
  return spec;
}

fl_matrix matrix_of(const ImageSpec& image) {
  const MatrixOrigin origin = image.colour.origin;
  if (origin == MatrixOrigin::untagged) return FL_MATRIX_UNTAGGED;
  if (origin == MatrixOrigin::preset && !image.format->ycbcr()) {
    return FL_MATRIX_AUTO;
  }
  return static_cast<fl_matrix>(image.colour.matrix);
}

Mode to_mode(fl_access_mode mode) {
  switch (mode) {
    case FL_READ: return Mode::read;
    case FL_WRITE: return Mode::write;
    case FL_READ_WRITE: return Mode::read_write;
    default: fail(Fault::argument, "{} is not FL_READ, FL_WRITE or FL_READ_WRITE", mode);
  }
}

fl_frame_spec read_spec(const fl_frame_spec* spec) {
  return read_struct(non_null(spec, "spec"), default_spec(), "fl_frame_spec");
}

FrameRequest request_for(const fl_frame_spec& given) {
  const ImageSpec image{&find_format(non_null(given.format, "format")),
                        {given.width, given.height},
                        to_colour(given.matrix, given.range, given.siting)};
  validate(image);
  const Memory memory = to_enum(given.memory, Memory::device, "fl_memory");
  Gpu* const gpu = memory == Memory::host ? nullptr : &open_gpu(given.device);
  return {with_usual_matrix(image), {memory, gpu}, given.row_alignment, given.fps};
}

FrameRequest request_to_wrap(const fl_frame_spec* spec, const void* pixels) {
  fl_frame_spec given = read_spec(spec);
  if (given.memory == FL_MEMORY_AUTO) {
    const MemoryLocation found = locate(pixels);
    given.memory = static_cast<fl_memory>(found.memory);
    given.device = found.ordinal;
  }
  return request_for(given);
}

}  // namespace

FrameRequest api::to_request(const fl_frame_spec* spec) {
  return request_for(read_spec(spec));
}

Colour api::to_colour(fl_matrix matrix, fl_range range, fl_siting siting) {
  const Colour colour{.range = to_enum(range, Range::full, "fl_range"),
                      .siting = to_enum(siting, Siting::top_left, "fl_siting")};
  if (matrix == FL_MATRIX_AUTO) return colour;
  if (matrix == FL_MATRIX_UNTAGGED) return colour.untagged();
  if (matrix != FL_MATRIX_BT709 && matrix != FL_MATRIX_BT601) {
    fail(Fault::argument, "{} is not a value of fl_matrix, which goes from {} to {}", matrix,
         int{FL_MATRIX_AUTO}, int{FL_MATRIX_UNTAGGED});
  }
  return colour.with_matrix(static_cast<Matrix>(matrix));
}

void api::write_spec(const ImageSpec& image, Place place, SourceRate rate, fl_frame_spec* spec,
                     size_t size) {
  fl_frame_spec result = default_spec();
  result.format = image.format->name.c_str();
  result.width = image.size.width;
  result.height = image.size.height;
  result.memory = static_cast<fl_memory>(place.memory);
  result.device = place.gpu ? place.gpu->ordinal() : 0;
  result.matrix = matrix_of(image);
  result.range = static_cast<fl_range>(image.colour.range);
  result.siting = static_cast<fl_siting>(image.colour.siting);
  result.fps = rate.fps;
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

fl_status fl_frame_wrap(const fl_frame_spec* spec, const fl_plane* planes, int32_t plane_count,
                        fl_release_callback release, void* user, fl_frame** frame) {
  return guard([&] {
    fl_frame*& wrapped = output(frame, "frame");
    const FrameRequest request = request_to_wrap(spec, non_null(planes, "planes")->data);
    if (plane_count != 1 && plane_count != request.image.format->planes) {
      fail(Fault::argument, "{} has {}, and {} were given", request.image.format->name,
           count_of(request.image.format->planes, "plane"), plane_count);
    }
    Planes given{};
    std::transform(planes, planes + plane_count, given.begin(), [](fl_plane plane) {
      return Plane{static_cast<uint8_t*>(non_null(plane.data, "planes[].data")), plane.pitch};
    });
    auto storage = std::make_unique<WrappedStorage>(request.image, request.place, given);
    WrappedStorage& armed_last = *storage;
    wrapped = new fl_frame{Frame(request.image, std::move(storage))};
    armed_last.on_release(release, user);
  });
}

fl_status fl_frame_region(fl_frame* frame, int32_t x, int32_t y, int32_t width, int32_t height,
                          fl_frame** region) {
  return guard([&] {
    fl_frame*& part = output(region, "region");
    part = new fl_frame{frame_of(frame).region({x, y}, {width, height})};
  });
}

fl_status fl_frame_continuous(fl_frame* frame, fl_memory memory, fl_stream stream,
                              fl_frame** continuous) {
  return guard([&] {
    fl_frame*& packed = output(continuous, "continuous");
    packed = new fl_frame{fl::continuous(
        frame_of(frame), to_enum(memory, Memory::device, "fl_memory"), to_choice(stream))};
  });
}

fl_status fl_frame_wait(fl_frame* frame) {
  return guard([&] { wait_until_unused(frame_of(frame)); });
}

fl_status fl_wait_for_releases() {
  return guard(wait_for_retired);
}

void fl_frame_release(fl_frame* frame) {
  delete frame;
}

fl_status fl_frame_get_spec(const fl_frame* frame, fl_frame_spec* spec, size_t struct_size) {
  return guard([&] {
    const Frame& described = frame_of(frame);
    write_spec(described.spec(), described.place(), described.stamp().rate, spec, struct_size);
  });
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
