// framelane for C++17 and later: RAII types over the C headers, where each contract is written.
// SPDX-License-Identifier: Apache-2.0
//
// Failures are thrown as framelane::Error. A Frame is a shared handle; the other types only move.
#pragma once

#include <array>
#include <cstddef>
#include <framelane/detail.hpp>
#include <framelane/types.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace framelane {

inline int gpu_count() {
  return fl_gpu_count();
}

inline Counters counters() {
  return detail::filled<Counters>(fl_get_counters);
}

inline FormatInfo format_info(const std::string& format) {
  return detail::filled<FormatInfo>(fl_get_format_info, format.c_str());
}

inline void wait_for_releases() {
  detail::check(fl_wait_for_releases());
}

/// A frame's pixels for as long as this lives. `Byte` is const for a read.
template <class Byte>
class Access {
 public:
  Access(fl_frame* frame, fl_access_mode mode, Stream stream)
      : handle_(detail::make<fl_access>(fl_access_begin, frame, mode, stream, planes_.data())) {}

  Byte* data(int plane = 0) const { return static_cast<Byte*>(planes_.at(plane).data); }
  size_t pitch(int plane = 0) const { return planes_.at(plane).pitch; }
  Byte* row(int y, int plane = 0) const { return data(plane) + y * pitch(plane); }

  /// The first plane as samples of another type, such as float.
  template <class Sample>
  auto* as() const {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const Sample, Sample>*>(
        data());
  }

  /// Ends the access early, and unlike the destructor reports a failure.
  void end() { detail::check(fl_access_end(handle_.release())); }

 private:
  std::array<fl_plane, FL_MAX_PLANES> planes_{};
  detail::Owned<fl_access, fl_access_end> handle_;
};

using ReadAccess = Access<const uint8_t>;
using WriteAccess = Access<uint8_t>;

class Frame {
 public:
  explicit Frame(const FrameSpec& spec) {
    const fl_frame_spec c = detail::to_c(spec);
    *this = Frame(detail::make<fl_frame>(fl_frame_create, &c));
  }

  /// Takes over a handle from the C interface.
  explicit Frame(fl_frame* handle) : handle_(handle, fl_frame_release) {}

  /// Your memory as a frame. It must last until wait() or wait_for_releases() has returned.
  static Frame wrap(const FrameSpec& spec, std::initializer_list<Plane> planes) {
    return wrap(spec, planes, [] {});
  }

  /// `release` is called, and destroyed, once the memory is yours again. It must not throw.
  template <class Release>
  static Frame wrap(const FrameSpec& spec, std::initializer_list<Plane> planes, Release release) {
    const fl_frame_spec c = detail::to_c(spec);
    auto owned = std::make_unique<Release>(std::move(release));
    const fl_release_callback call = [](void* user) {
      (*std::unique_ptr<Release>(static_cast<Release*>(user)))();
    };
    auto* const handle = detail::make<fl_frame>(
        fl_frame_wrap, &c, planes.begin(), static_cast<int32_t>(planes.size()), call, owned.get());
    std::ignore = owned.release();
    return Frame(handle);
  }

  FrameSpec spec() const {
    return detail::from_c(detail::filled<fl_frame_spec>(fl_frame_get_spec, get()));
  }

  Frame region(Rectangle area) const {
    return Frame(
        detail::make<fl_frame>(fl_frame_region, get(), area.x, area.y, area.width, area.height));
  }

  Frame continuous(Memory memory, Stream stream = FL_HOST) const {
    return Frame(
        detail::make<fl_frame>(fl_frame_continuous, get(), static_cast<fl_memory>(memory), stream));
  }

  void wait() const { detail::check(fl_frame_wait(get())); }

  Stamp stamp() const {
    Stamp stamp;
    detail::check(fl_frame_get_stamp(get(), &stamp.timestamp, &stamp.sequence));
    return stamp;
  }
  void set_stamp(Stamp stamp) const {
    detail::check(fl_frame_set_stamp(get(), stamp.timestamp, stamp.sequence));
  }

