#include "input/video/demuxer.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <cstddef>

#include "input/video/cut_mp4.hpp"
#include "input/video/recognition.hpp"
#include "input/video/ser.hpp"

namespace fl::video {
namespace {

using ffmpeg::allocated;
using ffmpeg::Owned;

/// The log belongs to the host, and a container, unlike a codec, has no field that silences it
/// alone. But av_log() asks an object's class where such a field is, so a copy of the class names
/// one that only muxers use.
void silence(AVFormatContext& context) {
  static const AVClass quiet_class = [] {
    AVClass copy = *avformat_get_class();
    copy.log_level_offset_offset = offsetof(AVFormatContext, audio_preload);
    return copy;
  }();
  context.av_class = &quiet_class;
  context.audio_preload = AV_LOG_TRACE;
}

/// Some demuxers open more files through the callback, and others through a protocol.
void confine(AVFormatContext& context) {
  context.io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  context.protocol_whitelist = allocated(av_strdup("none"));
}

bool is_picture_pipe(const AVInputFormat& format) {
  return std::string_view(format.name).ends_with("_pipe");
}

/// Such a format has no index of its own, and its packets may be any pieces of the stream.
bool is_byte_stream(const AVInputFormat& format) {
  return (format.flags & (AVFMT_GENERIC_INDEX | AVFMT_NOTIMESTAMPS | AVFMT_TS_DISCONT)) != 0 ||
         is_picture_pipe(format);
}

/// Its demuxer takes each packet from the file as it is, and does not look into it.
bool has_plain_packets(const AVInputFormat& format) {
  return is_named(format, {"mov", "matroska", "avi", "ser", "yuv4mpegpipe"});
}

bool is_video(const AVStream* stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

/// Such as the pictures of a HEIF file, which only FFmpeg 7 and later show.
bool is_tiled([[maybe_unused]] const AVFormatContext& container) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  for (const AVStreamGroup* group :
       std::span(container.stream_groups, container.nb_stream_groups)) {
    if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID) return true;
  }
#endif
  return false;
}

void set_byte_order(AVCodecParameters& codec, std::endian order) {
  const auto format = static_cast<AVPixelFormat>(codec.format);
  const AVPixelFormat swapped = av_pix_fmt_swap_endianness(format);
  if (swapped == AV_PIX_FMT_NONE) return;
  const bool is_big = (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_BE) != 0;
  if (is_big != (order == std::endian::big)) codec.format = swapped;
}

}  // namespace

bool is_intra_only(AVCodecID codec) {
  const AVCodecDescriptor* const descriptor = avcodec_descriptor_get(codec);
  // FFmpeg 5.1 says so of FFV1, whose frames may carry their contexts over.
  return descriptor && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0 &&
         codec != AV_CODEC_ID_FFV1;
}

std::optional<Moment> Packet::moment() const {
  const int64_t ticks = timestamp_of(*data);
  return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(Moment{series, ticks});
}

Demuxer::Demuxer(InputFile file, const AVInputFormat& format)
    : input_(std::move(file)), format_(format) {
  if (is_named(format_, {"ser"})) ser_order_ = ser_byte_order(input_.file());
  if (is_named(format_, {"matroska"})) stated_end_ = stated_end_of_matroska(input_.file());
  if (is_named(format_, {"mov"}) && is_file()) {
    const std::optional<Overlay> overlay = mend_cut_mp4(input_.file());
    if (overlay) input_.set_overlay(*overlay);
    is_cut_ = overlay.has_value();
  }
  open();
  if (is_tiled(*container_)) fail(Fault::input, "{} is a tiled picture, which is not read", name());
  const AVPacket* const packet = peek();
  if (!packet && stream_index_ < 0) fail(Fault::input, "{} holds no video", name());
  if (!packet) {
    fail(Fault::input, "{} has no whole frame{}", name(),
         !input_.seekable() && is_named(format_, {"mov"})
             ? " that a pipe can reach, as its index comes last; save it as a file"
             : "");
  }
  first_ = {0, packet->pos, timestamp_of(*packet), packet->size};
  first_size_ = first_.size > 0 ? first_.size : queue_.back()->size;
}

