#include "input/video/lost_blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "input/video/parser.hpp"

namespace fl::video {
namespace {

bool void_element_follows(InputFile& file, int64_t offset) {
  constexpr uint8_t void_id = 0xEC;
  constexpr int block_header_size = 4;  // A packet has the position of its block, but not this.
  std::array<uint8_t, 1> id{};
  if (file.remaining()) file.peek_at(offset + block_header_size, id);
  return id[0] == void_id;
}

}  // namespace

std::vector<int64_t> LostBlocks::before(const AVPacket& packet, const AVStream& video,
                                        InputFile& file) {
  constexpr int64_t most_framing = 128;  // The headers of a cluster, a block group and a block.
  if (end_ && packet.pos - *end_ > most_framing && !void_element_follows(file, *end_)) {
    skipped_bytes_ += packet.pos - *end_;
  }
  end_ = std::max(end_.value_or(0), packet.pos) + packet.size;
  for (const AVPacketSideData& data : std::span(packet.side_data, packet.side_data_elems)) {
    *end_ += static_cast<int64_t>(data.size);
  }
  const int64_t time = timestamp_of(packet);
  if (packet.stream_index != video.index || time == AV_NOPTS_VALUE) return {};

  std::vector<int64_t> lost;
  constexpr int64_t smallest_block = 8;
  const int64_t most =
      std::min<int64_t>(std::exchange(skipped_bytes_, 0) / smallest_block, 1 << 20);
  if (latest_time_ && video.avg_frame_rate.num > 0 && video.avg_frame_rate.den > 0) {
    const double period = 1 / (av_q2d(video.avg_frame_rate) * av_q2d(video.time_base));
    const double room = static_cast<double>(time) - static_cast<double>(*latest_time_);
    for (int64_t n = 1; n <= most && (static_cast<double>(n) + 0.5) * period < room; ++n) {
      lost.push_back(*latest_time_ + std::llround(static_cast<double>(n) * period));
    }
  }
  latest_time_ = std::max(latest_time_.value_or(time), time);
  return lost;
}

}  // namespace fl::video
