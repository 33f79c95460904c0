#include "codec/strict_decoder.hpp"

#include <algorithm>

namespace testing_support {

using namespace fl;

StrictDecoder::StrictDecoder(Codec codec, int slice_threads)
    : context_(avcodec_alloc_context3(avcodec_find_decoder(av_codec_id_of(codec)))) {
  open(slice_threads);
}

StrictDecoder::StrictDecoder(Size size, std::span<const uint8_t> configuration_record)
    : context_(avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_FFV1))) {
  context_->width = size.width;
  context_->height = size.height;
  context_->extradata_size = static_cast<int>(configuration_record.size());
  context_->extradata =
      static_cast<uint8_t*>(av_mallocz(configuration_record.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  std::ranges::copy(configuration_record, context_->extradata);
  open(1);
}

void StrictDecoder::open(int slice_threads) {
  context_->err_recognition = AV_EF_EXPLODE | AV_EF_BITSTREAM | AV_EF_COMPLIANT | AV_EF_AGGRESSIVE;
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;
  context_->thread_type = FF_THREAD_SLICE;
  context_->thread_count = slice_threads;
  ffmpeg::check(avcodec_open2(context_.get(), nullptr, nullptr), "open its decoder");
}

const AVFrame& StrictDecoder::decode(std::span<const uint8_t> bytes) {
  ffmpeg::check(avcodec_send_packet(context_.get(), av_packet_of(bytes).get()), "decode a picture");
  ffmpeg::check(avcodec_receive_frame(context_.get(), frame_.get()), "give the picture at once");
  return *frame_;
}

ffmpeg::Owned<AVPacket> av_packet_of(std::span<const uint8_t> bytes) {
  ffmpeg::Owned<AVPacket> packet(av_packet_alloc());
  ffmpeg::check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "make a packet");
  std::ranges::copy(bytes, packet->data);
  return packet;
}

}  // namespace testing_support