int Demuxer::open_container() {
  container_.reset();
  input_.hide_size(is_named(format_, {"matroska"}));
  AVIOContext* const io = input_.open();
  container_.reset(allocated(avformat_alloc_context()));
  silence(*container_);
  confine(*container_);
  container_->pb = io;
  // Timestamps are to be the container's own, and not guesses that depend on where reading began.
  container_->flags |= AVFMT_FLAG_CUSTOM_IO | AVFMT_FLAG_NOFILLIN;
  // Later FFmpegs leave a GIF's frames and their durations to its parser.
  if (!is_named(format_, {"gif"})) container_->flags |= AVFMT_FLAG_NOPARSE;
  AVFormatContext* context = container_.release();  // A failure frees it.
  // FFmpeg 4.4 lacks the const.
  const int result =
      avformat_open_input(&context, "", const_cast<AVInputFormat*>(&format_), nullptr);
  container_.reset(context);
  input_.rethrow_failure();
  return result;
}

void Demuxer::open() {
  const int result = open_container();
  if (result < 0) {
    fail(Fault::input, "{} is damaged or cut short: FFmpeg cannot read it as {} ({})", name(),
         format_.name, ffmpeg::explain(result));
  }

  // The largest, so as not to take a thumbnail. Some containers tell only with their packets.
  const std::span streams(container_->streams, container_->nb_streams);
  const auto best = std::ranges::max_element(streams, {}, [](const AVStream* stream) {
    return is_video(stream) ? int64_t{stream->codecpar->width} * stream->codecpar->height : -1;
  });
  stream_index_ = best != streams.end() && is_video(*best) ? (*best)->index : -1;
  if (is_picture_pipe(format_) && stream_index_ >= 0 && Parser(*stream().codecpar, false)) {
    av_opt_set_int(container_->priv_data, "frame_size", 1 << 16, 0);  // Not all of it at once.
  }
  if (ser_order_ && stream_index_ >= 0) set_byte_order(*stream().codecpar, *ser_order_);
  if (!extradata_.empty() && stream_index_ >= 0) {
    const AVCodecParameters& codec = *stream().codecpar;
    extradata_.assign(codec.extradata, codec.extradata + codec.extradata_size);
  }
  start_afresh();
  if (lost_blocks_) lost_blocks_->expect_start();
  if (is_named(format_, {"gif", "apng"})) elapsed_ = 0;
}

void Demuxer::start_afresh() {
  queue_.clear();
  parser_.reset();
  lost_blocks_.reset();
  if (is_named(format_, {"matroska"}) && stream_index_ >= 0) {
    lost_blocks_.emplace(*container_, stream(), input_.file());
  }
  last_dts_ = AV_NOPTS_VALUE;
  ended_ = false;
}

bool Demuxer::read_piece() {
  Owned<AVPacket> piece(allocated(av_packet_alloc()));
  const int64_t position = avio_tell(container_->pb);
  input_.hide_size(!is_picture_pipe(format_));
  const int result = av_read_frame(container_.get(), piece.get());
  input_.rethrow_failure();
  const bool at_end = container_->pb->eof_reached != 0;
  if (result < 0) {
    is_cut_ |= result != AVERROR_EOF && !is_byte_stream(format_) && at_end;
    return result != AVERROR_EOF && !at_end && avio_tell(container_->pb) > position;
  }
  // A transport stream also flags the piece after a seek, where its continuity count jumps.
  if ((piece->flags & AV_PKT_FLAG_CORRUPT) != 0 && at_end && !parser_ &&
      !is_named(format_, {"mpegts"})) {
    is_cut_ = true;
    return false;
  }
  if (stream_index_ < 0) choose_stream(*piece);
  if (stream_index_ < 0) return (container_->ctx_flags & AVFMTCTX_NOHEADER) != 0;
  if (lost_blocks_) lost_blocks_->account_for(*piece);
  if (piece->stream_index == stream_index_ && piece->size > 0) accept(std::move(piece));
  return true;
}

void Demuxer::choose_stream(const AVPacket& piece) {
  if (is_video(container_->streams[piece.stream_index])) stream_index_ = piece.stream_index;
}

void Demuxer::accept(Owned<AVPacket> piece) {
  const AVCodecParameters& codec = *stream().codecpar;
  if (elapsed_) {
    piece->pts = piece->dts = std::exchange(*elapsed_, *elapsed_ + piece->duration);
  } else if (!parser_ && is_byte_stream(format_)) {
    if (Parser parser(codec, false); parser) parser_ = std::move(parser);
  }
  if (parser_) return parser_->split(piece.get(), queue_);

  ffmpeg::SideDataSize size = 0;
  if (const uint8_t* data =
          av_packet_get_side_data(piece.get(), AV_PKT_DATA_NEW_EXTRADATA, &size)) {
    extradata_.assign(data, data + size);
  }
  if (is_intra_only(codec.codec_id)) piece->flags |= AV_PKT_FLAG_KEY;
  lost_blocks_ ? lost_blocks_->pass_on(std::move(piece), queue_)
               : queue_.push_back(std::move(piece));
}

