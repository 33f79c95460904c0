// The values and options of framelane.hpp, which includes this. The C headers describe each field.
// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <framelane/framelane.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace framelane {

class Error : public std::runtime_error {
 public:
  Error(fl_status status, const char* message) : std::runtime_error(message), status_(status) {}
  fl_status status() const { return status_; }

 private:
  fl_status status_;
};

enum class Memory : int32_t { host, pinned, managed, device, automatic = FL_MEMORY_AUTO };
enum class Matrix : int32_t { bt709, bt601, untagged, automatic = FL_MATRIX_AUTO };
enum class Range : int32_t { limited, full };
enum class Siting : int32_t { left, center, top_left };
enum class Demosaic : int32_t { bilinear, malvar, best };
enum class Gamma : int32_t { none, srgb, bt709 };
enum class Flip : int32_t { none, horizontal, vertical, both };
enum class Fit : int32_t { stretch, letterbox, crop };
enum class Codec : int32_t { automatic, h264, hevc, ffv1 };
enum class Preset : int32_t { balanced, fast };
enum class Gaps : int32_t { repeat, keep };
enum class FrameStatus : int32_t { ok, camera, corrupt, queue };
enum class RowOrder : int32_t { top_first = FL_TOP_ROW_FIRST, bottom_first = FL_BOTTOM_ROW_FIRST };

inline constexpr int cpu = FL_DEVICE_CPU;
inline constexpr int auto_device = FL_DEVICE_AUTO;
inline constexpr int64_t no_timestamp = FL_NO_TIMESTAMP;
inline constexpr int64_t unknown = FL_UNKNOWN;

/// A cudaStream_t or CUstream, or `host`.
using Stream = fl_stream;
inline void* const host = FL_HOST;

using Timeout = std::chrono::duration<int32_t, std::milli>;
inline constexpr Timeout forever{FL_FOREVER};

struct Size {
  int width = 0;
  int height = 0;
};

struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

using Plane = fl_plane;
using Packet = fl_packet;
using Counters = fl_counters;
using FormatInfo = fl_format_info;
using SourceInfo = fl_source_info;
using SourceStats = fl_source_stats;
using RecorderStats = fl_recorder_stats;

struct Colour {
  Matrix matrix = Matrix::automatic;
  Range range = Range::limited;
  Siting siting = Siting::left;
};

struct FrameSpec {
  Size size{};
  std::string format{};
  Memory memory = Memory::host;
  int device = 0;
  int row_alignment = 16;
  Colour colour{};
  double fps = 0;
};

struct Stamp {
  int64_t timestamp = no_timestamp;
  int64_t sequence = 0;
};

struct Identity {
  int64_t index = unknown;
  int64_t frame_id = unknown;
  int64_t camera_ns = unknown;
  int64_t host_ns = unknown;
  int64_t utc_ns = unknown;
};

/// A shared handle, from calibration.hpp.
using Calibration = std::shared_ptr<const fl_calibration>;

struct DevelopOptions {
  float black = 0;
  float white = 0;
  std::array<float, 3> wb{1, 1, 1};
  int automatic = 0;  ///< FL_AUTO_ flags.
  Demosaic demosaic = Demosaic::malvar;
  std::array<float, 9> ccm{1, 0, 0, 0, 1, 0, 0, 0, 1};
  Gamma gamma = Gamma::none;
  Rectangle crop{};
  Flip flip = Flip::none;
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> scale{1, 1, 1};
  int threads = 0;
  int fixed = 0;  ///< FL_FIXED_ flags.
  float tagged_white = 0;
  std::array<float, 4> black_offsets{};
  Calibration dark{};
  Calibration flat{};
  Calibration defects{};
  bool find_defects = false;
  float denoise = 0;
  Calibration undistort{};
  int rotate = 0;
  Size resize{};
  Fit fit = Fit::stretch;
  float pad = 0;
};

struct EncodeOptions {
  Codec codec = Codec::automatic;
  std::string encoder = "auto";
  Preset preset = Preset::balanced;
  std::optional<int> qp{};
  int64_t bitrate = 0;
  int gop = 0;
  int depth = 0;
  bool low_latency = false;
  Gamma applied_gamma = Gamma::none;
};

struct NamedText {
  std::string name;
  std::string value;
};

enum class FeatureType : int32_t { integer, real, boolean, enumeration, string, command };

struct Feature {
  std::string name{};
  FeatureType type = FeatureType::integer;
  bool writable = false;
  std::string value{};
  std::optional<double> minimum{};
  std::optional<double> maximum{};
  std::optional<double> step{};
  std::vector<std::string> choices{};
  std::string unit{};
  std::string description{};
  std::string category{};
};

struct SourceOptions {
  Size size{};
  std::string format{};
  double fps = 0;
  int64_t stride = 0;
  int64_t offset = 0;
  int shift = 0;
  int64_t frames = 0;
  std::optional<Matrix> matrix{};
  std::optional<Range> range{};
  int device = auto_device;
  int buffers = 0;
  bool live = false;
  std::optional<double> exposure_us{};
  std::optional<double> gain{};
  std::string trigger{};
  std::vector<NamedText> features{};
  bool device_frames = false;
};

struct Output {
  std::string path{};
  std::optional<DevelopOptions> develop{};  ///< If these two are left out, the recorder's hold.
  std::optional<EncodeOptions> encode{};
  std::string container{};
  bool drop_when_full = false;
  double segment_seconds = 0;
  std::string publish{};
  std::function<void(const Packet&)> on_packet{};
  bool newest = false;
  bool sets = false;
};

struct RecorderOptions {
  Size size{};
  std::string format{};
  double fps = 0;
  bool live = false;
  Colour colour{};
  DevelopOptions develop{};
  EncodeOptions encode{};
  std::string container{};
  int device = auto_device;
  bool overwrite = false;
  Timeout timeout = forever;
  bool drop_when_full = false;
  double segment_seconds = 0;
  std::string publish{};
  std::function<void(const Packet&)> on_packet{};  ///< With this, the path may be empty.
  std::vector<Output> outputs{};                   ///< Likewise.
  Gaps gaps = Gaps::repeat;
  bool fail_on_drop = false;
  std::vector<NamedText> tags{};
};

struct GlOptions {
  Size size{};
  std::string format{};
  RowOrder row_order{};  ///< Required.
  int device = auto_device;
  Matrix matrix = Matrix::automatic;
  Range range = Range::limited;
  int64_t pitch = 0;
  int64_t chroma_pitch = 0;
};

}  // namespace framelane
