#pragma once

#include <gtest/gtest.h>

#include "base/log.hpp"
#include "capture/open_source.hpp"
#include "frame/access.hpp"
#include "input/pictures/writers.hpp"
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

  /// Of every frame, as the frame's format reads them.
  static Samples samples_of(const std::unique_ptr<Source>& source) {
    Samples samples;
    while (const std::optional<Frame> frame = source->read({})) {
      const Access access(*frame, Mode::read);
      const ImageSpec& spec = frame->spec();
      std::vector<uint16_t> row(spec.size.width * spec.format->channels);
      for (int y = 0; y < spec.size.height; ++y) {
        unpack_row(spec.format->samples, access.image().planes[0].row(y), row);
        samples.insert(samples.end(), row.begin(), row.end());
      }
    }
    return samples;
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