void Demuxer::finish() {
  ended_ = true;
  if (parser_) parser_->split(nullptr, queue_);
  if (stream_index_ < 0 || parser_) return;
  if (!lost_blocks_) {
    is_cut_ = is_cut_ || index_promises_more();
    return;
  }
  if (stated_end_) is_cut_ = *stated_end_ > (is_file() ? input_.size() : avio_tell(container_->pb));
  lost_blocks_->finish(stated_end_ && !is_cut_, queue_);
}

int Demuxer::index_size() const {
#if LIBAVFORMAT_VERSION_MAJOR >= 59
  return avformat_index_get_entries_count(&stream());
#else
  return stream().nb_index_entries;
#endif
}

const AVIndexEntry* Demuxer::index_entry(int number) const {
#if LIBAVFORMAT_VERSION_MAJOR >= 59
  return avformat_index_get_entry(container_->streams[stream_index_], number);
#else
  return number >= 0 && number < index_size() ? &stream().index_entries[number] : nullptr;
#endif
}

/// A file that is cut between two packets shows it only so.
bool Demuxer::index_promises_more() {
  const AVIndexEntry* const last = index_entry(index_size() - 1);
  return is_file() && last && last->pos + last->size > input_.size();
}

const AVPacket* Demuxer::peek() {
  while (queue_.empty() && !ended_) {
    if (!read_piece()) finish();
  }
  return queue_.empty() ? nullptr : queue_.front().get();
}

std::optional<Packet> Demuxer::next() {
  if (!peek()) return std::nullopt;
  Owned<AVPacket> data = std::move(queue_.front());
  queue_.pop_front();
  if (data->dts != AV_NOPTS_VALUE && data->dts < std::exchange(last_dts_, data->dts)) ++series_;
  return Packet{std::move(data), next_number_++, series_, parser_ && ended_ && queue_.empty()};
}

/// libavformat's seeks are approximate, so each is checked by the packet that it leads to. After a
/// miss the next try starts further back, and the last one opens the file again.
void Demuxer::seek(std::span<const Bookmark> keys) {
  const Bookmark key = keys.back();
  bool found = false;
  for (size_t back = 1; container_ && !found && back <= keys.size(); back *= 2) {
    found = jump_to(keys[keys.size() - back]) && skip_to(key, false);
  }
  if (!found) open();
  if (!found && !skip_to(key, true)) fail(Fault::io, "{} has changed since it was opened", name());
  next_number_ = key.number;
  if (!extradata_.empty()) {
    uint8_t* const data = allocated(av_packet_new_side_data(
        queue_.front().get(), AV_PKT_DATA_NEW_EXTRADATA, extradata_.size()));
    std::ranges::copy(extradata_, data);
  }
}

bool Demuxer::jump_to(const Bookmark& key) {
  if (elapsed_) return false;
  input_.skim_before(0);
  start_afresh();
  const bool by_bytes = is_byte_stream(format_);
  if (by_bytes) input_.hide_size(false);
  if (by_bytes ? key.position < 0 : key.timestamp == AV_NOPTS_VALUE) return false;
  const int result =
      av_seek_frame(container_.get(), stream_index_, by_bytes ? key.position : key.timestamp,
                    by_bytes ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD);
  input_.rethrow_failure();
  return result >= 0;
}

bool Demuxer::skip_to(const Bookmark& key, bool from_start) {
  skim_before(key.position);
  for (int64_t number = 0; const AVPacket* const packet = peek(); ++number) {
    const int64_t timestamp = timestamp_of(*packet);
    const bool is_key =
        packet->pos == key.position && timestamp == key.timestamp && packet->size == key.size;
    const bool is_past = packet->pos > key.position && timestamp >= key.timestamp;
    if (from_start ? number == key.number : is_key || is_past) {
      skim_before(0);
      return is_key;
    }
    queue_.pop_front();
  }
  return false;
}

void Demuxer::skim_before(int64_t position) {
  const bool may_unpack = lost_blocks_ && container_->nb_streams > 1;  // Matroska's subtitles.
  if (has_plain_packets(format_) && !may_unpack) input_.skim_before(position);
}

}  // namespace fl::video
