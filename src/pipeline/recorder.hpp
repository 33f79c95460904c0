#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "pipeline/intake.hpp"

namespace fl {

class EncodingBranch;

/// One intake and its branches, from their start to their end:
///
///     push -> intake -+-> branch: develop -> encode -> file, address, callback
///                     +-> branch:            store  -> raw file
///                     +-> branch: develop           -> the newest frame, for a consumer
///
/// An `output` is a branch's place in RecorderOptions::outputs.
class Recorder : Immovable {
 public:
  /// All staging is allocated now, for frames that are where `input` says.
  Recorder(const Input& input, const RecorderOptions& options);

  /// Unless finish() was called, ends the outputs as cut short.
  ~Recorder();

  /// Throws if there is no such output.
  Branch& branch(int output) const;

  /// One of the sole encoder's own frames. Pushing it costs no copy.
  Frame acquire(Deadline deadline);

  void request_key_frame();

  void push(const Frame& frame);
  void push(const uint8_t* pixels, size_t pitch, const Stamp& stamp);

  /// See NewestBranch::read().
  bool read_newest(int output, const Frame& target, StreamChoice stream, Deadline deadline);

  /// The output's picture options, with what was last measured in the place of all that is
  /// automatic. Nothing until a frame has been measured.
  std::optional<DevelopOptions> measured(int output);

  /// Writes what was pushed and closes the outputs as Outcome::complete or Outcome::cut_short.
  /// Throws the failure of the first output that had one.
  void finish(Outcome outcome);

  /// Ends the recording as the destructor does. One of the recorder's own threads cannot wait for
  /// that, so there the packets' callbacks are silenced, and the thread keeps the reference until
  /// it ends.
  static void release(std::shared_ptr<Recorder> recorder);

 private:
  void open_branches(const Plan& plan);
  void start_threads();
  template <class Push>
  void in_turn(Push push);
  void give_up_on_stalled_sinks(Outcome outcome);
  void abandon_unless_ended() noexcept;
  void stop(Outcome outcome);

  ImageSpec input_;
  std::vector<std::unique_ptr<Branch>> branches_;
  EncodingBranch* lender_ = nullptr;  ///< The branch, if there is only one and it encodes.
  std::optional<Intake> intake_;
  Crew crew_;

  std::mutex turn_;  ///< Pushes and finish() take turns. It guards the rest.
  std::optional<Outcome> ended_;
  std::exception_ptr reported_;  ///< The failure that a push has thrown.
};

}  // namespace fl
