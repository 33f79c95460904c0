#include "input/y4m.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace fl {
namespace {

constexpr std::string_view signature = "YUV4MPEG2 ";

/// In the order of Siting, and then a synonym.
constexpr std::array<std::pair<std::string_view, Siting>, 4> chroma_tags{{
    {"420mpeg2", Siting::left},
    {"420jpeg", Siting::center},
    {"420paldv", Siting::top_left},
    {"420", Siting::center},
}};

constexpr size_t longest_line = 4096;

/// The line ahead, with its end. Nothing if the input ends first, or the line is unreasonably long.
std::optional<std::string_view> peek_line(InputFile& file, size_t shortest) {
  for (size_t length = shortest; length <= longest_line; ++length) {
    const std::string_view line = file.peek(length);
    if (line.size() < length) break;
    if (line.ends_with('\n')) return line;
  }
  return std::nullopt;
}

class Y4mReader final : public Reader {
 public:
  Y4mReader(InputFile file, const SourceOptions& options) : file_(std::move(file)) {
    info_.spec = {&find_format("i420"), {}, {.siting = Siting::center}};
    read_header();
    if ((options.format && options.format != info_.spec.format) ||
        (options.size && options.size != info_.spec.size) || options.stride || options.offset ||
        options.shift) {
      fail(Fault::argument,
           "{} is Y4M and holds {}; leave out the size, format, stride, offset and shift",
           file_.name(), describe(info_.spec));
    }
    if (file_.peek(1).empty())
      fail(Fault::input, "{} has a Y4M header and no frames", file_.name());
    if (const std::optional<int64_t> bytes = file_.remaining()) {
      start_ = file_.tell();
      count_frames(*bytes, options);
    }
    // The header alone decides how much is allocated, so a pipe must first deliver a whole frame.
    const auto needed = std::min<int64_t>(layout().bytes(), InputFile::pipe_limit);
    if (const int64_t bytes = file_.available(needed); bytes < needed) {
      fail(Fault::input, "{} ends {} bytes into its first {} frame", file_.name(), bytes,
           describe(info_.spec));
    }
  }

  SourceInfo info() const override { return info_; }
  Layout layout() const override { return Layout::continuous(info_.spec); }

  std::optional<int64_t> length() override {
    if (info_.frames || !file_.remaining()) return info_.frames;
    if (offsets_.empty()) list_frames();
    return std::ssize(offsets_);
  }

  void seek(int64_t index) override {
    file_.seek(info_.frames ? start_ + index * plain_step() : offsets_.at(index));
  }

  bool await_frame(Deadline deadline) override {
    return file_.await(deadline, [&] {
      const size_t line = peek_line(file_, y4m_frame_header.size()).value_or("").size();
      file_.available(static_cast<int64_t>(line + layout().bytes()));
    });
  }

  bool read(int64_t index, const Image& image) override {
    if (file_.peek(1).empty() && !info_.frames) return false;
    const std::optional<std::string_view> line = peek_line(file_, y4m_frame_header.size());
    if (line ? !line->starts_with("FRAME") : file_.held() >= longest_line) {
      fail(Fault::input, "{} is damaged: no FRAME marker follows {}", file_.name(),
           count_of(index, "whole frame"));
    }
    std::array<uint8_t, longest_line> marker{};
    file_.read(std::span(marker).first(line ? line->size() : file_.held()));
    read_frame(file_, index, {image.planes[0].data, layout().bytes()});
    return true;
  }