  Identity identity() const {
    const auto c = detail::filled<fl_identity>(fl_frame_get_identity, get());
    return {c.index, c.frame_id, c.camera_ns, c.host_ns, c.utc_ns};
  }
  void set_identity(const Identity& identity) const {
    const fl_identity c = detail::to_c(identity);
    detail::check(fl_frame_set_identity(get(), &c));
  }

  [[nodiscard]] ReadAccess read(Stream stream = FL_HOST) const { return {get(), FL_READ, stream}; }
  /// For replacing every pixel.
  [[nodiscard]] WriteAccess write(Stream stream = FL_HOST) const {
    return {get(), FL_WRITE, stream};
  }
  [[nodiscard]] WriteAccess modify(Stream stream = FL_HOST) const {
    return {get(), FL_READ_WRITE, stream};
  }

  fl_frame* get() const { return handle_.get(); }

 private:
  std::shared_ptr<fl_frame> handle_;
};

inline void copy(const Frame& source, const Frame& target, Stream stream = FL_HOST) {
  detail::check(fl_copy(source.get(), target.get(), stream));
}

class Pool {
 public:
  Pool(const FrameSpec& spec, int count) {
    const fl_frame_spec c = detail::to_c(spec);
    handle_.reset(detail::make<fl_pool>(fl_pool_create, &c, count));
  }

  Frame acquire(Timeout timeout = forever) const {
    return Frame(detail::make<fl_frame>(fl_pool_acquire, handle_.get(), timeout.count()));
  }

 private:
  detail::Owned<fl_pool, fl_pool_release> handle_;
};

/// Keeps memory that is not ours page-locked.
class Pin {
 public:
  Pin(void* data, size_t bytes, int device = 0)
      : handle_(detail::make<fl_pin>(fl_pin_create, data, bytes, device)) {}

 private:
  detail::Owned<fl_pin, fl_pin_release> handle_;
};

class Readback {
 public:
  explicit Readback(const FrameSpec& frames, int depth = 2) {
    const fl_frame_spec c = detail::to_c(frames);
    handle_.reset(detail::make<fl_readback>(fl_readback_create, &c, depth));
  }

  void submit(const Frame& frame, Timeout timeout = forever) {
    detail::check(fl_readback_submit(handle_.get(), frame.get(), timeout.count()));
  }

  /// Nothing once finish() was called and every frame has been received.
  std::optional<Frame> receive(Timeout timeout = forever) {
    auto* const frame = detail::make<fl_frame>(fl_readback_receive, handle_.get(), timeout.count());
    return frame ? std::optional<Frame>(frame) : std::nullopt;
  }

  void finish() { detail::check(fl_readback_finish(handle_.get())); }

 private:
  detail::Owned<fl_readback, fl_readback_release> handle_;
};

/// OpenGL objects of the current context, and EGL images, as frames.
namespace gl {

inline Frame texture(uint32_t name, const GlOptions& options) {
  return Frame(detail::from_gl(FL_GL_TEXTURE, {name}, options));
}

/// One for each plane.
inline Frame textures(std::initializer_list<uint32_t> names, const GlOptions& options) {
  return Frame(detail::from_gl(FL_GL_TEXTURE, names, options));
}

inline Frame renderbuffer(uint32_t name, const GlOptions& options) {
  return Frame(detail::from_gl(FL_GL_RENDERBUFFER, {name}, options));
}

inline Frame buffer(uint32_t name, const GlOptions& options) {
  return Frame(detail::from_gl(FL_GL_BUFFER, {name}, options));
}

inline Frame egl_image(void* image, const GlOptions& options) {
  const fl_gl_options c = detail::to_c(options);
  return Frame(detail::make<fl_frame>(fl_frame_from_egl_image, image, &c));
}

inline void collect() {
  detail::check(fl_gl_collect());
}

}  // namespace gl

