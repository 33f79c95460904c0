#include "api/options.hpp"

#include "api/boundary.hpp"
#include "api/calibrations.hpp"
#include "develop/geometry/lens.hpp"
#include "develop/sensor/tables.hpp"
#include "develop/settings.hpp"

using namespace fl;
using namespace fl::api;

namespace {

constexpr int32_t no_qp = -1;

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
    case FL_CODEC_FFV1: return Codec::ffv1;
    default: fail(Fault::argument, "{} is not a value of fl_codec", codec);
  }
}

Fixed to_fixed(int64_t flags) {
  if (flags < 0 || flags >= int64_t{2} * FL_FIXED_DENOISE) {
    fail(Fault::argument, "{} is not a sum of FL_FIXED_ flags", flags);
  }
  return {.black = (flags & FL_FIXED_BLACK) != 0,
          .white = (flags & FL_FIXED_WHITE) != 0,
          .gains = (flags & FL_FIXED_WB) != 0,
          .colour_matrix = (flags & FL_FIXED_CCM) != 0,
          .gamma = (flags & FL_FIXED_GAMMA) != 0,
          .demosaic = (flags & FL_FIXED_DEMOSAIC) != 0,
          .crop = (flags & FL_FIXED_CROP) != 0,
          .flip = (flags & FL_FIXED_FLIP) != 0,
          .rotation = (flags & FL_FIXED_ROTATE) != 0,
          .resize = (flags & FL_FIXED_RESIZE) != 0,
          .defects = (flags & FL_FIXED_DEFECTS) != 0,
          .denoise = (flags & FL_FIXED_DENOISE) != 0};
}

}  // namespace

fl_develop_options api::to_c(const DevelopOptions& options) {
  const Look& look = options.look;
  fl_develop_options c{};
  c.black = look.black;
  c.white = look.white;
  std::ranges::copy(look.gains, c.wb);
  c.automatic = look.automatic.black * FL_AUTO_BLACK | look.automatic.white * FL_AUTO_WHITE |
                look.automatic.gains * FL_AUTO_WB | options.auto_rest * FL_AUTO_REST;
  c.demosaic = static_cast<fl_demosaic>(options.demosaic);
  std::ranges::copy(look.colour_matrix, c.ccm);
  c.gamma = static_cast<fl_gamma>(look.gamma);
  c.crop_x = look.crop.origin.x;
  c.crop_y = look.crop.origin.y;
  c.crop_width = look.crop.size.width;
  c.crop_height = look.crop.size.height;
  c.flip = look.flip_x * FL_FLIP_HORIZONTAL | look.flip_y * FL_FLIP_VERTICAL;
  std::ranges::copy(look.mean, c.mean);
  std::ranges::copy(look.scale, c.scale);
  c.threads = options.threads;
  c.tagged_white = options.tagged_white;
  const Fixed fixed = options.fixed;
  c.fixed = fixed.black * FL_FIXED_BLACK | fixed.white * FL_FIXED_WHITE |
            fixed.gains * FL_FIXED_WB | fixed.colour_matrix * FL_FIXED_CCM |
            fixed.gamma * FL_FIXED_GAMMA | fixed.demosaic * FL_FIXED_DEMOSAIC |
            fixed.crop * FL_FIXED_CROP | fixed.flip * FL_FIXED_FLIP |
            fixed.rotation * FL_FIXED_ROTATE | fixed.resize * FL_FIXED_RESIZE |
            fixed.defects * FL_FIXED_DEFECTS | fixed.denoise * FL_FIXED_DENOISE;
  const Corrections& sensor = options.sensor;
  std::ranges::copy(sensor.black_offsets, c.black_offsets);
  c.dark = handle_of(sensor.dark.get());
  c.flat = handle_of(sensor.flat.get());
  c.defects = handle_of(sensor.defects.get());
  c.find_defects = sensor.finds_defects;
  c.denoise = sensor.denoise;
  const Geometry& geometry = options.geometry;
  c.undistort = handle_of(geometry.lens.get());
  c.rotate = geometry.rotation;
  c.resize_width = geometry.resize.width;
  c.resize_height = geometry.resize.height;
  c.fit = static_cast<fl_fit>(geometry.fit);
  c.pad = geometry.pad;
  return c;
}

