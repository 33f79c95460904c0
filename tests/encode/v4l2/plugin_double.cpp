#include "encode/v4l2/plugin_double.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <deque>
#include <memory>
#include <span>
#include <utility>

namespace plugin_double {
namespace {

constexpr uint32_t nvidia_base = V4L2_CID_CODEC_BASE + 512;
constexpr uint32_t nvidia_idr_interval = V4L2_CID_CODEC_BASE + 514;
constexpr uint32_t nvidia_sets_at_idr = V4L2_CID_CODEC_BASE + 535;
constexpr uint32_t nvidia_qp_range = V4L2_CID_CODEC_BASE + 539;
constexpr uint32_t nvidia_insert_vui = V4L2_CID_CODEC_BASE + 546;
constexpr uint32_t nvidia_full_range = V4L2_CID_CODEC_BASE + 548;
constexpr uint32_t nvidia_initial_qp = V4L2_CID_CODEC_BASE + 574;

Behaviour& behaviour = state().behaviour;
Record& record = state().record;

/// Returns 0 if the rule was kept, and else an errno.
int rule(bool kept, const char* text) {
  return state().expect(kept, text) ? 0 : EINVAL;
}

std::string pixels_of(const Surface& surface) {
  std::string pixels;
  for (const int plane : {0, 1}) {
    for (int y = 0; y < surface.height >> plane; ++y) {
      const uint8_t* const row = surface.data + surface.offset[plane] + y * surface.pitch[plane];
      pixels.append(row, row + (surface.width << int{surface.deep}));
    }
  }
  return pixels;
}

class Session {
 public:
  Session() : packets_(::memfd_create("packets", MFD_CLOEXEC)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    rule(streaming_.empty(), "closed while streaming");
    rule(::close(packets_) == 0, "the descriptor from EXPBUF was closed");
    for (const auto& [index, descriptor] : imports_) {
      if (record.surfaces.contains(descriptor)) record.surfaces.at(descriptor).imported = false;
    }
  }

  /// Only a kernel driver's buffers can be mapped through it.
  int make_descriptor() const {
    return behaviour.kernel ? ::dup(packets_) : ::open("/dev/null", O_RDWR);
  }

  int call(unsigned long request, void* argument) {
    const auto with = [&]<class T>(int (Session::*handler)(T&)) {
      return (this->*handler)(*static_cast<T*>(argument));
    };
    const bool frees = request == VIDIOC_STREAMOFF ||
                       (request == VIDIOC_REQBUFS && *static_cast<uint32_t*>(argument) == 0);
    if (!frees && state().fails()) return EIO;
    switch (request) {
      case VIDIOC_QUERYCAP: return with(&Session::describe);
      case VIDIOC_S_FMT: return with(&Session::set_format);
      case VIDIOC_S_PARM: return with(&Session::set_rate);
      case VIDIOC_S_EXT_CTRLS: return with(&Session::set_control);
      case VIDIOC_REQBUFS: return with(&Session::request_buffers);
      case VIDIOC_QUERYBUF: return with(&Session::locate);
      case VIDIOC_EXPBUF: return with(&Session::export_buffer);
      case VIDIOC_STREAMON: return with(&Session::start);
      case VIDIOC_STREAMOFF: return with(&Session::stop);
      case VIDIOC_QBUF: return with(&Session::enqueue);
      case VIDIOC_DQBUF: return with(&Session::dequeue);
      default: break;
    }
    if (rule(behaviour.kernel, "a request that NVIDIA does not document") != 0) return ENOTTY;
    switch (request) {
      case VIDIOC_ENUM_FMT: return with(&Session::list_format);
      case VIDIOC_QUERYCTRL: return with(&Session::describe_control);
      case VIDIOC_ENCODER_CMD: ending_ = true; return 0;
      default: return ENOTTY;
    }
  }

 private:
  struct Input {
    uint32_t index;
    timeval time;
    std::string pixels;
  };

  int describe(v4l2_capability& about) {
    std::strcpy(reinterpret_cast<char*>(about.card), "double");
    std::ranges::copy(behaviour.driver, about.driver);
    about.capabilities = V4L2_CAP_VIDEO_M2M_MPLANE | V4L2_CAP_STREAMING;
    return 0;
  }

  static std::array<uint32_t, 2> fourccs(uint32_t type) {
    const bool kernel = behaviour.kernel;
    if (V4L2_TYPE_IS_OUTPUT(type)) {
      return {V4L2_PIX_FMT_NV12M, v4l2_fourcc('P', kernel ? '0' : 'M', '1', '0')};
    }
    return {V4L2_PIX_FMT_H264, kernel ? V4L2_PIX_FMT_HEVC : v4l2_fourcc('H', '2', '6', '5')};
  }