 private:
  void read_header() {
    const std::optional<std::string_view> line = peek_line(file_, signature.size());
    if (!line) fail(Fault::input, "the Y4M header of {} has no end", file_.name());
    for (std::string_view rest = line->substr(signature.size()); !rest.empty();) {
      const std::string_view field = rest.substr(0, rest.find_first_of(" \t\r\n"));
      rest.remove_prefix(std::min(rest.size(), field.size() + 1));
      if (!field.empty()) read_field(field);
    }
    file_.skip(std::ssize(*line));
    // In files older than the C field, XYSCSS says how the chroma is sampled.
    if (!has_chroma_ && subsampling_) info_.spec.colour.siting = siting_of(*subsampling_);
    // Release 8423d37 left BT.709 untagged. FFmpeg's untagged files are BT.601, and differ in
    // having XYSCSS.
    if (!matrix_ && has_range_ && !subsampling_) matrix_ = Matrix::bt709;
    Colour& colour = info_.spec.colour;
    colour = matrix_ ? colour.with_matrix(*matrix_) : colour.untagged();
    try {
      validate(info_.spec);
    } catch (const Error& error) {
      fail(Fault::input, "in the Y4M header of {}, {}", file_.name(), error.what());
    }
  }

  void read_field(std::string_view field) {
    const std::string_view value = field.substr(1);
    const auto number = [&](std::string_view text) {
      const std::optional<int> parsed = parse_number<int>(text);
      if (!parsed || *parsed < 0) {
        fail(Fault::input, "the Y4M header of {} has a bad field {}", file_.name(),
             in_quotes(field));
      }
      return *parsed;
    };
    const auto ratio = [&] {
      const size_t colon = std::min(value.find(':'), value.size());
      return std::pair{number(value.substr(0, colon)),
                       number(value.substr(std::min(colon + 1, value.size())))};
    };
    switch (field[0]) {
      case 'W': info_.spec.size.width = number(value); break;
      case 'H': info_.spec.size.height = number(value); break;
      case 'C':
        info_.spec.colour.siting = siting_of(value);
        has_chroma_ = true;
        break;
      case 'F':
        if (const auto [frames, seconds] = ratio(); frames > 0 && seconds > 0) {
          info_.rate = FrameRate::from_fps(static_cast<double>(frames) / seconds);
          info_.rate_is_known = true;
        } else {
          warn("{} does not give its frame rate ({})", file_.name(), field);
        }
        break;
      case 'A':
        if (const auto [across, down] = ratio(); across != down) {
          warn("{} has {}:{} pixels; the output says they are square", file_.name(), across, down);
        }
        break;
      case 'I':
        if (value != "p" && value != "?") {
          warn("{} is interlaced; its frames are treated as progressive", file_.name());
        }
        break;
      case 'X': read_extension(field); break;
      default:
        fail(Fault::input, "the Y4M header of {} has a bad field {}", file_.name(),
             in_quotes(field));
    }
  }

  void read_extension(std::string_view field) {
    const std::string text = lower_case(field);
    const std::string name = text.substr(0, text.find('='));
    const std::string value = text.substr(std::min(name.size() + 1, text.size()));
    const auto is_second_of = [&](std::string_view first, std::string_view second) {
      if (value != first && value != second) {
        fail(Fault::input, "the Y4M header of {} has {}; only {} and {} are read", file_.name(),
             in_quotes(field), first, second);
      }
      return value == second;
    };
    if (name == "xcolorrange") {
      info_.spec.colour.range = is_second_of("limited", "full") ? Range::full : Range::limited;
      has_range_ = true;
    } else if (name == "xmatrix") {
      matrix_ = is_second_of("bt601", "bt709") ? Matrix::bt709 : Matrix::bt601;
    } else if (name == "xyscss") {
      subsampling_ = value;
    }
  }

  Siting siting_of(std::string_view tag) const {
    for (const auto& [name, siting] : chroma_tags) {
      if (name == tag) return siting;
    }
    fail(Fault::input, "{} holds {} samples; {}", file_.name(), in_quotes(tag),
         FRAMELANE_HAS_FFMPEG ? "no layout has that name"
                              : "a build without FFmpeg reads only 8-bit 4:2:0 Y4M");
  }

  int64_t plain_step() const {
    return static_cast<int64_t>(y4m_frame_header.size() + layout().bytes());
  }

  /// Finds the whole frames of a file whose FRAME lines carry parameters.
  void list_frames() {
    const int64_t back = file_.tell();
    for (file_.seek(start_); const auto line = peek_line(file_, y4m_frame_header.size());) {
      const auto step = static_cast<int64_t>(line->size() + layout().bytes());
      if (!line->starts_with("FRAME") || file_.remaining() < step) break;
      file_.seek(offsets_.emplace_back(file_.tell()) + step);
    }
    file_.seek(back);
  }

