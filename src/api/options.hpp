#pragma once

#include <framelane/framelane.h>

#include "develop/developer.hpp"
#include "encode/encoder.hpp"

/// The option structs that more than one kind of object takes. Null gives the defaults.
namespace fl::api {

DevelopOptions to_options(const fl_develop_options* options);
EncodeOptions to_options(const fl_encode_options* options);

fl_develop_options to_c(const DevelopOptions& options);

/// Gives the caller what was measured, or says that nothing has been yet.
fl_status hand_over(const std::optional<DevelopOptions>& measured, fl_develop_options* options,
                    size_t struct_size);

}  // namespace fl::api
