#pragma once

#include "picture.hpp"

/// Which caps developing joins.
namespace plugin {

/// What these may become. `templates` are the source pad's. Throws if the options do not fit them.
Ref<GstCaps> developed_caps(GstCaps* input, GstCaps* templates, const DevelopOptions& options);

/// What may become these. `templates` are the sink pad's.
Ref<GstCaps> undeveloped_caps(GstCaps* output, GstCaps* templates, const DevelopOptions& options);

/// Chooses among `offers`, which it takes over.
Ref<GstCaps> choose_output(const Picture& input, Ref<GstCaps> offers, const DevelopOptions& options,
                           bool prefers_cuda);

/// As Picture::gamma.
Gamma developed_gamma(const Picture& input, const DevelopOptions& options);

/// Whether they name CUDA memory, and do not just accept anything.
bool names_cuda_memory(GstCaps* caps);

}  // namespace plugin
