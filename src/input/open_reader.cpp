#include "input/open_reader.hpp"

#include "base/error.hpp"
#include "input/headerless_reader.hpp"
#include "input/pictures/picture_reader.hpp"
#include "input/pictures/sequence.hpp"
#include "input/simulator.hpp"
#include "input/y4m.hpp"

namespace fl {
namespace {

std::unique_ptr<Reader> open_file(InputFile file, const SourceOptions& options) {
  if (file.peek(1).empty()) fail(Fault::input, "{} is empty", file.name());
  if (is_y4m(file)) return open_y4m(std::move(file), options);
  if (std::unique_ptr<Reader> pictures = try_open_pictures(file, options)) return pictures;
  return open_headerless(std::move(file), options);
}

}  // namespace

std::unique_ptr<ReaderSource> open_reader(const std::string& name, const SourceOptions& options,
                                          const StopFlag& stopped) {
  const OpenFile open = [options, stopped](const std::string& path, int64_t frames_before) {
    SourceOptions rest = options;
    rest.frames_before = frames_before;
    if (rest.frames > 0) rest.frames -= frames_before;
    return open_file(InputFile(path, *stopped), rest);
  };
  return std::make_unique<ReaderSource>(name == "sim:"         ? open_simulator(options)
                                        : names_sequence(name) ? open_sequence(name, open)
                                                               : open(name, 0),
                                        options, stopped);
}

}  // namespace fl
