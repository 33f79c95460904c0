#include "input/pictures/png.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>

#include "codec/ffmpeg.hpp"
#include "input/pictures/picture_chain.hpp"
#include "input/pictures/png_chunks.hpp"

namespace fl {
namespace {

using namespace ffmpeg;

/// The pixels of a PNG file without its animation.
class Still {
 public:
  Still(std::string_view bytes, const std::string& name) {
    const Owned<AVPacket> packet(allocated(av_packet_alloc()));
    check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "hold a PNG file");
    std::memcpy(packet->data, bytes.data(), bytes.size());

    const AVCodec* const codec = avcodec_find_decoder(AV_CODEC_ID_PNG);
    if (!codec) fail(Fault::unavailable, "{} is PNG, which this FFmpeg cannot read", name);
    const Owned<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
    context->log_level_offset = AV_LOG_TRACE;  // Silences this decoder alone.
    context->err_recognition = AV_EF_EXPLODE;  // PngChunks has checked the checksums.
    context->discard_damaged_percentage = 0;   // Otherwise missing rows pass for black ones.
    check(avcodec_open2(context.get(), codec, nullptr), "open its PNG decoder");

    int result = avcodec_send_packet(context.get(), packet.get());
    if (result >= 0) result = avcodec_receive_frame(context.get(), frame_.get());
    if (result < 0)
      fail(Fault::input, "{} is cut short or damaged: its PNG data does not decode ({})", name,
           explain(result));
  }

  void read_row(int y, int channel, std::span<uint16_t> row) const {
    if (!indexed() && channel >= layout().nb_components) return read_alpha(y, row);
    read_component(y, indexed() ? 0 : channel, row);
    if (!indexed()) return;
    for (uint16_t& sample : row) sample = palette()[sample] >> (16 - 8 * channel) & 0xff;
  }

  void read_alpha(int y, std::span<uint16_t> row) const {
    if (indexed()) {
      read_component(y, 0, row);
      for (uint16_t& sample : row) sample = palette()[sample] >> 24;
    } else if (layout().flags & AV_PIX_FMT_FLAG_ALPHA) {
      read_component(y, layout().nb_components - 1, row);
    } else {
      std::ranges::fill(row, (1 << layout().comp[0].depth) - 1);
    }
  }

 private:
  AVPixelFormat pixel_format() const { return static_cast<AVPixelFormat>(frame_->format); }
  const AVPixFmtDescriptor& layout() const { return *av_pix_fmt_desc_get(pixel_format()); }
  bool indexed() const { return pixel_format() == AV_PIX_FMT_PAL8; }

  std::span<const uint32_t> palette() const {
    return {reinterpret_cast<const uint32_t*>(frame_->data[1]), AVPALETTE_COUNT};
  }

  void read_component(int y, int component, std::span<uint16_t> row) const {
    std::array<const uint8_t*, 4> planes{};
    std::copy_n(frame_->data, planes.size(), planes.begin());
    av_read_image_line(row.data(), planes.data(), frame_->linesize, &layout(), 0, y, component,
                       frame_->width, 0);
  }

  Owned<AVFrame> frame_{allocated(av_frame_alloc())};
};

/// What an animation's frames are drawn on. It starts as transparent black.
class Canvas {
 public:
  explicit Canvas(const Picture& picture)
      : picture_(picture),
        colours_(std::min(picture.channels, 3)),
        samples_(size_t{1} * picture.size.width * picture.size.height * (colours_ + 1)) {}

  /// After `frame` was shown.
  void dispose(const ApngFrame& frame) {
    if (frame.dispose == ApngFrame::Dispose::previous) samples_.swap(previous_);
    if (frame.dispose != ApngFrame::Dispose::background) return;
    const auto [origin, size] = frame.area;
    for (int y = origin.y; y < origin.y + size.height; ++y) {
      for (int channel = 0; channel <= colours_; ++channel) {
        std::ranges::fill(row(y, channel).subspan(origin.x, size.width), 0);
      }
    }
  }

  void draw(const ApngFrame& frame, const Still& pixels) {
    if (frame.dispose == ApngFrame::Dispose::previous) previous_ = samples_;
    const auto [origin, size] = frame.area;
    std::vector<uint16_t> alpha(size.width);
    std::vector<uint16_t> colour(size.width);
    const int64_t opaque = picture_.largest;
    for (int y = 0; y < size.height; ++y) {
      pixels.read_alpha(y, alpha);
      const std::span alpha_below = row(origin.y + y, colours_).subspan(origin.x);
      // The share of the canvas that shows through, out of `opaque` squared.
      const auto through = [&](int x) {
        return frame.blends ? (opaque - alpha[x]) * alpha_below[x] : 0;
      };
      for (int channel = 0; channel < colours_; ++channel) {
        pixels.read_row(y, channel, colour);
        const std::span below = row(origin.y + y, channel).subspan(origin.x);
        for (int x = 0; x < size.width; ++x) {
          const int64_t own = alpha[x] * opaque;
          const int64_t all = own + through(x);
          below[x] =
              all == own ? colour[x] : (colour[x] * own + below[x] * through(x) + all / 2) / all;
        }
      }
      for (int x = 0; x < size.width; ++x) {
        alpha_below[x] = alpha[x] + (through(x) + opaque / 2) / opaque;
      }
    }
  }

  /// Alpha comes after the colours.
  std::span<uint16_t> row(int y, int channel) {
    const size_t width = picture_.size.width;
    return std::span(samples_).subspan(width * (y * (colours_ + 1) + channel), width);
  }

