#pragma once

#include <gtest/gtest.h>

#include "base/log.hpp"
#include "capture/open_source.hpp"
#include "frame/access.hpp"
#include "input/pictures/writers.hpp"
#include "input/reader.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {

using namespace std::string_literals;
using namespace writers;

class PictureTest : public testing::Test {
 protected:
  PictureTest() {
    set_log_handler([this](LogLevel, const std::string& message) { log_ += message + "\n"; });
  }
  ~PictureTest() override { set_log_handler({}); }

  static SourceOptions as(const char* format, int shift = 0) {
    return {.format = &find_format(format), .shift = shift};
  }

  std::unique_ptr<Source> open_named(const std::string& name, SourceOptions options = {}) const {
    options.device = device_cpu;
    return open_source(scratch_.path(name), options);
  }

  std::unique_ptr<Source> open(const std::string& content,
                               const SourceOptions& options = {}) const {
    scratch_.write("input", content);
    return open_named("input", options);
  }

  static void append_samples(const Image& image, Samples& samples) {
    const ImageSpec& spec = image.spec;
    std::vector<uint16_t> row(spec.size.width * spec.format->channels);
    for (int y = 0; y < spec.size.height; ++y) {
      unpack_row(spec.format->samples, image.planes[0].row(y), row);
      samples.insert(samples.end(), row.begin(), row.end());
    }
  }

  /// Of every frame, as the frame's format reads them.
  static Samples samples_of(const std::unique_ptr<Source>& source) {
    Samples samples;
    while (const std::optional<Frame> frame = source->read({})) {
      append_samples(Access(*frame, Mode::read).image(), samples);
    }
    return samples;
  }

  /// As samples_of(), but each frame is sought, and the last comes first.
  Samples sought(const std::string& name) const {
    const std::unique_ptr<Source> source = open_named(name);
    Samples all;
    for (int64_t index = source->length().value() - 1; index >= 0; --index) {
      try {
        Samples own;
        append_samples(Access(source->read_at(index, {}), Mode::read).image(), own);
        all.insert(all.begin(), own.begin(), own.end());
      } catch (const DamagedFrame&) {
        continue;
      }
    }
    return all;
  }

  /// The samples that reading from the start and seeking must both give.
  Samples saved_of(const std::string& name) const {
    const Samples in_order = samples_of(open_named(name));
    EXPECT_EQ(sought(name), in_order);
    return in_order;
  }

  Samples saved(const std::string& content) const {
    scratch_.write("input", content);
    return saved_of("input");
  }

  Samples read(const std::string& content, const SourceOptions& options = {}) const {
    return samples_of(open(content, options));
  }

  std::string spec_of(const std::string& content, const SourceOptions& options = {}) const {
    return describe(open(content, options)->info().spec);
  }

  /// How many messages so far had these words.
  int logged(const std::string& words) const {
    int count = 0;
    for (size_t at = 0; (at = log_.find(words, at)) != std::string::npos; ++at) ++count;
    return count;
  }

  testing_support::Scratch scratch_;

 private:
  std::string log_;
};

}  // namespace fl
