#include "input/headerless_reader.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "input/foreign_files.hpp"
#include "input/row_padding.hpp"

namespace fl {
namespace {

bool rows_run_on(const ImageSpec& spec, size_t stride) {
  return stride == 0 && spec.format->samples.rows_run_on(spec.size.width);
}

int64_t bytes_in_file(const ImageSpec& spec, size_t stride) {
  return static_cast<int64_t>(rows_run_on(spec, stride) ? run_on_bytes(spec)
                                                        : Layout::pitched(spec, stride).bytes());
}

/// The sizes closest to the declared one whose frames would fill `bytes` exactly.
std::vector<std::string> sizes_that_fit(const ImageSpec& declared, size_t stride, int64_t bytes) {
  constexpr size_t most = 3;
  const auto distance = [&](Size size) {
    return std::abs(size.width - declared.size.width) +
           std::abs(size.height - declared.size.height);
  };
  // A frame's bytes are a multiple of its height: of half of it in 4:2:0, and of a quarter where
  // packed rows run on.
  std::vector<int> heights;
  for (int height = 4; height <= max_picture_side; ++height) {
    if (4 * bytes % height == 0) heights.push_back(height);
  }
  std::vector<Size> sizes;
  const int narrowest = stride > 0 ? declared.size.width : std::max(4, declared.size.width / 4);
  const int widest = stride > 0 ? narrowest : std::min(max_picture_side, declared.size.width * 4);
  for (const int height : heights) {
    if (height < declared.size.height / 4 || height > declared.size.height * 4) continue;
    for (int width = narrowest; width <= widest; ++width) {
      const ImageSpec spec{declared.format, {width, height}};
      if (bytes % bytes_in_file(spec, stride) == 0) sizes.push_back(spec.size);
    }
  }
  std::ranges::stable_sort(sizes, {}, distance);

  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(most, sizes.size()); ++i) {
    const int64_t frames = bytes / bytes_in_file({declared.format, sizes[i]}, stride);
    texts.push_back(
        fmt::format("{}x{} ({})", sizes[i].width, sizes[i].height, count_of(frames, "frame")));
  }
  return texts;
}

std::string probe_advice(const InputFile& file) {
  return fmt::format("`framelane probe {}` finds the likely layout.", file.name_in_commands());
}

class HeaderlessReader final : public Reader {
 public:
  HeaderlessReader(InputFile file, const ImageSpec& spec, const SourceOptions& options)
      : file_(std::move(file)),
        info_{spec},
        layout_(Layout::pitched(spec, options.stride)),
        frame_bytes_(bytes_in_file(spec, options.stride)),
        has_stride_(options.stride != 0),
        first_file_(options.frames_before == 0),
        run_on_(rows_run_on(spec, options.stride)) {
    if (file_.skip(options.offset) < options.offset || file_.peek(1).empty()) {
      fail(Fault::input, "{} has nothing after the offset of {} bytes", file_.name(),
           options.offset);
    }
    if (const std::optional<int64_t> bytes = file_.remaining()) {
      start_ = file_.tell();
      info_.frames = *bytes / frame_bytes_;
      if (*bytes % frame_bytes_ != 0) examine_remainder(*bytes, options);
    }
  }

  SourceInfo info() const override { return info_; }
  Layout layout() const override { return layout_; }

  std::optional<int64_t> length() override { return info_.frames; }
  void seek(int64_t index) override { file_.seek(start_ + index * frame_bytes_); }

  bool await_frame(Deadline deadline) override {
    return file_.await(deadline, [&] { file_.available(frame_bytes_); });
  }

  bool read(int64_t index, const Image& image) override {
    if (file_.peek(1).empty() && !info_.frames) return false;
    if (run_on_) {
      joined_rows_.resize(frame_bytes_);
      read_frame(file_, index, joined_rows_);
      separate_rows(joined_rows_.data(), image);
    } else {
      read_frame(file_, index, {image.planes[0].data, layout_.bytes()});
      if (index == 0 && std::exchange(first_file_, false) && !has_stride_) notice_padding(image);
    }
    return true;
  }

 private:
  int64_t row_bytes() const { return static_cast<int64_t>(info_.spec.extent(0).row_bytes); }

  /// Those of `strides` with which the frames fill `bytes` exactly.
  std::vector<int64_t> that_fit(std::vector<int64_t> strides, int64_t bytes) const {
    std::erase_if(strides,
                  [&](int64_t stride) { return bytes % bytes_in_file(info_.spec, stride) != 0; });
    return strides;
  }