/// `options`, completed from what Source::develop_options() gave.
inline DevelopOptions merge(const DevelopOptions& options, const DevelopOptions& tags) {
  fl_develop_options c = detail::to_c(options);
  const fl_develop_options c_tags = detail::to_c(tags);
  detail::check(fl_develop_options_merge(&c, &c_tags));
  return detail::from_c(c);
}

inline Size developed_size(const FrameSpec& source, const std::string& format,
                           const DevelopOptions& options = {}) {
  const fl_frame_spec spec = detail::to_c(source);
  const fl_develop_options c = detail::to_c(options);
  Size size;
  detail::check(fl_get_developed_size(&spec, format.c_str(), &c, &size.width, &size.height));
  return size;
}

class Developer {
 public:
  explicit Developer(const DevelopOptions& options = {}, int device = auto_device) {
    const fl_develop_options c = detail::to_c(options);
    handle_.reset(detail::make<fl_developer>(fl_developer_create, device, &c));
  }

  void develop(const Frame& source, const Frame& target, Stream stream = FL_HOST) {
    detail::check(fl_develop(handle_.get(), source.get(), target.get(), stream));
  }

  void set_options(const DevelopOptions& options) {
    const fl_develop_options c = detail::to_c(options);
    detail::check(fl_developer_set_options(handle_.get(), &c));
  }

  /// Options that freeze the picture as it is. Nothing until a frame has been measured.
  std::optional<DevelopOptions> measured() const {
    return detail::measured(fl_developer_get_measured, handle_.get());
  }

 private:
  detail::Owned<fl_developer, fl_developer_release> handle_;
};

class Source {
 public:
  explicit Source(const std::string& name, const SourceOptions& options = {}) {
    const std::vector<fl_named_text> features = detail::to_c(options.features);
    const fl_source_options c = detail::to_c(options, features);
    handle_.reset(detail::make<fl_source>(fl_source_open, name.c_str(), &c));
  }

  FrameSpec spec() const {
    return detail::from_c(detail::filled<fl_frame_spec>(fl_source_get_spec, handle_.get()));
  }
  SourceInfo info() const { return detail::filled<SourceInfo>(fl_source_get_info, handle_.get()); }

  DevelopOptions develop_options() const {
    return detail::from_c(
        detail::filled<fl_develop_options>(fl_source_get_develop_options, handle_.get()));
  }

  /// Nothing after the last frame.
  std::optional<Frame> read(Timeout timeout = forever) {
    auto* const frame = detail::make<fl_frame>(fl_source_read, handle_.get(), timeout.count());
    return frame ? std::optional<Frame>(frame) : std::nullopt;
  }

  /// Nothing for a camera, a pipe or a live source.
  std::optional<int64_t> length() {
    int64_t frames = 0;
    detail::check(fl_source_get_length(handle_.get(), &frames));
    return frames >= 0 ? std::optional(frames) : std::nullopt;
  }

  Frame read_at(int64_t position, Timeout timeout = forever) {
    return Frame(
        detail::make<fl_frame>(fl_source_read_at, handle_.get(), position, timeout.count()));
  }

  /// Copies the frame at each position to the target in the same place.
  void read_batch(const std::vector<int64_t>& positions, const std::vector<Frame>& targets) {
    if (positions.size() != targets.size()) {
      throw Error(FL_ERROR_ARGUMENT, "a batch needs one target for each position");
    }
    std::vector<fl_frame*> handles(targets.size());
    for (size_t i = 0; i < handles.size(); ++i) handles[i] = targets[i].get();
    detail::check(
        fl_source_read_batch(handle_.get(), positions.data(), handles.data(), handles.size()));
  }

  void seek(int64_t position) { detail::check(fl_source_seek(handle_.get(), position)); }

  SourceStats stats() const {
    return detail::filled<SourceStats>(fl_source_get_stats, handle_.get());
  }

  std::vector<Feature> features() const {
    return detail::listed(fl_source_get_features, handle_.get());
  }

  void stop() noexcept { fl_source_stop(handle_.get()); }

