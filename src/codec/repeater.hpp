#pragma once

#include <memory>

#include "codec/codec.hpp"
#include "codec/packet.hpp"
#include "codec/repeats/coded_stream.hpp"

namespace fl {

/// Repeats pictures in the stream of any encoder, without that encoder. A repeat is a reference
/// picture whose blocks are all skipped, under the stream's own parameter sets. It takes
/// microseconds, and decodes to exactly the picture before it. Pictures must not be reordered.
class Repeater {
 public:
  /// `codec` is H.264 or HEVC. Parameter sets are learnt from the key frames that pass.
  explicit Repeater(Codec codec);

  /// Every encoded packet goes through this, in order. Gives the same bytes, shared, unless repeats
  /// since the last key frame make renumbering necessary. Throws only if the packet cannot follow
  /// the repeats before it, as when it is not the key frame that they need.
  SharedBytes pass(const Packet& packet);

  /// Whether repeat() works now: a picture has passed, its syntax is understood, and others may
  /// refer to it. That is not so in a stream of only key frames.
  bool can_repeat() const { return stream_->can_repeat(); }

  /// Whether the encoder's picture after a repeat must be a key frame, if the encoder does not know
  /// of the repeat. Meaningful once can_repeat(). It need not in H.264 with one reference picture.
  bool needs_key_frame_after() const { return stream_->needs_key_frame_after(); }

  /// A non-key access unit that shows the picture before it again. Any number in a row.
  SharedBytes repeat();

 private:
  Codec codec_;
  std::unique_ptr<repeats::CodedStream> stream_;
  bool delimited_ = false;  ///< Whether the last packet had an access unit delimiter.
};

}  // namespace fl