 private:
  Picture picture_;
  int colours_;
  std::vector<uint16_t> samples_;
  std::vector<uint16_t> previous_;
};

/// One PNG file in memory. An input may hold several, one after another.
struct Loaded : Immovable {
  Loaded(InputFile& file, const PngExtent& extent)
      : delays(extent.delays), bytes(take(file, extent.bytes)), chunks(bytes, file.name()) {}

  static std::string take(InputFile& file, int64_t count) {
    std::string bytes(count, 0);
    read_frame(file, 0, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
    return bytes;
  }

  std::vector<double> delays;
  std::string bytes;
  PngChunks chunks;
};

/// The rate of the commonest delay, or nothing if any delay is 0, which means as fast as possible.
std::optional<FrameRate> rate_of(const std::vector<double>& delays) {
  std::map<double, int> counts;
  for (const double delay : delays) ++counts[delay];
  constexpr double longest = 1000;
  if (counts.empty() || counts.contains(0)) return std::nullopt;
  const auto count = [](const auto& entry) { return entry.second; };
  return FrameRate::from_fps(1 /
                             std::min(std::ranges::max_element(counts, {}, count)->first, longest));
}

class PngFile final : public PictureFile {
 public:
  PngFile(InputFile& file, int64_t wanted) : file_(file) {
    const auto measure = [&](int64_t offset) {
      const PngExtent extent = measure_png(file, offset);
      if (offset == 0) rate_ = rate_of(extent.delays);
      return summary_of(extent);
    };
    if (file.remaining()) {
      chain_.emplace(file, wanted, png_signature, measure);
    } else {
      measure(0);
    }
  }

  std::optional<int64_t> count() const override {
    return chain_ ? std::optional(chain_->count()) : std::nullopt;
  }
  std::string lost_end() const override { return chain_ ? chain_->lost_end() : ""; }

  bool select(int64_t index) override {
    if (!loaded_ || index < link_.first || index >= link_.end()) {
      if (!chain_ && ends_at(file_, 0)) return false;
      load(index);
    }
    frame_ = index - link_.first;
    const char* const damage =
        frames().empty() ? loaded_->chunks.damage() : frames()[frame_].damage;
    if (damage) fail(Fault::input, "{} is a damaged PNG file: {}", file_.name(), damage);
    return true;
  }

  Picture picture() const override { return loaded_->chunks.picture(); }

  std::optional<int64_t> timestamp() const override {
    if (!rate_) return std::nullopt;
    const double seconds = link_.start + duration_of(std::span(loaded_->delays).first(frame_));
    return std::llround(seconds * nanoseconds_per_second);
  }

  SourceInfo interpret(const std::string& name, const SourceOptions& options) const override {
    SourceInfo info = PictureFile::interpret(name, options);
    info.rate = rate_.value_or(info.rate);
    info.rate_is_known = rate_.has_value();
    return info;
  }

  void decode(const Image& image) override {
    std::optional<Still> still;
    if (frames().empty()) {
      still.emplace(loaded_->chunks.as_still(), file_.name());
    } else {
      draw_up_to_frame();
    }
    std::vector<uint16_t> row(image.spec.size.width);
    for (int y = 0; y < image.spec.size.height; ++y) {
      for (int channel = 0; channel < image.spec.format->channels; ++channel) {
        if (still) still->read_row(y, channel, row);
        store_channel(image, {0, y}, channel, still ? std::span(row) : canvas_->row(y, channel));
      }
    }
  }

  void look_ahead() override {
    if (frame_ + 1 >= frames().size() && !ends_at(file_, 0)) measure_png(file_, 0);
  }

 private:
  const std::vector<ApngFrame>& frames() const { return loaded_->chunks.frames(); }

  double duration_of(std::span<const double> delays) const {
    double seconds = 0;
    for (const double delay : delays) seconds += delay > 0 || !rate_ ? delay : 1 / rate_->fps();
    return seconds;
  }

  PictureChain::Extent summary_of(PngExtent extent) const {
    if (extent.delays.empty()) extent.delays = {0};
    return {extent.bytes, std::ssize(extent.delays), duration_of(extent.delays)};
  }

  /// Loads the file that holds that picture.
  void load(int64_t index) {
    loaded_.reset();
    canvas_.reset();
    if (chain_) link_ = chain_->enter(index);
    const PngExtent extent = measure_png(file_, 0);
    if (!chain_) link_ = link_.followed_by(summary_of(extent));
    if (extent.bytes != link_.extent.bytes ||
        summary_of(extent).pictures != link_.extent.pictures) {
      fail(Fault::input, "{} has changed since it was opened", file_.name());
    }
    loaded_ = std::make_unique<Loaded>(file_, extent);
  }

  /// Damaged frames are passed over. Those that would show them are damaged too.
  void draw_up_to_frame() {
    if (!canvas_ || drawn_ > frame_ + 1) {
      canvas_.emplace(picture());
      drawn_ = 0;
    }
    for (; drawn_ <= frame_; ++drawn_) {
      const ApngFrame& frame = frames()[drawn_];
      if (frame.damage) continue;
      const Still pixels(loaded_->chunks.as_still(frame), file_.name());
      if (drawn_ > 0 && !frames()[drawn_ - 1].damage) canvas_->dispose(frames()[drawn_ - 1]);
      canvas_->draw(frame, pixels);
    }
  }

  InputFile& file_;
  std::optional<FrameRate> rate_;
  std::optional<PictureChain> chain_;
  PictureChain::Link link_;
  std::unique_ptr<Loaded> loaded_;  ///< That link's.
  size_t frame_ = 0;                ///< The selected one of its animation.
  std::optional<Canvas> canvas_;
  size_t drawn_ = 0;  ///< How many frames are on it.
};

}  // namespace

std::unique_ptr<PictureFile> open_png(InputFile& file, int64_t wanted) {
  return std::make_unique<PngFile>(file, wanted);
}

}  // namespace fl