  int list_format(v4l2_fmtdesc& entry) {
    if (entry.index >= 2) return EINVAL;
    entry.pixelformat = fourccs(entry.type)[entry.index];
    return 0;
  }

  int set_format(v4l2_format& format) {
    const v4l2_pix_format_mplane& pixels = format.fmt.pix_mp;
    if (V4L2_TYPE_IS_OUTPUT(format.type)) {
      rule(coded_.pixelformat != 0, "the raw format came before the coded one");
      rule(behaviour.kernel || pixels.num_planes == 2, "the raw format needs two planes");
      raw_ = record.raw_format = pixels;
    } else {
      coded_ = pixels;
      packet_bytes_ = (pixels.plane_fmt[0].sizeimage + 0xffff) & ~0xffff;
    }
    return rule(V4L2_TYPE_IS_MULTIPLANAR(format.type) && pixels.width > 0 && pixels.height > 0 &&
                    std::ranges::count(fourccs(format.type), pixels.pixelformat) > 0,
                "a format that it does not have");
  }

  bool settable() const { return raw_.pixelformat != 0 && counts_.empty(); }

  int set_rate(v4l2_streamparm& parameters) {
    record.frame_time = parameters.parm.output.timeperframe;
    return rule(settable() && V4L2_TYPE_IS_OUTPUT(parameters.type), "S_PARM out of turn");
  }

  int describe_control(v4l2_queryctrl& about) {
    about.minimum = 1;
    about.maximum = 100'000'000;
    return behaviour.missing_controls.contains(about.id) ? EINVAL : 0;
  }

  int set_control(v4l2_ext_controls& list) {
    const uint32_t id = list.controls->id;
    const bool pointer = id == nvidia_initial_qp || id == nvidia_qp_range;
    const int32_t value =
        pointer ? *static_cast<int32_t*>(list.controls->ptr) : list.controls->value;
    if (id == nvidia_initial_qp) {  // The headers of 2025 have four reserved words after the QPs.
      const std::span reserved(static_cast<uint32_t*>(list.controls->ptr) + 3, 4);
      rule(std::ranges::count(reserved, 0U) == 4, "reserved words that are not zero");
    }
    if (behaviour.missing_controls.contains(id)) return EINVAL;
    if (id == V4L2_CID_MPEG_VIDEO_H264_LEVEL && value > behaviour.highest_level) return ERANGE;
    if (id == (behaviour.kernel ? V4L2_CID_MPEG_VIDEO_FORCE_KEY_FRAME
                                : V4L2_CID_MPEG_MFC51_VIDEO_FORCE_FRAME_TYPE)) {
      until_key_ = 0;
      return 0;
    }
    controls_[id] = value;
    record.controls = controls_;
    rule(!behaviour.kernel || id < nvidia_base || id > nvidia_initial_qp,
         "one of NVIDIA's controls went to a kernel driver");
    rule(id != nvidia_full_range || controls_.contains(nvidia_insert_vui), "range before VUI");
    return rule(list.ctrl_class == V4L2_CTRL_CLASS_CODEC &&
                    (settable() || id == V4L2_CID_MPEG_VIDEO_BITRATE),
                "a control out of turn");
  }

  int request_buffers(v4l2_requestbuffers& wanted) {
    const bool frames = V4L2_TYPE_IS_OUTPUT(wanted.type);
    counts_[wanted.type] = wanted.count;
    if (!frames && ::ftruncate(packets_, off_t{wanted.count} * packet_bytes_) != 0) return ENOMEM;
    return rule(raw_.pixelformat != 0 && !streaming_.contains(wanted.type) &&
                    wanted.memory == (frames ? V4L2_MEMORY_DMABUF : V4L2_MEMORY_MMAP),
                "REQBUFS out of turn, or of the wrong memory");
  }

  int locate(v4l2_buffer& buffer) {
    buffer.m.planes[0].length = packet_bytes_;
    buffer.m.planes[0].m.mem_offset = buffer.index * packet_bytes_;
    return 0;
  }

  int export_buffer(v4l2_exportbuffer& exported) {
    exported.fd = packets_;
    return 0;
  }

