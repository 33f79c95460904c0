#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include "input/input_file.hpp"

namespace fl::video {

/// The demuxer for an input, by its content alone, or null. It consumes nothing. Unless the input
/// `has_signature`, as foreign_files.hpp finds it, a guess that raw samples could meet is not
/// taken. Throws for a playlist or any other file that stands for other files.
const AVInputFormat* recognise(InputFile& file, bool has_signature);

/// Whether `name` is the first of the demuxer's names, as "mov" is of "mov,mp4,m4a".
bool is_named(const AVInputFormat& format, std::initializer_list<std::string_view> names);

}  // namespace fl::video
