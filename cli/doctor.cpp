#include "doctor.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "board.hpp"
#include "capture/genicam/camera.hpp"
#include "capture/genicam/usbfs.hpp"
#include "capture/open_source.hpp"
#include "capture/v4l2/camera.hpp"
#include "develop/cpu/develop.hpp"
#include "develop/developer.hpp"
#include "develop/reference/develop.hpp"
#include "encode/encoder.hpp"
#include "failure.hpp"
#include "frame/access.hpp"

#if FRAMELANE_HAS_V4L2
#include "encode/v4l2/jetson/plugin_driver.hpp"
#endif

namespace cli {
namespace {

using namespace fl;

class Report {
 public:
  /// `trial` describes what works, or throws the reason that it does not.
  void examine(const std::string& part, const std::function<std::string()>& trial) {
    try {
      print(part, "ok", trial());
    } catch (const Error& error) {
      const bool absent = error.fault() == Fault::unavailable;
      print(part, absent ? "absent" : "BROKEN", error.what());
      broken_ = broken_ || !absent;
    }
  }

  bool broken() const { return broken_; }

  static void print(std::string_view part, std::string_view verdict, std::string_view detail) {
    fmt::print("{:<16}{:<8}{}\n", part, verdict, detail);
  }

 private:
  bool broken_ = false;
};

Frame sample_mosaic() {
  const SourceOptions options{.size = Size{320, 240}, .frames = 1, .device = device_cpu};
  return open_source("sim:", options)->read({}).value();
}

void try_developing(Gpu* gpu) {
  const Frame raw = sample_mosaic();
  const ImageSpec spec{&find_format("nv12"), raw.spec().size};
  const Layout layout = Layout::continuous(spec);
  const Frame result = Frame::allocate(spec, {}, layout);
  Developer({}, gpu).develop(raw, result);

  std::vector<uint8_t> expected(layout.bytes());
  reference::develop({Access(raw, Mode::read).image(), {spec, layout.planes_at(expected.data())}});
  const auto close = [](int a, int b) { return std::abs(a - b) <= 1; };
  if (!std::equal(expected.begin(), expected.end(),
                  Access(result, Mode::read).image().planes[0].data, close)) {
    fail(Fault::internal, "a developed frame differs from the reference");
  }
}

std::string try_encoding(Codec codec, const std::string& name, Gpu* gpu = nullptr) {
  const Frame raw = sample_mosaic();
  const auto encoder =
      open_encoder({.codec = codec, .image = raw.spec(), .options = {name}, .gpu = gpu});
  const Frame picture = encoder->inputs().acquire();
  Developer({}, gpu).develop(raw, picture);
  size_t bytes = 0;
  const PacketHandler count = [&](const Packet& packet) { bytes += packet.bytes.size(); };
  encoder->encode(picture, {}, {}, count);
  encoder->flush(count);
  if (bytes == 0) fail(Fault::internal, "a frame gave no packet");
  return encoder->description();
}

std::string list(const std::vector<CameraListing>& cameras, std::string_view why_none) {
  if (cameras.empty()) fail(Fault::unavailable, "{}", why_none);
  std::string lines;
  for (const auto& [source, description] : cameras) {
    lines += fmt::format("{}{}  {}", lines.empty() ? "" : "\n" + std::string(24, ' '),
                         printable(source), printable(description));
  }
  return lines;
}

/// The parts that are left out of a build whose libraries are missing or too old.
void report_optional_parts(Report& report) {
  const auto built = [&](const char* part, bool has, const char* what, const char* needs) {
    report.examine(part, [&]() -> std::string {
      if (!has) fail(Fault::unavailable, "this build lacks it, as it needs {}", needs);
      return what;
    });
  };
  built("tiff reading", FRAMELANE_HAS_TIFF, "and writing DNG", "libtiff 4.5");
  built("dng reading", FRAMELANE_HAS_DNG, "through LibRaw", "libtiff 4.5 and LibRaw 0.20");
}

void report_board() {
  const group* const video = ::getgrnam("video");  // NOLINT(concurrency-mt-unsafe)
  Findings findings{
      .built_with_cuda = FRAMELANE_HAS_CUDA,
      .has_gpu = gpu_census().count > 0,
      .in_video_group = ::geteuid() == 0 || !video || ::group_member(video->gr_gid) != 0};
#if FRAMELANE_HAS_V4L2
  findings.built_for_jetson = FRAMELANE_HAS_JETSON;
  findings.has_jetson_plugin = v4l2::jetson::has_plugin();
  findings.has_camera = !list_v4l2_cameras().empty();
#endif
  const std::optional<Board> board = examine_board(findings, "/");
  if (!board) return;
  Report::print("board", "ok", board->model);
  for (const std::string& need : board->needs) Report::print("board", "needs", need);
}

}  // namespace

int doctor(bool network) {
  fmt::print("framelane {}\n", fl_version());
  Report report;
  report.examine("cpu", [] {
    try_developing(nullptr);
    return fmt::format("{}, {} cores", cpu::instruction_sets().front().name, available_cores());
  });
  for (int ordinal = 0; ordinal < std::max(1, gpu_census().count); ++ordinal) {
    report.examine(fmt::format("cuda:{}", ordinal), [&] {
      Gpu& gpu = open_gpu(ordinal);
      try_developing(&gpu);
      return gpu.description();
    });
  }
  report.examine("h264 nvenc", [] { return try_encoding(Codec::h264, "nvenc", &open_gpu(0)); });
  report.examine("hevc nvenc", [] { return try_encoding(Codec::hevc, "nvenc", &open_gpu(0)); });
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    report.examine(codec == Codec::h264 ? "h264 v4l2" : "hevc v4l2",
                   [=] { return try_encoding(codec, "v4l2", choose_gpu(device_auto)); });
  }
  report.examine("h264 cuda", [] { return try_encoding(Codec::h264, "cuda", &open_gpu(0)); });
  report.examine("hevc cuda", [] { return try_encoding(Codec::hevc, "cuda", &open_gpu(0)); });
  report.examine("h264 software", [] { return try_encoding(Codec::h264, "software"); });
  report.examine("hevc software", [] { return try_encoding(Codec::hevc, "software"); });
  report.examine("png", [] { return try_encoding(Codec::png, "auto"); });
  report.examine("tiff", [] { return try_encoding(Codec::tiff, "auto"); });
  report_optional_parts(report);
  report.examine("v4l2 cameras",
                 [] { return list(list_v4l2_cameras(), "there is no capture device"); });
  report.examine("genicam", [=] {
    return list(
        list_genicam_cameras(network),
        network ? "no camera answered" : "no camera is on USB; --network broadcasts for GigE ones");
  });
  report.examine("usb3 vision", [] {
    const std::optional<int> limit = genicam::usbfs_limit_mb();
    if (!limit) fail(Fault::unavailable, "the kernel has no USB");
    return genicam::describe_usbfs_limit(*limit);
  });
  report_board();
  return report.broken() ? exit_failed : exit_done;
}

}  // namespace cli
