#pragma once

#include <bit>
#include <compare>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "input/video/byte_input.hpp"
#include "input/video/lost_blocks.hpp"
#include "input/video/parser.hpp"

/// Reading whatever libavformat and libavcodec read.
namespace fl::video {

/// A timestamp in the stream's time base. A new series starts where the timestamps start again.
struct Moment {
  int64_t series = 0;
  int64_t ticks = 0;

  auto operator<=>(const Moment&) const = default;
};

/// What a packet is known by when a seek has led to it.
struct Bookmark {
  int64_t number = 0;
  int64_t position = 0;
  int64_t timestamp = 0;
  int size = 0;
};

/// A coded frame. It is empty if it holds the place of one that the file has lost.
struct Packet {
  ffmpeg::Owned<AVPacket> data;
  int64_t number = 0;  ///< In decoding order, from the start of the file.
  int64_t series = 0;
  bool may_be_cut = false;  ///< It is the last, and the container does not tell its size.

  bool is_key() const { return (data->flags & AV_PKT_FLAG_KEY) != 0; }
  /// An edit list leaves it out, but other frames may refer to it.
  bool is_hidden() const { return (data->flags & AV_PKT_FLAG_DISCARD) != 0; }
  bool has_pts() const { return data->pts != AV_NOPTS_VALUE; }
  /// Its pts, or else its dts.
  std::optional<Moment> moment() const;
  Bookmark bookmark() const { return {number, data->pos, timestamp_of(*data), data->size}; }
};

/// The packets of an input's video stream. It opens no other file and no connection, and prints
/// nothing.
class Demuxer : Immovable {
 public:
  Demuxer(InputFile file, const AVInputFormat& format);

  ByteInput& input() { return input_; }
  const std::string& name() const { return input_.name(); }
  bool is_file() const { return input_.seekable(); }
  const AVFormatContext& container() const { return *container_; }
  const AVStream& stream() const { return *container_->streams[stream_index_]; }

  /// Of the container's table of packets; null beyond its end.
  const AVIndexEntry* index_entry(int number) const;

  /// Whether the container has timestamps.
  bool is_timed() const { return first_.timestamp != AV_NOPTS_VALUE; }
  /// Whether the container leaves it to a parser to find the frames.
  bool is_parsed() const { return parser_.has_value(); }
  bool is_animation() const { return elapsed_.has_value(); }
  const Bookmark& first() const { return first_; }
  /// Of the first packet that is not lost.
  int first_size() const { return first_size_; }
  int64_t next_number() const { return next_number_; }
  /// Once next() has given nothing: whether the input ended before it should have.
  bool is_cut() const { return is_cut_; }
  void note_cut() { is_cut_ = true; }

  std::optional<Packet> next();

  /// For a file: makes the last of `keys` the next packet. They are all key frames up to that one.
  void seek(std::span<const Bookmark> keys);
  void rewind() { seek({&first_, 1}); }

  /// Until the next seek, packets may lack most of their bytes.
  void skim() { skim_before(INT64_MAX); }

 private:
  struct Deleter {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  };

  int open_container();
  void open();
  void start_afresh();
  bool read_piece();
  void choose_stream(const AVPacket& piece);
  void accept(ffmpeg::Owned<AVPacket> piece);
  void finish();
  int index_size() const;
  bool index_promises_more();
  const AVPacket* peek();
  bool jump_to(const Bookmark& key);
  bool skip_to(const Bookmark& key, bool from_start);
  void skim_before(int64_t position);

  ByteInput input_;
  const AVInputFormat& format_;
  std::unique_ptr<AVFormatContext, Deleter> container_;
  std::optional<std::endian> ser_order_;
  int stream_index_ = -1;
  Bookmark first_;
  int first_size_ = 0;
  std::optional<Parser> parser_;
  std::optional<LostBlocks> lost_blocks_;
  std::optional<int64_t> stated_end_;  ///< Of a Matroska file.
  std::optional<int64_t> elapsed_;     ///< For an animation, whose frames have only durations.
  std::vector<uint8_t> extradata_;     ///< The latest, if the stream has changed it.
  std::deque<ffmpeg::Owned<AVPacket>> queue_;
  int64_t next_number_ = 0;
  int64_t series_ = 0;
  int64_t last_dts_ = AV_NOPTS_VALUE;
  bool ended_ = false;
  bool is_cut_ = false;
};

/// Whether each of the codec's frames stands alone.
bool is_intra_only(AVCodecID codec);

}  // namespace fl::video