  bool suits_raspberry_pi() const {
    const auto value = [&](uint32_t id, int32_t usual) {
      return controls_.contains(id) ? controls_.at(id) : usual;
    };
    const bool cbr = value(V4L2_CID_MPEG_VIDEO_BITRATE_MODE, V4L2_MPEG_VIDEO_BITRATE_MODE_VBR) ==
                     V4L2_MPEG_VIDEO_BITRATE_MODE_CBR;
    const bool cabac = value(V4L2_CID_MPEG_VIDEO_H264_PROFILE, V4L2_MPEG_VIDEO_H264_PROFILE_HIGH) >=
                       V4L2_MPEG_VIDEO_H264_PROFILE_MAIN;
    const int32_t level = value(V4L2_CID_MPEG_VIDEO_H264_LEVEL, V4L2_MPEG_VIDEO_H264_LEVEL_4_0);
    const int32_t most = level >= V4L2_MPEG_VIDEO_H264_LEVEL_4_1   ? 50'000'000
                         : level >= V4L2_MPEG_VIDEO_H264_LEVEL_3_2 ? 20'000'000
                         : level >= V4L2_MPEG_VIDEO_H264_LEVEL_3_0 ? 10'000'000
                                                                   : 4'000'000;
    return !(cbr && cabac) && value(V4L2_CID_MPEG_VIDEO_BITRATE, 10'000'000) <= most;
  }

  int start(uint32_t& type) {
    if (behaviour.driver == "bcm2835-codec" && !suits_raspberry_pi()) return ESRCH;
    streaming_.insert(type);
    return rule(counts_.size() == 2, "STREAMON before both queues had buffers");
  }

  int stop(uint32_t& type) {
    streaming_.erase(type);
    if (V4L2_TYPE_IS_OUTPUT(type)) inputs_.clear();
    return 0;
  }

  int enqueue(v4l2_buffer& buffer) {
    if (rule(streaming_.size() == 2 && buffer.index < counts_[buffer.type], "QBUF out of turn")) {
      return EINVAL;
    }
    if (!V4L2_TYPE_IS_OUTPUT(buffer.type)) {
      empty_packets_.push_back(buffer.index);
      return 0;
    }
    const v4l2_plane* const planes = buffer.m.planes;
    const int descriptor = planes[0].m.fd;
    if (rule(record.surfaces.contains(descriptor), "the descriptor is no surface's")) return EINVAL;
    Surface& surface = record.surfaces.at(descriptor);
    surface.imported = true;
    rule(!ending_, "a frame after the end of the stream");
    rule(buffer.length == raw_.num_planes, "the wrong number of planes");
    rule(planes[buffer.length - 1].m.fd == descriptor, "the planes' descriptors differ");
    rule(imports_.emplace(buffer.index, descriptor).first->second == descriptor,
         "an index changed its descriptor");
    rule(queued_.insert(buffer.index).second, "a buffer was queued twice");
    rule(surface.deep == (raw_.pixelformat != V4L2_PIX_FMT_NV12M), "a surface of another depth");
    if (planes[0].bytesused == 0) {
      ending_ = true;
      return rule(!behaviour.kernel, "an empty buffer is a whole frame to a kernel driver");
    }
    const bool timed = buffer.flags & V4L2_BUF_FLAG_TIMESTAMP_COPY;
    inputs_.push_back({buffer.index, timed ? buffer.timestamp : timeval{}, pixels_of(surface)});
    return 0;
  }

  int dequeue(v4l2_buffer& buffer) {
    if (V4L2_TYPE_IS_OUTPUT(buffer.type)) {
      if (read_inputs_.empty()) return EAGAIN;
      buffer.index = take_first(read_inputs_);
      queued_.erase(buffer.index);
      return 0;
    }
    if (rule(!ended_, "DQBUF after the last buffer")) return EPIPE;
    const bool due = ending_ || inputs_.size() > behaviour.frames_kept;
    if (!due || empty_packets_.empty() || frames_ == behaviour.hangs_at) return EAGAIN;
    buffer.index = take_first(empty_packets_);
    const std::string bytes = next_packet(buffer);
    buffer.m.planes[0].bytesused = bytes.size();
    const off_t offset = off_t{buffer.index} * packet_bytes_;
    return ::pwrite(packets_, bytes.data(), bytes.size(), offset) < 0 ? EIO : 0;
  }