  fl_source* get() const { return handle_.get(); }

 private:
  detail::Owned<fl_source, fl_source_release> handle_;
};

/// The features of a camera that is not open.
inline std::vector<Feature> list_features(const std::string& name,
                                          const SourceOptions& options = {}) {
  const std::vector<fl_named_text> features = detail::to_c(options.features);
  const fl_source_options c = detail::to_c(options, features);
  return detail::listed(fl_list_features, name.c_str(), &c);
}

class Recorder {
 public:
  Recorder(const std::string& path, const RecorderOptions& options)
      : Recorder(path, {options.size, options.format, Memory::host, 0, 1, options.colour},
                 options) {}

  /// `frames` gives the size, format and colour; the options may only repeat them. It also says
  /// where the frames will be, so that all set-up is done before the first one.
  Recorder(const std::string& path, const FrameSpec& frames, const RecorderOptions& options) {
    detail::refuse_disagreement(frames, options);
    const fl_frame_spec spec = detail::to_c(frames);
    const detail::RecorderArguments arguments(options);
    handle_.get_deleter().callbacks = arguments.callbacks();
    handle_.reset(
        detail::make<fl_recorder>(fl_recorder_open, detail::or_null(path), &spec, arguments.get()));
  }

  /// Takes over a handle from the C interface.
  explicit Recorder(fl_recorder* handle) : handle_(handle) {}

  Frame acquire(Timeout timeout = forever) {
    return Frame(detail::make<fl_frame>(fl_recorder_acquire, handle_.get(), timeout.count()));
  }

  void request_key_frame() { detail::check(fl_recorder_request_key_frame(handle_.get())); }
  void set_bitrate(int64_t bitrate, int output = 0) {
    detail::check(fl_recorder_set_output_bitrate(handle_.get(), output, bitrate));
  }

  void set_develop_options(const DevelopOptions& options, int output = 0) {
    const fl_develop_options c = detail::to_c(options);
    detail::check(fl_recorder_set_output_develop_options(handle_.get(), output, &c));
  }

  /// As Developer::measured().
  std::optional<DevelopOptions> measured(int output = 0) const {
    return detail::measured(fl_recorder_get_measured, handle_.get(), output);
  }

  void push(const Frame& frame) {
    detail::check(fl_recorder_push_frame(handle_.get(), frame.get()));
  }
  void push(const void* pixels, size_t pitch = 0, int64_t timestamp = no_timestamp) {
    detail::check(fl_recorder_push(handle_.get(), pixels, pitch, timestamp));
  }
  void push(const void* pixels, size_t pitch, int64_t timestamp, const Identity& identity) {
    const fl_identity c = detail::to_c(identity);
    detail::check(fl_recorder_push_identified(handle_.get(), pixels, pitch, timestamp, &c));
  }

  void report_corrupt(const Identity& identity = {}) {
    const fl_identity c = detail::to_c(identity);
    detail::check(fl_recorder_report_corrupt(handle_.get(), &c));
  }

  /// Returns false once the recorder has ended, and its last frame has been read.
  bool read_newest(int output, const Frame& target, Stream stream = FL_HOST,
                   Timeout timeout = forever) {
    return detail::check(fl_recorder_read_newest(handle_.get(), output, target.get(), stream,
                                                 timeout.count())) != FL_END;
  }

  void finish() { detail::check(fl_recorder_finish(handle_.get())); }

  /// For when the input has failed: see fl_recorder_abandon.
  void abandon() { detail::check(fl_recorder_abandon(handle_.get())); }

  RecorderStats stats(int output = 0) const {
    return detail::filled<RecorderStats>(fl_recorder_get_output_stats, handle_.get(), output);
  }

 private:
  /// Keeps the callbacks alive until the recorder has gone.
  struct Closer {
    detail::PacketCallbacks callbacks;
    void operator()(fl_recorder* recorder) const { fl_recorder_release(recorder); }
  };

  std::unique_ptr<fl_recorder, Closer> handle_;
};

}  // namespace framelane
