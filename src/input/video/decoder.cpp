#include "input/video/decoder.hpp"

#include <algorithm>

#include "base/thread_pool.hpp"
#include "input/video/nvdec.hpp"

namespace fl::video {
namespace {

/// A header alone must not make us allocate much. Beyond the largest frame of any video level, the
/// first packet must have a byte for each so many pixels, as even a blank JPEG has.
int64_t most_pixels(int first_packet_bytes) {
  constexpr int64_t largest_level = int64_t{8192} * 4352;
  constexpr int64_t pixels_a_byte = 512;
  return std::clamp<int64_t>(first_packet_bytes * pixels_a_byte, largest_level, INT_MAX);
}

void choose_threads(AVCodecContext& context, const DecoderOptions& options) {
  constexpr int most_frame_threads = 16;
  constexpr int most_slice_threads = 64;
  const int cores = available_cores();
  if (options.frame_threads) {
    context.thread_type = FF_THREAD_FRAME;
    context.thread_count = cores == 1 ? 1 : std::min(cores + 1, most_frame_threads);
  } else {
    context.thread_type = FF_THREAD_SLICE;
    // With threads for its slices, H.264's decoder does not look for damage.
    context.thread_count = context.codec_id == AV_CODEC_ID_H264 ? 1
                           : context.codec_id == AV_CODEC_ID_FFV1
                               ? std::min(cores, most_slice_threads)
                               : std::min(cores, most_frame_threads);
  }
}

/// HEVC's decoder does not flag a damaged picture. Before FFmpeg 6.1, H.264's loses the flag of one
/// that waits for its turn in another thread.
bool misses_damage(AVCodecID codec, const DecoderOptions& options) {
  const bool loses_flags = avcodec_version() < AV_VERSION_INT(60, 31, 0);
  return codec == AV_CODEC_ID_HEVC ||
         (codec == AV_CODEC_ID_H264 && loses_flags && options.frame_threads && options.reorders);
}

}  // namespace

bool is_exact_codec(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_VP9 ||
         codec == AV_CODEC_ID_AV1;
}

bool is_interlaced(const AVFrame& picture) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (picture.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return picture.interlaced_frame != 0;
#endif
}

Decoder::Decoder(Demuxer& demuxer, const DecoderOptions& options)
    : name_(demuxer.name()), options_(options), most_pixels_(most_pixels(demuxer.first_size())) {
  const AVCodecParameters& stream = *demuxer.stream().codecpar;
  const AVCodecID id = stream.codec_id;
  const bool in_software = options.nvdec.is_host();
  const AVCodec* const codec = in_software ? avcodec_find_decoder(id) : &find_nvdec(id);
  // FFmpeg never returns from a JPEG XL picture that is cut short.
  if (avcodec_get_name(id) == std::string_view("jpegxl"))
    fail(Fault::unavailable, "{} is JPEG XL, which is not read; convert it to PNG first", name_);
  if (!codec) {
    fail(Fault::unavailable, "{} holds {} video, which the installed FFmpeg cannot decode", name_,
         avcodec_get_name(id));
  }
  context_ = quiet_context(stream, codec);
  refuse_size({stream.width, stream.height});
  context_->apply_cropping = 0;  // It would keep some columns on the left, for alignment.
  // Other codecs would then also refuse a sound picture for an odd message beside it.
  if (is_intra_only(id)) context_->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
  // Otherwise it guesses how far pictures are reordered, and drops those that prove it wrong.
  if (id == AV_CODEC_ID_H264 && !options.low_latency) {
    context_->strict_std_compliance = FF_COMPLIANCE_STRICT;
  }
  choose_threads(*context_, options);
  has_marks_ = in_software && misses_damage(id, options);
  if (has_marks_) context_->error_concealment = 0;
  if (!in_software) use_nvdec(*context_, options.nvdec, options.dpb_size);
  if (in_software && id != AV_CODEC_ID_AV1) {
    watch_allocations();
  } else {
    context_->max_pixels = most_pixels_;
  }
  if (const int result = avcodec_open2(context_.get(), codec, nullptr); !succeeded(result)) {
    fail(Fault::input, "the {} header of {} is damaged, or not of a kind that FFmpeg reads: {}",
         codec->name, name_, ffmpeg::explain(result));
  }
}

/// libavcodec's own limit would print, and would not tell us the size.
void Decoder::watch_allocations() {
  context_->opaque = this;
  context_->get_buffer2 = [](AVCodecContext* context, AVFrame* picture, int flags) {
    auto& self = *static_cast<Decoder*>(context->opaque);
    if (int64_t{picture->width} * picture->height > self.most_pixels_) {
      self.refused_width_ = picture->width;
      self.refused_height_ = picture->height;
      return AVERROR_INVALIDDATA;
    }
    const int result = avcodec_default_get_buffer2(context, picture, flags);
    if (result >= 0 && self.has_marks_) mark_as_unwritten(*picture);
    return result;
  };
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  context_->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

void Decoder::refuse_size(Size size) const {
  const auto [width, height] = size;
  if (std::max(width, height) > max_picture_side) {
    fail(Fault::input, "{0} claims a size of {1}x{2}, over the limit of {3}x{3}", name_, width,
         height, max_picture_side);
  }
  if (int64_t{width} * height > most_pixels_) {
    fail(Fault::input, "{} claims a size of {}x{}, and has too few bytes for such a frame", name_,
         width, height);
  }
}

bool Decoder::succeeded(int result) const {
  // HEVC's decoder also says this when damage has filled its list of references.
  const bool can_tell = options_.nvdec.is_host() && context_->codec_id != AV_CODEC_ID_HEVC;
  if (result == AVERROR(ENOMEM) && can_tell) ffmpeg::check(result, "decode a frame");
  return result >= 0;
}

bool Decoder::accepts(const AVPacket& packet) {
  const std::span<const uint8_t> bytes(packet.data, packet.size);
  if (bytes.empty() || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0) return false;
  if (context_->codec_id == AV_CODEC_ID_FFV1) return checksums_.pass(bytes);
  return options_.nvdec.is_host() || suits_nvdec(*context_, bytes);
}

bool Decoder::decode(const Packet* packet, std::vector<Decoded>& pictures) {
  if (packet && !accepts(*packet->data)) return false;
  ffmpeg::Owned<AVPacket> numbered;
  if (packet) {
    // A picture gets its packet's pts. The container's may be missing, wrong or repeated.
    numbered.reset(ffmpeg::allocated(av_packet_clone(packet->data.get())));
    numbered->pts = numbered->dts = packet->number;
    numbered->flags &= ~AV_PKT_FLAG_DISCARD;
  }
  int failures = succeeded(avcodec_send_packet(context_.get(), numbered.get())) ? 0 : 1;
  constexpr int most_failures = 64;  // Each thread may have one to report.
  while (failures < most_failures) {
    ffmpeg::Owned<AVFrame> picture(ffmpeg::allocated(av_frame_alloc()));
    const int result = avcodec_receive_frame(context_.get(), picture.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) break;
    if (!succeeded(result)) {
      ++failures;
      continue;
    }
    // Without concealment, H.264's decoder flags every picture that has several slices.
    const bool is_damaged =
        (picture->flags & AV_FRAME_FLAG_CORRUPT) != 0 ||
        (has_marks_ ? has_unwritten_blocks(*picture) : picture->decode_error_flags != 0);
    pictures.push_back({picture->pts, std::move(picture), is_damaged});
  }
  // Later on, such a size is more likely to be damage.
  if (packet && packet->number == 0) refuse_size({refused_width_, refused_height_});
  return failures == 0;
}

}  // namespace fl::video