DevelopOptions api::to_options(const fl_develop_options* options) {
  const fl_develop_options given = read_struct(options, to_c({}), "fl_develop_options");
  constexpr int every_flag = FL_AUTO_BLACK | FL_AUTO_WHITE | FL_AUTO_WB | FL_AUTO_REST;
  const int automatic = to_enum<int>(given.automatic, every_flag, "the FL_AUTO_ flags");
  const int flip = to_enum<int>(given.flip, FL_FLIP_BOTH, "fl_flip");
  return {.demosaic = to_enum(given.demosaic, Demosaic::best, "fl_demosaic"),
          .threads = given.threads,
          .look = {.black = given.black,
                   .white = given.white,
                   .gains = std::to_array(given.wb),
                   .automatic = {.black = (automatic & FL_AUTO_BLACK) != 0,
                                 .white = (automatic & FL_AUTO_WHITE) != 0,
                                 .gains = (automatic & FL_AUTO_WB) != 0},
                   .colour_matrix = std::to_array(given.ccm),
                   .gamma = to_enum(given.gamma, Gamma::bt709, "fl_gamma"),
                   .crop = {{given.crop_x, given.crop_y}, {given.crop_width, given.crop_height}},
                   .flip_x = (flip & FL_FLIP_HORIZONTAL) != 0,
                   .flip_y = (flip & FL_FLIP_VERTICAL) != 0,
                   .mean = std::to_array(given.mean),
                   .scale = std::to_array(given.scale)},
          .fixed = to_fixed(given.fixed),
          .auto_rest = (automatic & FL_AUTO_REST) != 0,
          .tagged_white = given.tagged_white,
          .sensor = {.black_offsets = std::to_array(given.black_offsets),
                     .dark = shared<MeanFrame>(given.dark, "dark"),
                     .defects = shared<DefectList>(given.defects, "defects"),
                     .finds_defects = given.find_defects != 0,
                     .denoise = given.denoise,
                     .flat = shared<MeanFrame>(given.flat, "flat")},
          .geometry = {.lens = shared<Lens>(given.undistort, "undistort"),
                       .rotation = given.rotate,
                       .resize = {given.resize_width, given.resize_height},
                       .fit = to_enum(given.fit, Fit::crop, "fl_fit"),
                       .pad = given.pad}};
}

EncodeOptions api::to_options(const fl_encode_options* options) {
  const fl_encode_options given = read_struct(options, default_encode(), "fl_encode_options");
  return {.encoder = given.encoder ? given.encoder : "auto",
          .codec = to_codec(given.codec),
          .preset = to_enum(given.preset, Preset::fast, "fl_preset"),
          .qp = given.qp == no_qp ? std::nullopt : std::optional(given.qp),
          .bitrate = given.bitrate,
          .gop = given.gop,
          .depth = given.depth,
          .low_latency = given.low_latency != 0,
          .applied_gamma = to_enum(given.applied_gamma, Gamma::bt709, "fl_gamma")};
}

fl_status fl_develop_options_init(fl_develop_options* options, size_t struct_size) {
  return guard([&] { write_struct(to_c({}), options, struct_size, "fl_develop_options"); });
}

fl_status fl_develop_options_merge(fl_develop_options* options, const fl_develop_options* tags) {
  return guard([&] {
    const DevelopOptions own = to_options(non_null(options, "options"));
    const DevelopOptions tagged = to_options(non_null(tags, "tags"));
    write_struct(to_c(with_tags(own, tagged)), options, options->struct_size, "fl_develop_options");
  });
}

fl_status api::hand_over(const std::optional<DevelopOptions>& measured, fl_develop_options* options,
                         size_t struct_size) {
  write_struct(to_c(measured.value_or(DevelopOptions())), options, struct_size,
               "fl_develop_options");
  return measured ? FL_OK : FL_END;
}

fl_status fl_encode_options_init(fl_encode_options* options, size_t struct_size) {
  return guard([&] { write_struct(default_encode(), options, struct_size, "fl_encode_options"); });
}
