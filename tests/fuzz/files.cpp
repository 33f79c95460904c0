// The readers of input files. A file is told by its content, so the targets differ in their seeds
// and in what they put around the fuzzer's bytes.

#include <unistd.h>

#include <array>

#include "frame/access.hpp"
#include "fuzz/steady_folder.hpp"
#include "fuzz/target.hpp"
#include "input/open_reader.hpp"
#include "input/pictures/writers.hpp"

#if FRAMELANE_HAS_FFMPEG
extern "C" {
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
}
#endif

namespace fl::fuzz {
namespace {

using namespace std::string_literals;
using namespace writers;

/// The bytes of every frame.
std::string read_frames(const std::string& name, size_t input_bytes, SourceOptions options) {
  options.device = device_cpu;
  options.buffers = 1;
  const auto source = open_reader(name, options, std::make_shared<std::atomic<bool>>());
  const ImageSpec spec = source->info().spec;
  require(Layout::continuous(spec).bytes() <= 64U << 20, "a small file has no huge frames");

  // With a deadline, a reader first parses ahead to learn whether a pipe has the whole frame.
  const Deadline deadline = Deadline::after_ms(600'000);
  std::string bytes;
  for (size_t count = 1; const std::optional<Frame> frame = source->read(deadline); ++count) {
    require(count <= input_bytes, "a file has no more frames than bytes");
    const Access access(*frame, Mode::read);
    for (int plane = 0; plane < spec.format->planes; ++plane) {
      const auto [row_bytes, rows] = spec.extent(plane);
      for (int y = 0; y < rows; ++y) {
        bytes.append(reinterpret_cast<const char*>(access.image().planes[plane].row(y)), row_bytes);
      }
    }
  }
  return bytes;
}

/// Makes standard input a pipe that holds `content`. Returns false if it does not fit into one.
bool pipe_in(const std::string& content) {
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_NONBLOCK) == 0, "the system has a pipe to spare");
  const Descriptor out(ends[0]);
  const Descriptor in(ends[1]);
  ::dup2(out.get(), STDIN_FILENO);
  return ::write(in.get(), content.data(), content.size()) == std::ssize(content);
}

/// Readers seek in a file and buffer a pipe, so both are tried.
void read_both_ways(const std::string& content, const SourceOptions& options) {
  static const SteadyFolder folder;
  const auto frames_of = [&](const std::string& name) {
    return read_frames(name, content.size(), options);
  };
  const std::string path = folder.write("input", content);
  if (!pipe_in(content)) {
    frames_of(path);
    return;
  }
  std::optional<std::string> piped;
  try {
    piped = frames_of("-");
  } catch (const Error& error) {
    require(error.fault() == Fault::input || error.fault() == Fault::argument, error.what());
  }
  // Of a damaged file some frames may be saved, where a pipe fails.
  const std::string from_file = frames_of(path);
  require(!piped || from_file == piped, "a pipe gives the frames that a file gives");
}

void read_file(const std::string& content) {
  read_both_ways(content, {});
}

Target y4m_target() {
  return {"y4m",
          read_file,
          {"YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg XCOLORRANGE=FULL\nFRAME\nabcdefFRAME\nghijkl",
           "YUV4MPEG2 W3 H1\nFRAME Xa\nabcdefgFRAME\nabcdefg"}};
}

Target pnm_target() {
  return {"pnm",
          read_file,
          {"P5\n# note\n2 2\n255\nabcdP5 2 2 255 efgh", "P6 1 1 65535\r\nabcdef",
           "P2 2 2 1023 1 20 300 # note\n1000\n", "P3 1 1 9 1 2 3"}};
}

/// Headerless frames are where the signatures of foreign files are looked for. The seeds are near
/// misses of those that take more than a comparison.
Target headerless_target() {
  const auto read = [](const std::string& content) {
    read_both_ways(content, {.format = &find_format("bggr8"), .size = Size{4, 2}});
  };
  std::vector seeds{"\xff\xd8\xff\x10\2"s, "\x1f\x8b\x08\x40"s, "\0\0\0\1\x67\x64\1\x28"s,
                    "\0\0\1\x46\1\x10"s,   "\x47\x40\x11"s,     "BM"s,
                    "\x93NUMPX\1\0v\0"s};
  for (std::string& seed : seeds) seed.resize(16);
  seeds.emplace_back(320, 'a');
  return {"headerless", read, seeds};
}

Target sequence_target() {
  const auto read = [](std::string pattern) {
    static const auto folder = [] {
      auto made = std::make_unique<SteadyFolder>();
      for (const char* name : {"a1.pgm", "a03.pgm", "a99999999999999999999.pgm", "b1", "b01", "%7",
                               "18446744073709551615", "0"}) {
        made->write(name, "P5 1 1 255 a");
      }
      return made;
    }();
    std::erase(pattern, '/');  // It stays in the folder.
    if (pattern.starts_with("..")) return;
    require(!read_frames(folder->path(pattern), 8, {}).empty(), "a sequence has a frame");
  };
  return {"sequence", read, {"a{frame}.pgm", "a%04d.pgm", "%%%d", "%d", "[a-b]?*.p*"}};
}

#if FRAMELANE_HAS_FFMPEG
/// No mutation would get past the checksums, so those of the first picture are mended.
void read_png(std::string file) {
  constexpr size_t signature_bytes = 8;
  constexpr size_t framing = 12;
  for (size_t at = signature_bytes; at + framing <= file.size();) {
    auto* const chunk = reinterpret_cast<uint8_t*>(&file[at]);
    const size_t length = AV_RB32(chunk);
    at += framing + length;
    if (at > file.size()) break;
    const uint32_t sum = ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U, chunk + 4, 4 + length);
    AV_WB32(chunk + 8 + length, sum);
  }
  read_file(file);
}

