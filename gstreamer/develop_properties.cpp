#include "develop_properties.hpp"

#include <fmt/format.h>

namespace plugin {
namespace {

using Settings = cli::PictureSettings;

constexpr auto controllable =
    static_cast<GParamFlags>(int{changes_while_playing} | GST_PARAM_CONTROLLABLE);

/// An empty text takes the option back.
template <class Value, class Parse>
PictureProperty parsed(const char* name, const char* blurb, std::optional<Value> Settings::*setting,
                       Parse parse) {
  return {g_param_spec_string(name, name, blurb, nullptr, changes_while_playing),
          [=](Settings& settings, const GValue* value) {
            const std::string text = text_in(value);
            settings.*setting = parse(text);
            if (!text.empty() && !(settings.*setting))
              refuse(fmt::format("{} cannot be '{}'. {}", name, text, blurb));
          }};
}

PictureProperty file(const char* name, const char* blurb, std::string Settings::*setting) {
  return {g_param_spec_string(name, name, blurb, nullptr, changes_while_playing),
          [=](Settings& settings, const GValue* value) { settings.*setting = text_in(value); }};
}

PictureProperty real(const char* name, const char* blurb, float most,
                     void (*apply)(Settings&, float)) {
  return {
      g_param_spec_float(name, name, blurb, 0, most, 0, controllable),
      [=](Settings& settings, const GValue* value) { apply(settings, g_value_get_float(value)); }};
}

PictureProperty choice(const char* name, const char* blurb, GType type, int usual,
                       void (*apply)(Settings&, int)) {
  return {
      g_param_spec_enum(name, name, blurb, type, usual, changes_while_playing),
      [=](Settings& settings, const GValue* value) { apply(settings, g_value_get_enum(value)); }};
}

/// gst-launch-1.0 takes a number for an enumeration's value, so these have their degrees.
GType rotations() {
  static constexpr std::array<GEnumValue, 5> values{
      {{0, "0", "0"}, {90, "90", "90"}, {180, "180", "180"}, {270, "270", "270"}, {}}};
  return g_enum_register_static("FramelaneRotation", values.data());
}

std::vector<PictureProperty> make_properties() {
  return {
      {g_param_spec_boolean("auto", "auto",
                            "Measure levels and white balance, and apply sRGB gamma", FALSE,
                            changes_while_playing),
       [](Settings& settings, const GValue* value) {
         settings.automatic = g_value_get_boolean(value);
       }},
      choice("demosaic", "The method",
             enumeration("FramelaneDemosaic", {"bilinear", "malvar", "best"}), FL_DEMOSAIC_MALVAR,
             [](Settings& settings, int value) { settings.demosaic = Demosaic{value}; }),
      parsed("black", "The sample value of black, such as 64; or R,G,B; or R,Gr,Gb,B",
             &Settings::black, cli::parse_black),
      real("white", "The sample value of white; 0 is the largest", G_MAXFLOAT,
           [](Settings& settings, float value) {
             settings.white = value > 0 ? std::optional(value) : std::nullopt;
           }),
      parsed("wb", "White balance: auto, or three gains such as 1.9,1,1.4",
             &Settings::white_balance, cli::parse_white_balance),
      parsed("ccm", "The colour matrix: nine numbers, row by row", &Settings::ccm,
             cli::parse_matrix),
      choice("gamma", "The curve; by default none, or with auto sRGB's",
             enumeration("FramelaneGamma", {"default", "none", "srgb", "bt709"}), 0,
             [](Settings& settings, int value) {
               settings.gamma = value > 0 ? std::optional(Gamma{value - 1}) : std::nullopt;
             }),
      parsed("crop", "The part of the input to keep, such as 1920x1080+72+232", &Settings::crop,
             cli::parse_rectangle),
      choice("flip", "Mirror left to right, top to bottom, or both",
             enumeration("FramelaneFlip", {"none", "h", "v", "hv"}), FL_FLIP_NONE,
             [](Settings& settings, int value) { settings.flip = Flip{value}; }),
      file("dark", "A file of frames without light, whose mean is subtracted", &Settings::dark),
      file("flat", "A file of frames of an evenly lit surface, to remove shading", &Settings::flat),
      file("defects", "Replace hot and dead pixels: auto, or a file that lists them",
           &Settings::defects),
      real("denoise", "Average over time where nothing moves; 1 is usual", 4,
           [](Settings& settings, float value) { settings.denoise = value; }),
      file("undistort", "A lens calibration of OpenCV's or ROS's, in YAML", &Settings::undistort),
      choice("rotate", "Degrees clockwise", rotations(), 0,
             [](Settings& settings, int value) { settings.rotate = value; }),
      parsed("resize", "The size of the result, such as 640x480", &Settings::resize,
             cli::parse_resize),
      choice("fit", "What to do if that has another shape",
             enumeration("FramelaneFit", {"stretch", "letterbox", "crop"}), FL_FIT_STRETCH,
             [](Settings& settings, int value) { settings.fit = Fit{value}; }),
      real("pad", "The grey of a letterbox's bars", 1,
           [](Settings& settings, float value) { settings.pad = value; }),
  };
}

}  // namespace

const std::vector<PictureProperty>& picture_properties() {
  static const auto& properties = *new std::vector(make_properties());
  return properties;
}

}  // namespace plugin
