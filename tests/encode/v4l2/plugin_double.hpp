#pragma once

#include <linux/videodev2.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

extern "C" {
int v4l2_open(const char* path, int flags, ...);
int v4l2_ioctl(int descriptor, unsigned long request, ...);
int v4l2_close(int descriptor);
}

/// A stand-in for a Jetson's libnvv4l2.so, written from NVIDIA's documentation. It can also play a
/// kernel driver, as the kernel's own test encoder has neither H.264 nor HEVC. It compresses
/// nothing: a picture is the start of a slice, then the pixels that it read, without padding.
namespace plugin_double {

struct Syntax {
  std::string delimiter;
  std::string parameter_sets;
  std::string key_slice;
  std::string slice;
};

inline const Syntax h264{{"\0\0\0\1\x09\xf0", 6},
                         {"\0\0\0\1\x67S\0\0\0\1\x68P", 12},
                         {"\0\0\1\x65", 4},
                         {"\0\0\0\1\x41", 5}};
inline const Syntax hevc{{"\0\0\0\1\x46\x01\x50", 7},
                         {"\0\0\0\1\x40V\0\0\0\1\x42S\0\0\0\1\x44P", 18},
                         {"\0\0\1\x26", 4},
                         {"\0\0\0\1\x02", 5}};

struct Behaviour {
  bool kernel = false;
  /// With "bcm2835-codec" it starts as a Raspberry Pi's firmware does (raspberrypi/linux, issues
  /// 4938 and 5360).
  std::string driver{};
  bool prints = false;  ///< To standard output, as the plug-in of JetPack 4 does.
  std::string node = "/dev/v4l2-nvenc";
  int failing_call = 0;  ///< Counted from 1, over both libraries. Calls that free never fail.
  std::set<uint32_t> missing_controls{};
  int highest_level = V4L2_MPEG_VIDEO_H264_LEVEL_6_2;
  bool headers_once = false;  ///< Each in a buffer of its own, whatever it is told.
  size_t frames_kept = 0;
  int hangs_at = -1;  ///< These three are numbers of frames.
  int skips = -1;
  int spoils = -1;
};

/// A frame's memory, with two planes that have different pitches and a gap between them.
struct Surface {
  int descriptor;
  int width;
  int height;
  std::array<uint32_t, 2> pitch;
  std::array<uint32_t, 2> offset;
  uint8_t* data;
  size_t bytes;
  bool deep;
  bool imported = false;    ///< By an encoder that is open.
  bool registered = false;  ///< With CUDA.
};

struct Record {
  int calls = 0;
  int open_sessions = 0;
  std::map<int, Surface> surfaces{};  ///< Those that exist, by descriptor.
  std::vector<std::string> misuse{};
  std::vector<int32_t> bitrates{};  ///< For each picture.
  int mappings_made = 0;

  // These are of the latest session or surface.
  std::map<uint32_t, int32_t> controls{};
  v4l2_pix_format_mplane raw_format{};
  v4l2_fract frame_time{};
  int surface_format = 0;
};

/// The doubles hold the mutex in each call.
struct State {
  std::mutex mutex;
  Behaviour behaviour;
  Record record;

  /// Counts a call, and says whether it is the one to fail.
  bool fails() { return ++record.calls == behaviour.failing_call; }
  bool expect(bool kept, const std::string& rule) {
    if (!kept) record.misuse.push_back(rule);
    return kept;
  }
};

State& state();

Surface& create_surface(int width, int height, bool deep);
void destroy_surface(int descriptor);

}  // namespace plugin_double

#pragma GCC visibility pop
