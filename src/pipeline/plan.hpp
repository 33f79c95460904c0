#pragma once

#include <span>
#include <string>
#include <vector>

#include "mux/container.hpp"
#include "mux/output_file.hpp"
#include "pipeline/options.hpp"

namespace fl {

/// Frames as they are expected: what they hold, and where.
struct Input {
  ImageSpec spec;
  Place place;
};

/// What a push does about a branch whose queue is full.
enum class Overflow {
  fail,             ///< It waits for the recorder's time limit, and then does nothing.
  drop_after_wait,  ///< It waits likewise, and then leaves this branch out.
  drop_at_once
};

/// How one output is made.
struct BranchPlan {
  enum class Kind {
    encoded,  ///< Developed, and then encoded.
    raw,      ///< Stored as it comes.
    newest,   ///< Developed when a consumer asks.
    sets      ///< Likewise, but every frame waits for it.
  };

  std::string name;  ///< For messages.
  bool has_siblings = false;
  /// The recorder has nothing but addresses. Otherwise no receiver holds it up or makes it fail.
  bool depends_on_receivers = false;
  Kind kind = Kind::encoded;
  int queue_length = 0;
  Overflow overflow = Overflow::fail;
  DevelopOptions develop{};

  FrameRate rate{};
  bool live = false;

  bool encodes() const { return kind == Kind::encoded || kind == Kind::raw; }

  // The rest is for a branch that does.
  EncoderConfig encoder{};
  const Container* container = nullptr;
  std::string path{};
  FileOptions file{};
  std::string publish{};
  PacketHandler on_packet{};
  bool is_stream = false;          ///< The path is a pipe or a device.
  bool forces_key_frames = false;  ///< For every frame, though the encoder is not told so.
  std::optional<int> first_gop{};  ///< If the GOP after each forced key frame is a shorter one.
  std::optional<NamedTexts> tags{};
  std::optional<Seat> trials{};  ///< If its path only names the files of these.
  bool only_in_trials = false;   ///< Nothing needs its frames between them.
};

/// All that a recorder decides before it opens or allocates anything.
struct Plan {
  Input input;
  Gpu* gpu = nullptr;          ///< Where developing runs, unless that is on the CPU.
  bool gpu_is_chosen = false;  ///< By the user.
  /// If the branches read the intake's own copy of each frame, where that is. A sole branch that
  /// encodes reads the caller's frames.
  std::optional<Place> copies{};
  int most_waiting = 0;  ///< The frames that the intake holds until a rig has numbered them.
  std::vector<BranchPlan> branches{};
};

/// Whether any output develops, or has an encoder that a GPU can run.
bool has_work_for_gpu(const RecorderOptions& options);

/// Throws if two of these would write to one file or address. `advice` ends the message.
void refuse_shared_destinations(std::span<const OutputOptions> outputs, std::string_view advice);

/// What messages call the outputs of the `number`th recorder of the process.
std::vector<std::string> output_names(const RecorderOptions& options, int number);

/// Checks the options, and logs those that have no effect. It does nothing else.
Plan make_plan(const Input& input, const RecorderOptions& options,
               const std::vector<std::string>& names, Gpu* gpu);

}  // namespace fl