  /// Counts the frames from the file's length. That is impossible if the FRAME lines carry
  /// parameters, but almost no writer adds any.
  void count_frames(int64_t bytes, const SourceOptions& options) {
    const int64_t step = plain_step();
    const std::string_view marker = file_.peek(y4m_frame_header.size());
    if ((marker == "FRAME " || marker == "FRAME\r") && bytes > step) return;
    const int64_t whole = bytes / step;
    if (bytes % step != 0) {
      const std::string message = fmt::format(
          "{} is not a whole number of {} frames: {} bytes after the header = {} x {} + {} left "
          "over.",
          file_.name(), describe(info_.spec), bytes, whole, step, bytes % step);
      if (whole == 0) throw Error(Fault::input, message);
      if (options.frames == 0) throw FaultAfterFrames(Fault::input, message, whole);
      if (options.frames > whole) warn("{} Only its whole frames are read.", message);
    }
    info_.frames = whole;
  }

  InputFile file_;
  SourceInfo info_;
  int64_t start_ = 0;             ///< Of the first frame, in a file.
  std::vector<int64_t> offsets_;  ///< Of each frame, if they differ in length.
  std::optional<Matrix> matrix_;
  bool has_range_ = false;
  bool has_chroma_ = false;
  std::optional<std::string> subsampling_;
};

}  // namespace

std::string y4m_stream_header(const ImageSpec& spec, FrameRate rate) {
  const Colour colour = spec.colour;
  const std::string_view chroma = chroma_tags.at(static_cast<size_t>(colour.siting)).first;
  constexpr std::array subsamplings{"XYSCSS=420MPEG2", "XYSCSS=420JPEG", "XYSCSS=420PALDV"};
  const char* const last = colour.origin == MatrixOrigin::untagged
                               ? subsamplings.at(static_cast<size_t>(colour.siting))
                           : colour.matrix == Matrix::bt601 ? "XMATRIX=BT601"
                                                            : "XMATRIX=BT709";
  // FFmpeg reads no more than 96 bytes of a header, so XYSCSS is there only where it is needed.
  return fmt::format("{}W{} H{} F{}:{} Ip A1:1 C{} XCOLORRANGE={} {}\n", signature, spec.size.width,
                     spec.size.height, rate.numerator, rate.denominator, chroma,
                     colour.range == Range::full ? "FULL" : "LIMITED", last);
}

std::string y4m_header_with_rate(std::string header, FrameRate rate) {
  const size_t start = header.find(" F");
  const size_t room = header.find(" C") - start;
  std::string fields = fmt::format(" F{}:{}", rate.numerator, rate.denominator);
  for (const std::string_view field : {" Ip", " A1:1"}) {
    if (fields.size() + field.size() <= room) fields += field;
  }
  if (fields.size() > room) return header;
  fields.resize(room, ' ');
  return header.replace(start, room, fields);
}

bool is_y4m(InputFile& file) {
  return file.peek(signature.size()) == signature;
}

std::optional<SourceOptions> options_for_other_y4m(InputFile& file, SourceOptions options) {
  const std::string header = lower_case(peek_line(file, signature.size()).value_or(""));
  const auto has = [&](std::string_view text) { return header.find(text) != std::string::npos; };
  const std::string field = has(" c") ? " c" : " xyscss=";
  const bool is_other =
      std::ranges::any_of(std::array{"mono", "411", "422", "444", "420p9", "420p1"},
                          [&](const char* layout) { return has(field + layout); });
  if (!is_other) return std::nullopt;
  if (!options.matrix && has(" xmatrix=bt709")) options.matrix = Matrix::bt709;
  if (!options.matrix && has(" xmatrix=bt601")) options.matrix = Matrix::bt601;
  return options;
}

std::unique_ptr<Reader> open_y4m(InputFile file, const SourceOptions& options) {
  return std::make_unique<Y4mReader>(std::move(file), options);
}

}  // namespace fl
