// Guards compression: the BD-rate of each preset on small made-up clips, against recorded curves.
//
// After a change that is meant to move them, record the curves again, and build the tests again:
//
//   export FRAMELANE_RECORD_CURVES=tests/codec/common/recorded_curves.inc
//   build/release/bin/unit_tests --gtest_filter='Compression.IsAsRecorded'

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "codec/common/encoding.hpp"
#include "codec/h264/coder.hpp"

namespace fl::codec {
namespace {

using namespace testing_support;

/// In percent. A gain beyond its bound must be recorded, or it could later be lost unnoticed.
constexpr double max_loss = 0.5;
constexpr double max_unrecorded_gain = 2;

constexpr std::array qps{20, 26, 32, 38};

struct RdPoint {
  size_t bytes;
  double psnr;  ///< Of Y, Cb and Cr, weighted 6:1:1.
};

using RdCurve = std::array<RdPoint, qps.size()>;

struct RecordedCurve {
  std::string_view clip;
  std::string_view preset;
  RdCurve curve;
};

constexpr RecordedCurve recorded_curves[] = {
#include "codec/common/recorded_curves.inc"
};

const RdCurve& recorded(std::string_view clip, std::string_view preset) {
  for (const RecordedCurve& entry : recorded_curves) {
    if (entry.clip == clip && entry.preset == preset) return entry.curve;
  }
  throw std::runtime_error(fmt::format("no curve is recorded for {} with {}", clip, preset));
}

/// The cubic through the curve's points, in Lagrange's form.
double log_bytes_at(const RdCurve& curve, double psnr) {
  double sum = 0;
  for (const RdPoint& point : curve) {
    double term = std::log(static_cast<double>(point.bytes));
    for (const RdPoint& other : curve) {
      if (&other != &point) term *= (psnr - other.psnr) / (point.psnr - other.psnr);
    }
    sum += term;
  }
  return sum;
}

/// Bjontegaard's delta rate: how many percent more bytes `tested` takes than `anchor` at equal
/// PSNR, over the range of PSNR that they share. Simpson's rule is exact for a cubic.
double bd_rate(const RdCurve& anchor, const RdCurve& tested) {
  const double low = std::max(anchor.back().psnr, tested.back().psnr);
  const double high = std::min(anchor.front().psnr, tested.front().psnr);
  if (low >= high) throw std::runtime_error("the curves share no range of PSNR");
  const auto gap = [&](double psnr) {
    return log_bytes_at(tested, psnr) - log_bytes_at(anchor, psnr);
  };
  return 100 * std::expm1((gap(low) + 4 * gap((low + high) / 2) + gap(high)) / 6);
}

struct Clip {
  const char* name;
  Scene scene;
  int gop;
};

const Clip street_clip{"street", street(), 100};
const std::array clips{street_clip, Clip{"pan", pan(-37, 6), 100},
                       Clip{"cut", cut_at(2, flat(60, 128), pan(1, 2)), 100},
                       Clip{"intra", street(), 1}};

/// What a curve is recorded for, and how to make its Coder.
struct Rival {
  const char* name;
  std::function<std::unique_ptr<Coder>(Settings)> coder;
};

Rival of_preset(const char* name, Codec codec, Preset preset) {
  return {name, [=](Settings settings) {
            settings.codec = codec;
            settings.preset = preset;
            return coder_for(settings);
          }};
}

RdCurve measure(const Clip& clip, const Rival& rival) {
  RdCurve curve{};
  std::ranges::transform(qps, curve.begin(), [&](int qp) {
    const Encoded result =
        encode_and_verify(rival.coder({.size = {192, 160}, .qp = qp, .gop = clip.gop}), nullptr,
                          clip.scene, clip.gop == 1 ? 2 : 8);
    return RdPoint{result.bytes(), (3 * result.luma_psnr + result.chroma_psnr) / 4};
  });
  return curve;
}

void write_entry(std::ostream& out, const char* clip, const char* preset, const RdCurve& curve) {
  out << fmt::format("{{\"{}\", \"{}\", {{{{", clip, preset);
  for (const RdPoint& point : curve)
    out << fmt::format("{}{{{}, {:.4f}}}", &point == curve.data() ? "" : ", ", point.bytes,
                       point.psnr);
  out << "}}},\n";
}

TEST(Compression, IsAsRecorded) {
  const char* const record_to = std::getenv("FRAMELANE_RECORD_CURVES");
  std::ofstream record;
  if (record_to) {
    record.open(record_to);
    record
        << "// Bytes and PSNR at each QP. compression_test.cpp writes this file, and says how.\n";
  }
  for (const Clip& clip : clips) {
    for (const Rival& rival : {of_preset("H.264 balanced", Codec::h264, Preset::balanced),
                               of_preset("H.264 fast", Codec::h264, Preset::fast),
                               of_preset("HEVC balanced", Codec::hevc, Preset::balanced),
                               of_preset("HEVC fast", Codec::hevc, Preset::fast)}) {
      const char* const preset = rival.name;
      const RdCurve curve = measure(clip, rival);
      if (record_to) {
        write_entry(record, clip.name, preset, curve);
        continue;
      }
      const double change = bd_rate(recorded(clip.name, preset), curve);
      EXPECT_LT(change, max_loss) << preset << " compresses " << clip.name << " worse";
      EXPECT_GT(change, -max_unrecorded_gain)
          << preset << " compresses " << clip.name << " better: record the curves again";
    }
  }
  if (record_to) {
    ASSERT_TRUE(record.flush()) << "cannot write " << record_to;
    GTEST_SKIP() << "The curves were recorded, and not compared.";
  }
}

TEST(Compression, ShowsTheLossOfATool) {
  const Rival without{"H.264 balanced", [](const Settings& settings) {
                        h264::Parameters parameters = h264::balanced_preset;
                        parameters.mv_decision = h264::MvDecisionBy::satd;
                        return h264::new_coder(settings, parameters);
                      }};
  EXPECT_GT(bd_rate(recorded("street", without.name), measure(street_clip, without)), max_loss);
}

TEST(Compression, BdRateComparesBytesAtEqualPsnr) {
  // The bytes double every 4 dB.
  const RdCurve anchor{{{8000, 42}, {4000, 38}, {2000, 34}, {1000, 30}}};
  EXPECT_NEAR(bd_rate(anchor, {{{8800, 42}, {4400, 38}, {2200, 34}, {1100, 30}}}), 10, 1e-6);
  EXPECT_NEAR(bd_rate(anchor, {{{8000, 46}, {4000, 42}, {2000, 38}, {1000, 34}}}), -50, 1e-6);
}

}  // namespace
}  // namespace fl::codec
