#include "mux/sink.hpp"

#include "mux/fragment_sink.hpp"
#include "mux/picture_sink.hpp"
#include "mux/segments.hpp"
#include "mux/stream_sink.hpp"

namespace fl {

std::unique_ptr<Sink> open_sink(const std::string& path, const FileOptions& options,
                                const Container& container, const Track& track) {
  if (options.segment_ns > 0) return open_segments(path, options, container, track);
  switch (container.framing) {
    case Container::Framing::muxed: return open_fragment_sink(path, options, container, track);
    case Container::Framing::pictures: return open_picture_sink(path, options);
    default: return open_stream_sink(path, options, container, track);
  }
}

}  // namespace fl
