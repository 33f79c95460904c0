#pragma once

#include "frame/storage.hpp"
#include "interop/gl_objects.hpp"

namespace fl::gl {

/// For an OpenGL that CUDA cannot share with. An access works on a host copy at `place`, which is
/// fetched when it begins and sent back when it ends.
std::unique_ptr<Storage> copied_storage(std::unique_ptr<Objects> objects, Place place);

}  // namespace fl::gl