  /// Frames are read as late as they can be, so that one that was reused too early shows.
  std::string next_packet(v4l2_buffer& buffer) {
    const Syntax& syntax = coded_.pixelformat == V4L2_PIX_FMT_H264 ? h264 : hevc;
    if (behaviour.headers_once && header_bytes_sent_ < syntax.parameter_sets.size()) {
      constexpr size_t one_set = 6;
      header_bytes_sent_ += one_set;
      return syntax.parameter_sets.substr(header_bytes_sent_ - one_set, one_set);
    }
    if (frames_ == behaviour.skips) {
      read_inputs_.push_back(take_first(inputs_).index);
      ++frames_;
    }
    if (inputs_.empty()) {
      ended_ = ending_;
      if (ended_ && behaviour.kernel) buffer.flags |= V4L2_BUF_FLAG_LAST;
      return {};
    }
    const Input input = take_first(inputs_);
    rule(input.pixels == pixels_of(record.surfaces.at(imports_.at(input.index))),
         "a frame changed while it was queued");
    read_inputs_.push_back(input.index);
    record.bitrates.push_back(controls_[V4L2_CID_MPEG_VIDEO_BITRATE]);
    buffer.timestamp = input.time;
    if (frames_++ == behaviour.spoils) buffer.flags |= V4L2_BUF_FLAG_ERROR;
    if (behaviour.kernel && ending_ && inputs_.empty()) {  // The last buffer may hold a picture.
      buffer.flags |= V4L2_BUF_FLAG_LAST;
      ended_ = true;
    }
    if (until_key_-- > 0) return syntax.delimiter + syntax.slice + input.pixels;

    const bool kernel = behaviour.kernel;
    until_key_ = controls_[kernel ? V4L2_CID_MPEG_VIDEO_GOP_SIZE : nvidia_idr_interval] - 1;
    const bool repeats =
        controls_[kernel ? V4L2_CID_MPEG_VIDEO_REPEAT_SEQ_HEADER : nvidia_sets_at_idr];
    const bool with_sets = !behaviour.headers_once && (repeats || frames_ == 1);
    return syntax.delimiter + (with_sets ? syntax.parameter_sets : "") + syntax.key_slice +
           input.pixels;
  }

  template <class T>
  static T take_first(std::deque<T>& queue) {
    T first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

  int packets_;
  uint32_t packet_bytes_ = 0;
  v4l2_pix_format_mplane coded_{};
  v4l2_pix_format_mplane raw_{};
  std::map<uint32_t, int32_t> controls_;
  std::map<uint32_t, uint32_t> counts_;  ///< Of buffers, by queue.
  std::set<uint32_t> streaming_;
  std::map<uint32_t, int> imports_;
  std::set<uint32_t> queued_;
  std::deque<Input> inputs_;
  std::deque<uint32_t> read_inputs_;
  std::deque<uint32_t> empty_packets_;
  int frames_ = 0;
  int until_key_ = 0;
  size_t header_bytes_sent_ = 0;
  bool ending_ = false;
  bool ended_ = false;
};

std::map<int, std::unique_ptr<Session>> sessions;

int with_errno(int error) {
  errno = error;
  return error == 0 ? 0 : -1;
}

}  // namespace

State& state() {
  static State instance;
  return instance;
}

Surface& create_surface(int width, int height, bool deep) {
  const uint32_t pitch = ((width << int{deep}) + 255) & ~255;
  const uint32_t chroma_offset = pitch * height + 4096;
  const size_t bytes = chroma_offset + (pitch + 256) * (height / 2);
  const int descriptor = ::memfd_create("surface", MFD_CLOEXEC);
  rule(::ftruncate(descriptor, static_cast<off_t>(bytes)) == 0, "out of memory");
  void* const data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return record.surfaces[descriptor] = {descriptor,
                                        width,
                                        height,
                                        {pitch, pitch + 256},
                                        {0, chroma_offset},
                                        static_cast<uint8_t*>(data),
                                        bytes,
                                        deep};
}

void destroy_surface(int descriptor) {
  const Surface& surface = record.surfaces.at(descriptor);
  rule(!surface.imported, "a surface was destroyed before its encoder was closed");
  ::munmap(surface.data, surface.bytes);
  rule(::close(descriptor) == 0, "a surface's descriptor was closed");
  record.surfaces.erase(descriptor);
}

}  // namespace plugin_double

using namespace plugin_double;

int v4l2_open(const char* path, int flags, ...) {
  const std::lock_guard lock(state().mutex);
  if (behaviour.prints) std::puts("Opening in BLOCKING MODE");
  if (path != behaviour.node) return with_errno(ENOENT);
  if (state().fails()) return with_errno(EIO);
  rule(flags & O_NONBLOCK, "DQBUF would block");
  auto session = std::make_unique<Session>();
  const int descriptor = session->make_descriptor();
  sessions[descriptor] = std::move(session);
  ++record.open_sessions;
  return descriptor;
}

int v4l2_ioctl(int descriptor, unsigned long request, ...) {
  std::va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  const std::lock_guard lock(state().mutex);
  return with_errno(sessions.at(descriptor)->call(request, argument));
}

int v4l2_close(int descriptor) {
  const std::lock_guard lock(state().mutex);
  if (behaviour.prints) std::puts("Closing");
  record.open_sessions -= static_cast<int>(sessions.erase(descriptor));
  return ::close(descriptor);
}
