#include "input/foreign_files.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/error.hpp"
#include "base/spelling.hpp"

namespace fl {
namespace {

using namespace std::string_view_literals;

/// A file's first bytes. Beyond their end nothing matches.
struct Start {
  std::string_view bytes;

  int operator[](size_t at) const {
    return at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : -1;
  }
  bool has(std::string_view text, size_t at = 0) const {
    return bytes.substr(std::min(at, bytes.size())).starts_with(text);
  }
  bool has_any(std::initializer_list<std::string_view> texts, size_t at = 0) const {
    return std::ranges::any_of(texts, [&](std::string_view text) { return has(text, at); });
  }
  bool is_any(std::initializer_list<int> values, size_t at) const {
    return std::ranges::count(values, (*this)[at]) > 0;
  }
};

// Raw samples can match a short signature by chance: bright ones JPEG's, and dark ones an Annex B
// start code. For these formats, the fields that follow must be right too.

bool is_jpeg(Start start) {
  const bool short_segment = start[3] >= 0xc0 && start[3] < 0xff && start.is_any({0, 1}, 4);
  return start.has("\xff\xd8\xff") &&
         (short_segment || start.has_any({"Exif", "JFIF", "http", "ICC_", "Phot", "MPF"}, 6));
}

bool is_gzip(Start start) {
  const bool known_system = (start[9] >= 0 && start[9] < 20) || start[9] == 255;
  return start.has("\x1f\x8b\x08") && start[3] < 32 && start.is_any({0, 2, 4}, 8) && known_system;
}

bool is_annex_b(Start start) {
  const size_t prefix = start.has("\0\0\0\1"sv) ? 4 : start.has("\0\0\1"sv) ? 3 : 0;
  if (prefix == 0) return false;
  const Start nal{start.bytes.substr(prefix)};
  const auto next_nal_at = [&](size_t at) { return nal.has_any({"\0\0\0\1"sv, "\0\0\1"sv}, at); };
  const bool h264_sps = nal.is_any({0x27, 0x47, 0x67}, 0) &&
                        nal.is_any({44, 66, 77, 88, 100, 110, 122, 244}, 1) && nal[2] % 4 == 0 &&
                        nal[3] >= 9 && nal[3] <= 62;
  const bool h264_aud = nal[0] == 9 && nal[1] % 32 == 16 && next_nal_at(2);
  const bool h264_sei = nal.has("\x06\x05\xff\xff");
  const bool hevc_vps = nal.has("\x40\x01") && nal.has("\xff\xff", 4);
  const bool hevc_aud = nal.has("\x46\x01") && nal[2] % 32 == 16 && next_nal_at(3);
  return h264_sps || h264_aud || h264_sei || hevc_vps || hevc_aud;
}

/// A transport stream starts with its PAT or its SDT.
bool is_mpeg(Start start) {
  return (start.has("\x47\x40\0"sv) && start.has("\0\0\xb0"sv, 4)) ||
         (start.has("\x47\x40\x11") && start.has("\0\x42\xf0"sv, 4)) ||
         (start.has("\0\0\1\xba"sv) && start.is_any({0x21, 0x44}, 4));
}

bool is_bmp(Start start) {
  return start.has("BM") && start.has("\0\0\0\0"sv, 6) && start.has("\0\0"sv, 12) &&
         start.is_any({12, 40, 56, 108, 124}, 14);
}

struct Foreign {
  std::string_view kind;
  std::string advice;
  bool may_hold_samples = false;  ///< Uncompressed, after a header.
  bool is_for_ffmpeg = false;
};

std::optional<Foreign> identify(Start start, const std::string& file) {
  const auto for_ffmpeg = [](std::string_view kind, bool may_hold_samples = false) {
    return Foreign{kind,
                   FRAMELANE_HAS_FFMPEG
                       ? "it is damaged, or the installed FFmpeg cannot read that kind"
                       : "this build has no FFmpeg to read it",
                   may_hold_samples, true};
  };
  const auto compressed = [&](std::string_view kind, std::string_view program) {
    return Foreign{kind, fmt::format("pipe it in from `{} -dc {}`", program, file)};
  };
  const auto archive = [](std::string_view kind) {
    return Foreign{kind, "take the frames out of it first", true};
  };

  if (is_jpeg(start)) return for_ffmpeg("JPEG");
  if (start.has_any({"\0\0\0\x0cjP  "sv, "\xff\x4f\xff\x51\0"sv})) return for_ffmpeg("JPEG 2000");
  if (start.has("\0\0\0\x0cJXL "sv)) return for_ffmpeg("JPEG XL");
  if (start.has("RIFF") && start.has("WEBP", 8)) return for_ffmpeg("WebP");
  if (start.has_any({"GIF87a", "GIF89a"})) return for_ffmpeg("GIF");
  if (start.has("\x76\x2f\x31\x01\x02")) return for_ffmpeg("OpenEXR");
  if (is_bmp(start)) return for_ffmpeg("BMP", true);
  if (start.has("P7\nWIDTH")) return for_ffmpeg("PAM", true);
  if (start.has("SIMPLE  =")) return for_ffmpeg("FITS", true);
  if (start.has("LUCAM-RECORDER")) return for_ffmpeg("SER", true);

  if (start.has("\0\0"sv) && start.has_any({"ftyp", "styp", "moov", "moof", "wide"}, 4)) {
    return for_ffmpeg("MP4, QuickTime or HEIF", true);
  }
  if (start.has("RIFF") && start.has("AVI ", 8)) return for_ffmpeg("AVI", true);
  if (start.has("\x1a\x45\xdf\xa3")) return for_ffmpeg("Matroska or WebM", true);
  if (is_annex_b(start)) return for_ffmpeg("an H.264 or HEVC stream");
  if (is_mpeg(start)) return for_ffmpeg("an MPEG stream");
  if (start.has("FLV\1") && start.has("\0\0\0\x09"sv, 5)) return for_ffmpeg("FLV");
  if (start.has("OggS\0\2"sv)) return for_ffmpeg("Ogg");
  if (start.has("nut/multimedia container")) return for_ffmpeg("NUT", true);
  if (start.has("\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02")) return for_ffmpeg("MXF", true);
  if (start.has("DKIF\0\0"sv)) return for_ffmpeg("IVF");
  if (start.has("\x30\x26\xb2\x75\x8e\x66\xcf\x11")) return for_ffmpeg("ASF");

  if (is_gzip(start)) return compressed("compressed with gzip", "gzip");
  if (start.has("\x28\xb5\x2f\xfd")) return compressed("compressed with zstd", "zstd");
  if (start.has("\xfd\x37zXZ\0"sv)) return compressed("compressed with xz", "xz");
  if (start.has("\x5d\0\0"sv) && start.has("\xff\xff\xff\xff\xff\xff\xff\xff\0"sv, 5)) {
    return compressed("compressed with LZMA", "xz");
  }
  if (start.has("BZh") && start.has("1AY&SY", 4)) {
    return compressed("compressed with bzip2", "bzip2");
  }
  if (start.has("\x04\x22\x4d\x18") && start[4] / 64 == 1) {
    return compressed("compressed with LZ4", "lz4");
  }

  if (start.has("PK\3\4") && start[5] == 0) return archive("a zip archive");
  if (start.has("7z\xbc\xaf\x27\x1c")) return archive("a 7z archive");
  if (start.has("Rar!\x1a\x07")) return archive("a RAR archive");
  if (start.has("ustar", 257)) return archive("a tar archive");
  if (start.has("\x89HDF\r\n\x1a\n")) return archive("HDF5");
  if (start.has_any({"#ROSBAG V", "\x89MCAP"})) return archive("a ROS recording");
  if (start.has_any({"FUJIFILMCCD-RAW", "IIRO\x08\0"sv, "IIU\0\x18\0"sv})) {
    return Foreign{"a camera's own raw file", "convert it to DNG", true};
  }
  if (start.has("\x93NUMPY")) {
    if (start.bytes.find("'fortran_order': True") != std::string_view::npos) {
      return Foreign{"a NumPy array stored by columns", "write it with its method tofile()"};
    }
    const int header = (start[6] == 1 ? 10 : 12) + start[8] + 256 * start[9];
    return Foreign{"a NumPy array", option("offset", header) + " skips its header", true};
  }
  return std::nullopt;
}

std::optional<Foreign> identify(InputFile& file, int64_t offset) {
  // A pipe's first frame may be short and its second late, so the wait for more is brief.
  constexpr int timeout_ms = 50;
  std::array<uint8_t, 512> bytes{};
  file.await(Deadline::after_ms(timeout_ms), [&] { file.available(std::ssize(bytes)); });
  const size_t count = file.remaining() ? bytes.size() : std::min(bytes.size(), file.held());
  const Start start{
      {reinterpret_cast<const char*>(bytes.data()), file.peek_at(0, {bytes.data(), count})}};

  std::optional<Foreign> foreign = identify(start, file.name_in_commands());
  if (foreign && foreign->may_hold_samples && offset > 0) foreign.reset();
  return foreign;
}

}  // namespace

bool has_video_signature(InputFile& file, int64_t offset) {
  const std::optional<Foreign> foreign = identify(file, offset);
  return foreign && foreign->is_for_ffmpeg;
}

void refuse_foreign_file(InputFile& file, int64_t offset) {
  const std::optional<Foreign> foreign = identify(file, offset);
  if (!foreign) return;
  fail(foreign->is_for_ffmpeg && !FRAMELANE_HAS_FFMPEG ? Fault::unavailable : Fault::input,
       "{} is {}, not headerless frames; {}", file.name(), foreign->kind, foreign->advice);
}

}  // namespace fl