/// The still picture of 2x2 pixels as three frames, one for each disposal, turned by an Exif tag.
std::string animated(const std::string& still) {
  const size_t data_at = still.find("IDAT") - 4;
  const std::string data = still.substr(data_at + 8, AV_RB32(&still[data_at]));
  const auto control = [](char disposal, char blends) {
    return png_chunk("fcTL",
                     "\0\0\0\0\0\0\0\2\0\0\0\2\0\0\0\0\0\0\0\0\0\1\0\x19"s + disposal + blends);
  };
  const std::string later = png_chunk("fdAT", "\0\0\0\0"s + data);
  return still.substr(0, data_at) +
         png_chunk("eXIf", "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s) +
         png_chunk("acTL", "\0\0\0\3\0\0\0\0"s) + control(2, 0) + png_chunk("IDAT", data) +
         control(1, 1) + later + control(0, 1) + later + png_chunk("IEND", "");
}

Target png_target() {
  const std::string grey = png({2, 2}, 16, 0, "\0abcd\0efgh"s);
  return {"png",
          read_png,
          {grey + grey, png({2, 1}, 4, 3, "\0\1"s, "abcdef"), animated(grey),
           animated(png({2, 2}, 8, 6, "\0abcdefgh\0ijklmnop"s)),
           animated(png({2, 2}, 8, 3, "\0\0\1\0\1\0"s, "abcdef"))}};
}
#endif

#if FRAMELANE_HAS_TIFF
Target tiff_target() {
  const Page strips{.size = {3, 4}, .bits = 12, .segment = {3, 3}};
  return {"tiff",
          read_file,
          {tiff({strips, strips}, true), tiff({{.size = {2, 2}, .channels = 3, .planar = true}}),
           tiff({{.size = {18, 2}, .bits = 2, .segment = {16, 16}, .tiled = true}})}};
}

/// The input describes a file with two directories, or one if it has an odd length.
Target tiff_stack_target() {
  const auto read = [](const std::string& description) {
    constexpr int description_tag = 270;
    Field text{byte, {description.begin(), description.end()}};
    text.values.push_back(0);
    const Page plain{.size = {2, 2}, .bits = 8};
    Page first = plain;
    first.fields[description_tag] = text;
    read_file(description.size() % 2 == 0 ? tiff({first, plain}) : tiff({first}));
  };
  return {
      "tiff_stack",
      read,
      {"ImageJ=1.53\nimages=2\nchannels=1\nframes=2\nfinterval=40\ntunit=ms\nfps=0\n",
       "ImageJ=1.53\nimages=2\n", R"({"shape": [2, 1, 2, 2], "axes": "TCYX", "truncated": false})",
       R"(<OME UUID="a"><Pixels DimensionOrder="XYTCZ" SizeC="2" SizeT="2" SizeZ="1" )"
       R"(TimeIncrement="2" TimeIncrementUnit="ms"><TiffData FirstC="0" PlaneCount="2">)"
       R"(<UUID>a</UUID></TiffData><TiffData FirstC="1"><UUID>b</UUID></TiffData></Pixels>)"}};
}
#endif

#if FRAMELANE_HAS_DNG
Target dng_target() {
  const Fields levels{{50712, {word, {9, 99, 999}}},              // LinearizationTable
                      {50713, {word, {1, 2}}},                    // BlackLevelRepeatDim
                      {50714, {fraction, {1, 1, 5, 2}}},          // BlackLevel
                      {50716, {signed_fraction, {1, 1, -1, 1}}},  // BlackLevelDeltaV
                      {50717, {word, {900}}},                     // WhiteLevel
                      {50829, {dword, {1, 1, 3, 4}}}};            // ActiveArea
  const Field identity{signed_fraction, {1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1}};
  const Fields shot{{274, {word, {3}}},                       // Orientation
                    {50721, identity},                        // ColorMatrix1
                    {50728, {fraction, {1, 2, 1, 1, 2, 3}}},  // AsShotNeutral
                    {51044, {signed_fraction, {25, 1}}}};     // FrameRate
  const Fields two_lights{{50721, identity},                  // ColorMatrix1
                          {50722, identity},                  // ColorMatrix2
                          {50729, {fraction, {1, 3, 1, 3}}},  // AsShotWhiteXY
                          {50778, {word, {17}}},              // CalibrationIlluminant1
                          {50779, {word, {21}}}};             // CalibrationIlluminant2
  const Fields linear_raw{{262, {word, {34892}}}};
  return {"dng",
          read_file,
          {dng({.size = {4, 4}, .bits = 10, .fields = levels}, shot),
           dng({.size = {24, 24}, .bits = 12, .segment = {24, 12}, .jpeg_components = 2}, {}, true),
           dng({.size = {2, 2}, .channels = 3, .fields = linear_raw}, two_lights)}};
}

/// The input is the one strip of a picture, which is lossy if the length is odd.
Target dng_jpeg_target() {
  static constexpr Size size{24, 24};
  const auto read = [](const std::string& stream) {
    Page page{.size = size, .streams = {stream}, .fields = {{259, {word, {7}}}}};
    if (stream.size() % 2 != 0) page = lossy_page(size, {stream});
    read_file(dng(page));
  };
  const auto sized = [](std::string stream, size_t parity) {
    return stream.append((stream.size() + parity) % 2, '\0');
  };
  return {
      "dng_jpeg",
      read,
      {sized(lossless_jpeg(ramp(24 * 24, 12), 24, 12, 2), 0),
       sized(lossless_jpeg(ramp(24 * 24, 16), 48, 16, 1), 0),
       sized(flat_jpeg({48, 16}, 12, {1000}), 0), sized(flat_jpeg(size, 8, {55, 128, 128}), 1)}};
}
#endif

}  // namespace

std::vector<Target> file_targets() {
  std::vector targets{y4m_target(), pnm_target(), headerless_target(), sequence_target()};
#if FRAMELANE_HAS_FFMPEG
  targets.push_back(png_target());
#endif
#if FRAMELANE_HAS_TIFF
  targets.insert(targets.end(), {tiff_target(), tiff_stack_target()});
#endif
#if FRAMELANE_HAS_DNG
  targets.insert(targets.end(), {dng_target(), dng_jpeg_target()});
#endif
  return targets;
}

}  // namespace fl::fuzz