  /// Warns if the first frame's samples look padded. A pipe has no length that would show that, and
  /// a file's length may fit both with and without padding.
  void notice_padding(const Image& first) const {
    std::vector<int64_t> strides = aligned_strides(row_bytes());
    if (info_.frames) strides = that_fit(strides, file_.remaining().value() + frame_bytes_);
    const std::span bytes(first.planes[0].data, layout_.bytes());
    if (const std::optional<int64_t> stride = evident_stride(bytes, row_bytes(), strides)) {
      warn("the rows of {} seem to be padded; if the picture is sheared, give {}", file_.name(),
           option("stride", *stride));
    }
  }

  /// Of all strides up to twice a row that fit the file, the one that the samples confirm.
  std::optional<int64_t> stride_of_samples(int64_t bytes) {
    constexpr int64_t most_bytes = 4 << 20;
    constexpr size_t most_strides = 256;
    std::vector<int64_t> strides(std::min<int64_t>(row_bytes(), 1 << 16));
    std::iota(strides.begin(), strides.end(), row_bytes() + 1);
    strides = that_fit(strides, bytes);
    strides.resize(std::min(strides.size(), most_strides));
    std::vector<uint8_t> start(std::min(frame_bytes_, most_bytes));
    start.resize(file_.peek_at(0, start));
    return evident_stride(start, row_bytes(), strides);
  }

  /// Throws, unless a limit on the frames says that the file is known to be cut short.
  void examine_remainder(int64_t bytes, const SourceOptions& options) {
    const int64_t whole = bytes / frame_bytes_;
    std::string message = fmt::format(
        "{} is not a whole number of {} frames: {} bytes{} = {} x {} + {} left over.", file_.name(),
        describe(info_.spec), bytes, options.offset > 0 ? " after the offset" : "", whole,
        frame_bytes_, bytes % frame_bytes_);
    const auto stride_advice = [&](int64_t stride) {
      return fmt::format("{} ({})", option("stride", stride),
                         count_of(bytes / bytes_in_file(info_.spec, stride), "frame"));
    };
    if (const auto stride = has_stride_ ? std::nullopt : stride_of_samples(bytes)) {
      fail(Fault::input, "{} Its rows are padded: give {}.", message, stride_advice(*stride));
    }
    if (options.frames > 0 && whole > 0) {
      if (options.frames > whole) warn("{} Only its whole frames are read.", message);
      return;
    }

    std::vector<std::string> strides;
    for (const int64_t stride : that_fit(aligned_strides(row_bytes()), bytes)) {
      strides.push_back(stride_advice(stride));
    }
    if (!strides.empty()) {
      message += fmt::format(" If its rows are padded, give {}.", list_alternatives(strides));
    }
    const std::vector<std::string> sizes = sizes_that_fit(info_.spec, options.stride, bytes);
    message += sizes.empty() ? " No size near it fits; check the format, stride and offset."
                             : " The nearest sizes that fit: " + list_alternatives(sizes) + ".";
    message.append(" ").append(probe_advice(file_));
    if (whole == 0) throw Error(Fault::input, message);
    throw FaultAfterFrames(Fault::input, message + " If it is cut short,", whole);
  }

  InputFile file_;
  SourceInfo info_;
  Layout layout_;
  int64_t frame_bytes_;
  int64_t start_ = 0;  ///< Of the first frame, in a file.
  bool has_stride_;
  bool first_file_;
  bool run_on_;
  std::vector<uint8_t> joined_rows_;
};

}  // namespace

std::unique_ptr<Reader> open_headerless(InputFile file, const SourceOptions& options) {
  refuse_foreign_file(file, options.offset);
  if (!options.size || !options.format) {
    const std::string format = option("format", "bggr8");
    const std::string size =
        spelled("width = 2064, height = 1544", "size=(2064, 1544)", "--size 2064x1544");
    fail(Fault::argument,
         "{} is not a video or a picture of a known kind, so it is read as headerless frames; give "
         "{}. {}",
         file.name(),
         options.size     ? "their format, such as " + format
         : options.format ? "their size, such as " + size
                          : "their size and format, such as " + both_options(size, format),
         probe_advice(file));
  }
  const PixelFormat* const format =
      options.shift != 0 ? &with_shift(*options.format, options.shift) : options.format;
  return std::make_unique<HeaderlessReader>(std::move(file), ImageSpec{format, *options.size},
                                            options);
}

}  // namespace fl
