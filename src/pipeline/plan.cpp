#include "pipeline/plan.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/log.hpp"
#include "base/path.hpp"
#include "base/spelling.hpp"
#include "codec/ffv1/tags.hpp"
#include "develop/passes.hpp"
#include "develop/settings.hpp"
#include "net/address.hpp"
#include "net/publisher.hpp"
#include "pipeline/naming.hpp"

namespace fl {
namespace {

using Kind = BranchPlan::Kind;

/// A live queue rides out a hiccup of the disk or the scheduler, and is short enough that a crash
/// loses little.
int queue_length(const OutputOptions& output, const RecorderOptions& options) {
  if (output.sets) return 3 * Matcher::most_waiting;
  // The frames that have waited for their indices in a rig come all at once.
  const int least = 4 + (options.seat ? Matcher::most_waiting : 0);
  constexpr int most = 16;
  constexpr double live_seconds = 0.16;
  const auto frames = static_cast<int>(options.rate.fps() * live_seconds);
  return options.live ? std::clamp(frames, least, most) : least;
}

Overflow overflow_of(const OutputOptions& output, const RecorderOptions& options) {
  if (options.live || output.drop_when_full) return Overflow::drop_at_once;
  return options.drop_when_full ? Overflow::drop_after_wait : Overflow::fail;
}

bool has_file(const OutputOptions& output) {
  return !output.path.empty() && !is_url(output.path);
}

bool only_publishes(const OutputOptions& output) {
  return !has_file(output) && !output.on_packet && output.encodes();
}

const Container& container_of(const OutputOptions& output, const EncodeOptions& encode) {
  if (has_file(output)) return choose_container(output.path, output.container, encode);
  return output.path.empty() && output.publish.empty() ? packets_alone(encode) : annex_b(encode);
}

/// What several outputs inherit is meant for those that can use it.
EncodeOptions encode_options_of(const OutputOptions& output, const RecorderOptions& options) {
  if (output.encode || options.outputs.size() == 1) return output.encode.value_or(options.encode);
  EncodeOptions encode = options.encode;
  const auto is_lossless = [&](const OutputOptions& one) {
    return container_of(one, one.encode.value_or(options.encode)).codec == Codec::ffv1;
  };
  if (is_lossless(output)) {
    const bool makes_ffv1 = encode.encoder == "cuda" || encode.encoder == "software";
    return {.encoder = makes_ffv1 ? encode.encoder : "auto", .codec = Codec::ffv1};
  }
  if (encode.codec == Codec::ffv1 && std::ranges::any_of(options.outputs, is_lossless)) {
    encode.codec.reset();
  }
  const std::optional<Codec> codec = container_of(output, encode).codec;
  return codec && !is_video(*codec) && encode.codec != Codec::ffv1 ? EncodeOptions() : encode;
}

void report_unused(const EncodeOptions& encode, Codec codec, const Container& container) {
  if (codec == Codec::ffv1) {
    if (encode != EncodeOptions{.encoder = encode.encoder, .codec = codec, .depth = encode.depth}) {
      warn(
          "FFV1 is lossless and has only key frames, so a preset, QP, bitrate or GOP has no "
          "effect");
    }
  } else if (!is_video(codec) && !encode.has_no_video_options()) {
    warn("the video options have no effect on a .{} file", container.extension);
  }
}

void report_lost_depth(const ImageSpec& input, const ImageSpec& stored,
                       const EncodeOptions& encode) {
  if (encode.qp != 0 || input.format->samples.bits <= 8) return;
  warn(
      "{} does not keep the {} bits of {}, which become {}-bit video; for that, write a .mkv with "
      "{}",
      option("qp", 0), input.format->samples.bits, input.format->name, stored.format->samples.bits,
      spelled("FL_CODEC_FFV1", R"(codec="ffv1")", "--codec ffv1"));
}

/// For a container that holds the frames as they are. Returns the options that it keeps as tags.
DevelopOptions plan_as_they_are(BranchPlan& branch, const OutputOptions& output,
                                const ImageSpec& input, Codec codec, int depth) {
  const DevelopOptions& options = branch.develop;
  const bool meant = !branch.has_siblings || output.develop;
  const bool has_options = options.look != Look() || options.sensor.any() || options.geometry.any();
  if (codec == Codec::raw) {
    if (meant && (has_options || depth != 0)) {
      warn("a .raw file holds the samples as they are, so no picture option, tag or depth applies");
    }
    inform("this file has no header; its frames are {}", describe(input));
  } else {
    const PixelFormat& rgb = find_format("rgb");
    if (has_options) validate_passes(input, {&rgb, developed_size(input, rgb, options)}, options);
    const Corrections& sensor = options.sensor;
    if (meant && (sensor.dark || sensor.flat || sensor.defects || options.geometry.lens)) {
      warn("{} holds the samples as they are, and no calibration; give that again to develop it",
           name_of(codec));
    }
    if (depth != 0) warn("{} keeps the frames' own depth", name_of(codec));
  }
  branch.kind = Kind::raw;
  return std::exchange(branch.develop, {});
}

/// The picture that a container stores of this input.
ImageSpec stored_image(const ImageSpec& input, const Container& container,
                       const DevelopOptions& options, const EncodeOptions& encode) {
  const PixelFormat& format = container.choose_format(encode, *input.format);
  ImageSpec image{&format, developed_size(input, format, options), input.colour};
  image.colour.gamma =
      options.look.gamma != Gamma::none ? options.look.gamma : encode.applied_gamma;
  if (!only_repacks(input, image, options)) {
    Colour& colour = image.colour;
    colour.siting = Siting::left;
    // Readers of Y4M know no tag for the matrix, and take it to be BT.601.
    const bool y4m = container.framing == Container::Framing::y4m;
    if (colour.origin == MatrixOrigin::untagged || (colour.origin == MatrixOrigin::preset && y4m)) {
      colour = colour.with_matrix(Matrix::bt601);
    }
  }
  validate_passes(input, image, options);
  return image;
}

void report_lost_edges(Size input, Size output) {
  if (input == output) return;
  const bool row = input.height != output.height;
  const bool column = input.width != output.width;
  warn("4:2:0 video has an even size, so {}x{} loses its last {} and becomes {}x{}", input.width,
       input.height,
       row && column ? "row and column"
       : row         ? "row"
                     : "column",
       output.width, output.height);
}

void plan_consumer(BranchPlan& branch, const OutputOptions& output, const ImageSpec& input,
                   const RecorderOptions& options) {
  if (!output.path.empty() || !output.publish.empty() || output.on_packet || output.encode ||
      !output.container.empty() || output.segment_ns > 0) {
    fail(Fault::argument,
         "an output of {} encodes nothing, so it takes no path, address, callback, container, "
         "segments or video options",
         output.sets ? "sets" : "the newest frame");
  }
  if (output.sets && (output.newest || !options.seat)) {
    fail(Fault::argument,
         "an output of sets is for a rig's camera, and does not keep the newest frame too");
  }
  branch.kind = output.sets ? Kind::sets : Kind::newest;
  developed_size(input, *input.format, branch.develop);
}

void plan_trials(BranchPlan& branch, const Seat& seat) {
  const int64_t pre_roll = branch.rate.duration_of(seat.timetable->longest_pre_roll());
  if (branch.file.segment_ns > 0 && branch.file.segment_ns < pre_roll) {
    fail(Fault::argument,
         "the first segment must hold the whole pre-roll, so make it {:g} s or more",
         static_cast<double>(pre_roll) / nanoseconds_per_second);
  }
  branch.trials = seat;
  branch.only_in_trials = pre_roll == 0 && branch.publish.empty() && !branch.on_packet;
}

/// A key frame is several frames' work, so a rig's cameras take turns to make theirs. That costs
/// each one more whenever all must make one together, so not if that is often.
void stagger_key_frames(BranchPlan& branch, const Seat& seat) {
  const int gop = branch.encoder.gop();
  const int earlier = static_cast<int>(seat.camera) % std::max(gop / 2, 1);
  const bool is_often =
      seat.timetable->has_pre_roll() ||
      (branch.file.segment_ns > 0 &&
       branch.file.segment_ns < branch.encoder.rate.duration_of(int64_t{10} * gop));
  if (earlier > 0 && branch.encoder.options.gop == 0 && !is_often) branch.first_gop = gop - earlier;
}

void plan_encoding(BranchPlan& branch, const OutputOptions& output, const ImageSpec& input,
                   const RecorderOptions& options) {
  if (output.path.empty() && output.publish.empty() && !output.on_packet) {
    fail(Fault::argument,
         "a recorder needs a path to write, an address, or a callback for its packets");
  }
  const EncodeOptions encode = encode_options_of(output, options);
  const Container& container = container_of(output, encode);
  const Codec codec = container.choose_codec(encode);
  report_unused(encode, codec, container);
  if (!has_file(output) && (output.segment_ns > 0 || !output.container.empty())) {
    warn("a container and segments have no effect without a file");
  }

  ImageSpec stored = input;
  DevelopOptions kept;
  if (container.holds_frames_as_they_are()) {
    kept = plan_as_they_are(branch, output, input, codec, encode.depth);
  } else {
    stored = stored_image(input, container, branch.develop, encode);
    report_lost_edges(developed_size(input, find_format("rgb"), branch.develop), stored.size);
    if (is_video(codec)) report_lost_depth(input, stored, encode);
  }
  if (options.live) branch.tags = options.tags;
  if (codec == Codec::ffv1) {
    NamedTexts tags =
        ffv1::tags_of({input.format, kept.look, kept.demosaic, kept.sensor, kept.geometry});
    std::ranges::copy(branch.tags.value_or(NamedTexts()), std::back_inserter(tags));
    branch.tags = tags;
  }
  branch.encoder = {.codec = codec,
                    .image = stored,
                    .rate = options.rate,
                    .options = encode,
                    .live = options.live,
                    .kept = kept};
  branch.container = &container;
  branch.path = output.path;
  branch.file = {options.overwrite, options.live, output.segment_ns};
  branch.file.opens_at_once = branch.has_siblings;
  branch.publish = output.publish;
  branch.on_packet = output.on_packet;
  branch.is_stream = has_file(output) && is_stream(output.path);
  if (!options.live) return;
  branch.file.constant_rate = options.has_constant_rate();
  // An encoder that expects only key frames declares a stream in which no repeat can refer to one.
  branch.forces_key_frames =
      branch.file.constant_rate && is_video(codec) && branch.encoder.gop() == 1;
  if (branch.forces_key_frames) branch.encoder.options.gop = 2;
  if (options.seat && is_video(codec)) stagger_key_frames(branch, *options.seat);
  branch.file.logs = !branch.is_stream;
  if (options.seat && options.seat->timetable->has_trials() && has_file(output) &&
      !branch.is_stream)
    plan_trials(branch, *options.seat);
}

}  // namespace

void refuse_shared_destinations(std::span<const OutputOptions> outputs, std::string_view advice) {
  std::set<std::string> taken;
  const auto take = [&](const std::string& key, const std::string& shown) {
    if (taken.insert(key).second) return;
    fail(Fault::argument, "two outputs would write to '{}'; {}", shown, advice);
  };
  for (const OutputOptions& output : outputs) {
    for (const std::string& name : {output.path, output.publish}) {
      if (is_url(name)) {
        const Address address = parse_address(name);
        take(address.shown() + address.query, address.shown());
      } else if (is_standard_output(name)) {
        take("-", name);
      } else if (!name.empty() && name != "/dev/null") {
        std::error_code unresolved;  // Opening the output will say why.
        const auto path = weakly_canonical(absolute(path_of(name), unresolved), unresolved);
        if (!unresolved) take(text_of(path), name);
      }
    }
  }
}

bool has_work_for_gpu(const RecorderOptions& options) {
  return std::ranges::any_of(options.outputs, [&](const OutputOptions& output) {
    const Container& container = container_of(output, encode_options_of(output, options));
    return !container.holds_frames_as_they_are() || container.codec == Codec::ffv1;
  });
}

std::vector<std::string> output_names(const RecorderOptions& options, int number) {
  std::vector<std::string> names;
  for (const OutputOptions& output : options.outputs) {
    const std::string& destination = output.path.empty() ? output.publish : output.path;
    if (!destination.empty()) {
      names.push_back(is_url(destination)  ? parse_address(destination).shown()
                      : destination == "-" ? "standard output"
                                           : destination);
    } else if (options.outputs.size() > 1) {
      names.push_back(fmt::format("output {} of recorder {}", names.size(), number));
    } else {
      names.push_back(fmt::format("recorder {}", number));
    }
  }
  return names;
}

Plan make_plan(const Input& input, const RecorderOptions& options,
               const std::vector<std::string>& names, Gpu* gpu) {
  validate(input.spec);
  Plan plan{.input = input, .gpu = gpu, .gpu_is_chosen = options.device != device_auto};
  plan.most_waiting = options.seat ? Matcher::most_waiting + 1 : 0;
  const bool several = options.outputs.size() > 1;
  if (several) refuse_shared_destinations(options.outputs, "give each its own name");
  for (const OutputOptions& output : options.outputs) {
    BranchPlan& branch = plan.branches.emplace_back();
    branch.name = names.at(plan.branches.size() - 1);
    branch.has_siblings = several;
    branch.depends_on_receivers = std::ranges::all_of(options.outputs, only_publishes);
    branch.queue_length = queue_length(output, options);
    branch.rate = options.rate;
    branch.live = options.live;
    branch.overflow = overflow_of(output, options);
    branch.develop = resolve_auto(output.develop.value_or(options.develop), *input.spec.format);
    on_behalf_of(branch, [&] {
      validate(branch.develop);
      (output.encodes() ? plan_encoding : plan_consumer)(branch, output, input.spec, options);
    });
    branch.encoder.gpu = gpu;
    branch.encoder.beside_standard_output =
        std::ranges::any_of(options.outputs, is_standard_output, &OutputOptions::path);
  }
  if (several || !options.outputs.at(0).encodes()) {
    plan.copies = Place::of_work(gpu);
  }
  return plan;
}

}  // namespace fl
