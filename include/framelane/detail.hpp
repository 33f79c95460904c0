// How framelane.hpp calls the C interface. Nothing here is for users, and it may change.
// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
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

/// Calls a function whose last parameter receives a list of features.
template <class Function, class... Args>
std::vector<Feature> listed(Function function, Args... args) {
  const Owned<fl_feature_list, fl_feature_list_release> list(
      make<fl_feature_list>(function, args...));
  const auto known = [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); };
  std::vector<Feature> features;
  for (size_t i = 0; i < fl_feature_list_count(list.get()); ++i) {
    const auto c = filled<fl_feature>(fl_feature_list_get, list.get(), i);
    features.push_back({c.name, static_cast<FeatureType>(c.type), c.writable != 0, c.value,
                        known(c.minimum), known(c.maximum), known(c.step),
                        std::vector<std::string>(c.choices, c.choices + c.choice_count), c.unit,
                        c.description, c.category});
  }
  return features;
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

inline fl_identity to_c(const Identity& identity) {
  auto c = filled<fl_identity>(fl_identity_init);
  c.index = identity.index;
  c.frame_id = identity.frame_id;
  c.camera_ns = identity.camera_ns;
  c.host_ns = identity.host_ns;
  c.utc_ns = identity.utc_ns;
  return c;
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
  c.tagged_white = options.tagged_white;
  std::copy_n(options.black_offsets.begin(), 4, c.black_offsets);
  c.dark = options.dark.get();
  c.flat = options.flat.get();
  c.defects = options.defects.get();
  c.find_defects = options.find_defects;
  c.denoise = options.denoise;
  c.undistort = options.undistort.get();
  c.rotate = options.rotate;
  c.resize_width = options.resize.width;
  c.resize_height = options.resize.height;
  c.fit = static_cast<fl_fit>(options.fit);
  c.pad = options.pad;
  return c;
}

inline Calibration retained(const fl_calibration* borrowed) {
  fl_calibration_retain(borrowed);
  return borrowed ? Calibration(borrowed, fl_calibration_release) : nullptr;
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
  options.tagged_white = c.tagged_white;
  std::copy_n(c.black_offsets, 4, options.black_offsets.begin());
  options.dark = retained(c.dark);
  options.flat = retained(c.flat);
  options.defects = retained(c.defects);
  options.find_defects = c.find_defects != 0;
  options.denoise = c.denoise;
  options.undistort = retained(c.undistort);
  options.rotate = c.rotate;
  options.resize = {c.resize_width, c.resize_height};
  options.fit = Fit{c.fit};
  options.pad = c.pad;
  return options;
}

/// Calls one of the _get_measured functions.
template <class Function, class... Args>
std::optional<DevelopOptions> measured(Function function, Args... args) {
  fl_develop_options c;
  if (check(function(args..., &c, sizeof c)) == FL_END) return std::nullopt;
  return from_c(c);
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
  c.low_latency = options.low_latency;
  c.applied_gamma = static_cast<fl_gamma>(options.applied_gamma);
  return c;
}

inline std::vector<fl_named_text> to_c(const std::vector<NamedText>& texts) {
  std::vector<fl_named_text> c;
  c.reserve(texts.size());
  for (const NamedText& text : texts) c.push_back({text.name.c_str(), text.value.c_str()});
  return c;
}

inline fl_source_options to_c(const SourceOptions& options,
                              const std::vector<fl_named_text>& features) {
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
  c.trigger = or_null(options.trigger);
  c.features = features.data();
  c.feature_count = features.size();
  c.device_frames = options.device_frames;
  return c;
}

/// A call holds a reference, as it may destroy the recorder.
struct PacketCallback : std::enable_shared_from_this<PacketCallback> {
  std::function<void(const Packet&)> call;
};

using PacketCallbacks = std::vector<std::shared_ptr<PacketCallback>>;

/// The C form of a recorder's options, and all that it points to. `options` must outlive it.
class RecorderArguments {
 public:
  explicit RecorderArguments(const RecorderOptions& options)
      : c_(filled<fl_recorder_options>(fl_recorder_options_init)), tags_(to_c(options.tags)) {
    set_destinations(c_, options);
    c_.fps = options.fps;
    c_.develop = &develops_.emplace_back(to_c(options.develop));
    c_.encode = &encodes_.emplace_back(to_c(options.encode));
    c_.device = options.device;
    c_.overwrite = options.overwrite;
    c_.timeout_ms = options.timeout.count();
    c_.live = options.live;
    c_.gaps = static_cast<fl_gaps>(options.gaps);
    c_.fail_on_drop = options.fail_on_drop;
    c_.tags = tags_.data();
    c_.tag_count = tags_.size();
    for (const Output& output : options.outputs) add(output);
    c_.outputs = pointers_.data();
    c_.output_count = pointers_.size();
  }
  RecorderArguments(const RecorderArguments&) = delete;
  RecorderArguments& operator=(const RecorderArguments&) = delete;

  const fl_recorder_options* get() const { return &c_; }

  /// They must outlive the recorder.
  const PacketCallbacks& callbacks() const { return callbacks_; }

 private:
  void add(const Output& output) {
    auto& c = outputs_.emplace_back(filled<fl_output_options>(fl_output_options_init));
    set_destinations(c, output);
    c.path = or_null(output.path);
    if (output.develop) c.develop = &develops_.emplace_back(to_c(*output.develop));
    if (output.encode) c.encode = &encodes_.emplace_back(to_c(*output.encode));
    c.newest = output.newest;
    c.sets = output.sets;
    pointers_.push_back(&c);
  }

  template <class Fields, class Options>
  void set_destinations(Fields& c, const Options& options) {
    c.container = or_null(options.container);
    c.drop_when_full = options.drop_when_full;
    c.segment_seconds = options.segment_seconds;
    c.publish = or_null(options.publish);
    if (!options.on_packet) return;
    callbacks_.push_back(std::make_shared<PacketCallback>());
    callbacks_.back()->call = options.on_packet;
    c.on_packet = [](const fl_packet* packet, void* user) {
      static_cast<PacketCallback*>(user)->shared_from_this()->call(*packet);
    };
    c.on_packet_user = callbacks_.back().get();
  }

  fl_recorder_options c_;
  std::vector<fl_named_text> tags_;
  std::deque<fl_develop_options> develops_;
  std::deque<fl_encode_options> encodes_;
  std::deque<fl_output_options> outputs_;
  std::vector<const fl_output_options*> pointers_;
  PacketCallbacks callbacks_;
};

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
