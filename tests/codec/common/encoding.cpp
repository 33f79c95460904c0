#include "codec/common/encoding.hpp"

#include <cmath>
#include <cstring>
#include <deque>

#include "codec/annex_b.hpp"
#include "codec/repeater.hpp"
#include "codec/strict_decoder.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"

namespace testing_support {
namespace {

using namespace fl;

/// `sample(plane, x, y)` gives each.
template <class Sample>
Samples gather(Size size, Sample sample) {
  Samples all;
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane > 0 ? 1 : 0;
    for (int y = 0; y < size.height >> shift; ++y) {
      for (int x = 0; x < size.width >> shift; ++x) all.push_back(sample(plane, x, y));
    }
  }
  return all;
}

uint16_t sample_in(const uint8_t* row, int x, bool deep) {
  uint16_t word = row[x];
  if (deep) std::memcpy(&word, row + 2 * x, 2);
  return word;
}

Samples samples_of(const AVFrame& frame) {
  return gather({frame.width, frame.height}, [&](int plane, int x, int y) {
    return sample_in(frame.data[plane] + y * frame.linesize[plane], x,
                     frame.format == AV_PIX_FMT_YUV420P10);
  });
}

/// In any 4:2:0 format.
Samples samples_of(const Frame& anywhere) {
  const Frame frame = Frame::allocate(anywhere.spec(), {});
  copy(anywhere, frame);
  const Access access(frame, Mode::read);
  const PixelFormat& format = *frame.spec().format;
  return gather(frame.spec().size, [&](int plane, int x, int y) {
    const bool paired = plane > 0 && format.planes == 2;
    const uint8_t* const row = access.image().planes[paired ? 1 : plane].row(y);
    return sample_in(row, paired ? 2 * x + plane - 1 : x, format.samples.bits > 8) >>
           format.samples.shift;
  });
}

struct SquaredError {
  int64_t luma = 0;
  int64_t chroma = 0;

  void add(const Samples& shown, const Samples& source) {
    for (size_t i = 0; i < shown.size(); ++i)
      (3 * i < 2 * shown.size() ? luma : chroma) += (shown[i] - source[i]) * (shown[i] - source[i]);
  }
};

double psnr(int64_t squared_error, double samples, int depth) {
  return 10 * std::log10(std::pow((1 << depth) - 1, 2) * samples /
                         (static_cast<double>(squared_error) + 1));
}

}  // namespace

int slices_in(const std::vector<uint8_t>& picture, Codec codec) {
  int count = 0;
  std::span<const uint8_t> rest = picture;
  for (NalUnit unit; !(unit = take_nal_unit(rest)).empty();)
    count += kind_of(unit, codec) == NalKind::slice || kind_of(unit, codec) == NalKind::key_slice;
  return count;
}

size_t Encoded::bytes(size_t first, size_t end) const {
  size_t total = 0;
  for (size_t i = first; i < end; ++i) total += pictures[i].size();
  return total;
}

Encoded encode_and_verify(std::unique_ptr<const codec::Coder> coder, Gpu* gpu, const Scene& scene,
                          int frames, const Steering& before_frame) {
  const codec::Settings settings = coder->settings();
  codec::Encoder encoder(std::move(coder), gpu);
  // With two threads, FFmpeg finds HEVC's wavefronts by their entry points.
  StrictDecoder decoder(settings.codec, settings.codec == Codec::hevc ? 1 + settings.qp % 2 : 1);
  Encoded result;
  struct InFlight {
    Frame source;
    Frame reconstruction;
    int repeats_before;
  };
  std::deque<InFlight> in_flight;
  Repeater repeater(settings.codec);
  SquaredError error;
  const auto collect = [&] {
    const int number = static_cast<int>(result.pictures.size());
    for (int i = 0; i < in_flight.front().repeats_before; ++i) {
      if (samples_of(decoder.decode(repeater.repeat())) != result.shown.back())
        throw std::runtime_error("a repeat differs before frame " + std::to_string(number));
    }
    const Packet packet = encoder.collect();
    const SharedBytes bytes = repeater.pass(packet);
    result.pictures.emplace_back(bytes.begin(), bytes.end());
    if (slices_in(result.pictures.back(), settings.codec) > 32) {
      throw std::runtime_error("too many slices in frame " + std::to_string(number));
    }
    if (packet.key) result.keys.push_back(number);
    const AVFrame& decoded = decoder.decode(bytes);
    result.shown.push_back(samples_of(decoded));
    if (decoded.decode_error_flags != 0 || Size{decoded.width, decoded.height} != settings.size ||
        result.shown.back() != samples_of(in_flight.front().reconstruction)) {
      throw std::runtime_error("FFmpeg decodes other pixels in frame " + std::to_string(number));
    }
    error.add(result.shown.back(), samples_of(in_flight.front().source));
    in_flight.pop_front();
  };

  const Frame input = Frame::allocate(settings.input(), Place::of_work(gpu));
  for (int i = 0; i < frames; ++i) {
    if (encoder.full()) collect();
    const Frame source = draw(settings.size, scene, i, settings.depth);
    copy(source, input);
    const Request request = before_frame ? before_frame(encoder, i) : Request{};
    encoder.submit(input, {}, request.key, request.repeats_before);
    const Frame reconstruction = Frame::allocate(encoder.reconstruction().spec(), {});
    copy(encoder.reconstruction(), reconstruction);
    in_flight.push_back({source, reconstruction, request.repeats_before});
  }
  while (!encoder.empty()) collect();
  const double pixels = 1.0 * settings.size.width * settings.size.height * frames;
  result.luma_psnr = psnr(error.luma, pixels, settings.depth);
  result.chroma_psnr = psnr(error.chroma, pixels / 2, settings.depth);
  return result;
}

std::vector<Variant> gpu_variants(Codec codec) {
  std::vector<Variant> all;
  for (const Preset preset : {Preset::balanced, Preset::fast}) {
    all.push_back({true, codec, preset, 8});
    if (codec == Codec::hevc) all.push_back({true, codec, preset, 10});
  }
  return all;
}

std::vector<Variant> cpu_variants(Codec codec) {
  return {{false, codec, Preset::balanced, 8},
          {false, codec, Preset::fast, codec == Codec::hevc ? 10 : 8}};
}

std::vector<Variant> every_variant(Codec codec) {
  std::vector<Variant> all = cpu_variants(codec);
  std::ranges::copy(gpu_variants(codec), std::back_inserter(all));
  return all;
}

std::string name_of_variant(const testing::TestParamInfo<Variant>& test) {
  return std::string(test.param.depth > 8 ? "Deep" : "") +
         (test.param.preset == Preset::fast ? "Fast" : "Balanced") +
         (test.param.on_gpu ? "Gpu" : "Cpu");
}

}  // namespace testing_support
