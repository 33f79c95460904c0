// Writes the file that the cuda encoder would, from its passes' CPU build, for other decoders to
// judge.
//
//   ffv1_encode FRAMES.raw OUT.mkv WIDTH HEIGHT FORMAT

#include <fmt/format.h>

#include "codec/ffv1/encoder.hpp"
#include "codec/ffv1/tags.hpp"
#include "input/open_reader.hpp"
#include "mux/sink.hpp"

int main(int argc, char** argv) try {
  using namespace fl;
  if (argc != 6) throw std::runtime_error("usage: ffv1_encode FRAMES OUT WIDTH HEIGHT FORMAT");
  const auto source = open_reader(argv[1],
                                  {.format = &find_format(argv[5]),
                                   .size = Size{std::stoi(argv[3]), std::stoi(argv[4])},
                                   .device = device_cpu,
                                   .buffers = 1},
                                  std::make_shared<std::atomic<bool>>());
  const SourceInfo& info = source->info();
  ffv1::Encoder encoder(info.spec, nullptr, 1);
  const auto sink = open_sink(
      argv[2], {}, choose_container(argv[2], "", {.codec = Codec::ffv1}),
      {Codec::ffv1, info.spec, info.rate, encoder.headers(), ffv1::tags_of({info.spec.format})});
  for (int64_t index = 0; const std::optional<Frame> frame = source->read({}); ++index) {
    encoder.submit(*frame, {.pts = info.rate.duration_of(index)});
    sink->write(encoder.collect().packet);
  }
  sink->close(Outcome::complete);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
