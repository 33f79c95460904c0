#include "input/open_reader.hpp"

#include "base/error.hpp"
#include "input/foreign_files.hpp"
#include "input/headerless_reader.hpp"
#include "input/pictures/picture_reader.hpp"
#include "input/pictures/sequence.hpp"
#include "input/simulator.hpp"
#include "input/video/video_reader.hpp"
#include "input/y4m.hpp"

namespace fl {
namespace {

/// Null for any other input, and in a build without FFmpeg.
std::unique_ptr<Reader> try_ffmpeg([[maybe_unused]] InputFile& file,
                                   [[maybe_unused]] const std::string& path,
                                   [[maybe_unused]] const SourceOptions& options) {
#if FRAMELANE_HAS_FFMPEG
  if (is_y4m(file)) {
    const std::optional<SourceOptions> other = options_for_other_y4m(file, options);
    return other ? try_open_video(file, path, true, *other) : nullptr;
  }
  // What the user describes as headerless frames is taken for nothing else by a guess.
  const bool has_signature = has_video_signature(file, options.offset);
  const bool is_described = options.size && options.format;
  if (has_signature || !is_described) return try_open_video(file, path, has_signature, options);
#endif
  return nullptr;
}

std::unique_ptr<Reader> open_file(InputFile file, const std::string& path,
                                  const SourceOptions& options) {
  if (file.peek(1).empty()) fail(Fault::input, "{} is empty", file.name());
  if (std::unique_ptr<Reader> pictures = try_open_pictures(file, options)) return pictures;
  if (std::unique_ptr<Reader> video = try_ffmpeg(file, path, options)) return video;
  if (is_y4m(file)) return open_y4m(std::move(file), options);
  return open_headerless(std::move(file), options);
}

}  // namespace

std::unique_ptr<ReaderSource> open_reader(const std::string& name, const SourceOptions& options,
                                          const StopFlag& stopped) {
  const OpenFile open = [options, stopped](const std::string& path, int64_t frames_before) {
    SourceOptions rest = options;
    rest.frames_before = frames_before;
    rest.device_frames = false;
    if (rest.frames > 0) rest.frames -= frames_before;
    return open_file(InputFile(path, *stopped), path, rest);
  };
  std::unique_ptr<Reader> reader = name == "sim:" ? open_simulator(options)
                                   : names_sequence(name)
                                       ? open_sequence(name, options, stopped, open)
                                       : open_file(InputFile(name, *stopped), name, options);
  return std::make_unique<ReaderSource>(std::move(reader), name, options, stopped);
}

}  // namespace fl
