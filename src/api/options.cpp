#include "api/options.hpp"

#include "api/boundary.hpp"

using namespace fl;
using namespace fl::api;

namespace {

constexpr int32_t no_qp = -1;

fl_develop_options default_develop() {
  fl_develop_options options{};
  options.demosaic = FL_DEMOSAIC_MALVAR;
  return options;
}

fl_encode_options default_encode() {
  fl_encode_options options{};
  options.qp = no_qp;
  return options;
}

std::optional<Codec> to_codec(fl_codec codec) {
  switch (codec) {
    case FL_CODEC_AUTO: return std::nullopt;
    case FL_CODEC_H264: return Codec::h264;
    case FL_CODEC_HEVC: return Codec::hevc;
    default: fail(Fault::argument, "{} is not a value of fl_codec", codec);
  }
}

}  // namespace

DevelopOptions api::to_options(const fl_develop_options* options) {
  const fl_develop_options given = read_struct(options, default_develop(), "fl_develop_options");
  return {.demosaic = to_enum(given.demosaic, Demosaic::malvar, "fl_demosaic"),
          .threads = given.threads};
}

EncodeOptions api::to_options(const fl_encode_options* options) {
  const fl_encode_options given = read_struct(options, default_encode(), "fl_encode_options");
  return {.encoder = given.encoder ? given.encoder : "auto",
          .codec = to_codec(given.codec),
          .preset = to_enum(given.preset, Preset::fast, "fl_preset"),
          .qp = given.qp == no_qp ? std::nullopt : std::optional(given.qp),
          .bitrate = given.bitrate,
          .gop = given.gop};
}

fl_status fl_develop_options_init(fl_develop_options* options, size_t struct_size) {
  return guard(
      [&] { write_struct(default_develop(), options, struct_size, "fl_develop_options"); });
}

fl_status fl_encode_options_init(fl_encode_options* options, size_t struct_size) {
  return guard([&] { write_struct(default_encode(), options, struct_size, "fl_encode_options"); });
}
