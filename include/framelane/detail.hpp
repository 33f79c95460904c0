// How framelane.hpp calls the C interface. Nothing here is for users, and it may change.
// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <framelane/types.hpp>
#include <initializer_list>
#include <memory>
#include <tuple>

namespace framelane::detail {

inline fl_status check(fl_status status) {
  if (status < 0) throw Error(status, fl_last_error());
  return status;
}

template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle* handle) const {
    Release(handle);
  }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<Handle, Releaser<Release>>;

/// Calls a function whose last parameter receives a new handle.
template <class Handle, class Function, class... Args>
Handle* make(Function function, Args... args) {
  Handle* handle = nullptr;
  check(function(args..., &handle));
  return handle;
}

/// Calls a function whose last two parameters are a struct to fill and its size.
template <class Struct, class Function, class... Args>
Struct filled(Function function, Args... args) {
  Struct value;
  check(function(args..., &value, sizeof value));
  return value;
}

inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

inline fl_frame_spec to_c(const FrameSpec& spec) {
  auto c = filled<fl_frame_spec>(fl_frame_spec_init);
  c.format = spec.format.c_str();
  c.width = spec.size.width;
  c.height = spec.size.height;
  c.memory = static_cast<fl_memory>(spec.memory);
  c.device = spec.device;
  c.row_alignment = spec.row_alignment;
  c.matrix = static_cast<fl_matrix>(spec.colour.matrix);
  c.range = static_cast<fl_range>(spec.colour.range);
  c.siting = static_cast<fl_siting>(spec.colour.siting);
  c.fps = spec.fps;
  return c;
}

inline FrameSpec from_c(const fl_frame_spec& c) {
  const Colour colour{Matrix{c.matrix}, Range{c.range}, Siting{c.siting}};
  const Size size{c.width, c.height};
  return {size, c.format, Memory{c.memory}, c.device, c.row_alignment, colour, c.fps};
}

inline fl_develop_options to_c(const DevelopOptions& options) {
  auto c = filled<fl_develop_options>(fl_develop_options_init);
  c.black = options.black;
  c.white = options.white;
  std::copy_n(options.wb.begin(), 3, c.wb);
  c.automatic = options.automatic;
  c.demosaic = static_cast<fl_demosaic>(options.demosaic);
  std::copy_n(options.ccm.begin(), 9, c.ccm);
  c.gamma = static_cast<fl_gamma>(options.gamma);
  c.crop_x = options.crop.x;
  c.crop_y = options.crop.y;
  c.crop_width = options.crop.width;
  c.crop_height = options.crop.height;
  c.flip = static_cast<fl_flip>(options.flip);
  std::copy_n(options.mean.begin(), 3, c.mean);
  std::copy_n(options.scale.begin(), 3, c.scale);
  c.threads = options.threads;
  c.fixed = options.fixed;
  return c;
}

inline DevelopOptions from_c(const fl_develop_options& c) {
  DevelopOptions options;
  options.black = c.black;
  options.white = c.white;
  std::copy_n(c.wb, 3, options.wb.begin());
  options.automatic = c.automatic;
  options.demosaic = Demosaic{c.demosaic};
  std::copy_n(c.ccm, 9, options.ccm.begin());
  options.gamma = Gamma{c.gamma};
  options.crop = {c.crop_x, c.crop_y, c.crop_width, c.crop_height};
  options.flip = Flip{c.flip};
  std::copy_n(c.mean, 3, options.mean.begin());
  std::copy_n(c.scale, 3, options.scale.begin());
  options.threads = c.threads;
  options.fixed = static_cast<int>(c.fixed);
  return options;
}

inline fl_encode_options to_c(const EncodeOptions& options) {
  auto c = filled<fl_encode_options>(fl_encode_options_init);
  c.encoder = options.encoder.c_str();
  c.bitrate = options.bitrate;
  c.codec = static_cast<fl_codec>(options.codec);
  c.preset = static_cast<fl_preset>(options.preset);
  c.qp = options.qp.value_or(c.qp);
  c.gop = options.gop;
  c.depth = options.depth;
  return c;
}

inline fl_source_options to_c(const SourceOptions& options) {
  auto c = filled<fl_source_options>(fl_source_options_init);
  c.format = or_null(options.format);
  c.width = options.size.width;
  c.height = options.size.height;
  c.stride = options.stride;
  c.offset = options.offset;
  c.shift = options.shift;
  c.frames = options.frames;
  c.fps = options.fps;
  if (options.matrix) c.matrix = static_cast<fl_matrix>(*options.matrix);
  if (options.range) c.range = static_cast<fl_range>(*options.range);
  c.device = options.device;
  c.buffers = options.buffers;
  c.live = options.live;
  c.exposure_us = options.exposure_us.value_or(c.exposure_us);
  c.gain = options.gain.value_or(c.gain);
  return c;
}

inline fl_gl_options to_c(const GlOptions& options) {
  auto c = filled<fl_gl_options>(fl_gl_options_init);
  c.format = options.format.c_str();
  c.width = options.size.width;
  c.height = options.size.height;
  c.row_order = static_cast<fl_row_order>(options.row_order);
  c.device = options.device;
  c.matrix = static_cast<fl_matrix>(options.matrix);
  c.range = static_cast<fl_range>(options.range);
  c.pitch = options.pitch;
  c.chroma_pitch = options.chroma_pitch;
  return c;
}

inline fl_frame* from_gl(fl_gl_kind kind, std::initializer_list<uint32_t> names,
                         const GlOptions& options) {
  const fl_gl_options c = to_c(options);
  return make<fl_frame>(fl_frame_from_gl, kind, names.begin(), static_cast<int32_t>(names.size()),
                        &c);
}

inline void refuse_disagreement(const FrameSpec& frames, const RecorderOptions& options) {
  const auto size = [](Size of) { return std::tuple(of.width, of.height); };
  const auto colour = [](Colour of) {
    const Matrix matrix = of.matrix == Matrix::automatic ? Matrix::bt709 : of.matrix;
    return std::tuple(matrix, of.range, of.siting);
  };
  const auto format = [](const std::string& name) {
    return std::string(filled<FormatInfo>(fl_get_format_info, name.c_str()).name);
  };
  if ((size(options.size) != size({}) && size(options.size) != size(frames.size)) ||
      (colour(options.colour) != colour({}) && colour(options.colour) != colour(frames.colour)) ||
      (!options.format.empty() && format(options.format) != format(frames.format))) {
    throw Error(FL_ERROR_ARGUMENT,
                "the options' size, format or colour is not that of the FrameSpec; set it there");
  }
}

}  // namespace framelane::detail
