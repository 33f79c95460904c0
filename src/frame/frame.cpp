#include "frame/frame.hpp"

namespace fl {

Frame::Frame(const ImageSpec& spec, std::unique_ptr<Storage> storage)
    : spec_(spec), buffer_(new Buffer(std::move(storage)), [](Buffer* buffer) {
        retire(std::unique_ptr<Buffer>(buffer));
      }) {}

}  // namespace fl
