#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/channel.hpp"
#include "develop/developer.hpp"
#include "encode/encoder.hpp"
#include "frame/access.hpp"
#include "pipeline/frame_clock.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/statistics.hpp"

namespace fl {

struct RecorderOptions {
  FrameRate rate{};
  bool rate_is_known = false;   ///< The user or the source gave it,
  bool rate_is_chosen = false;  ///< and it was the user.
  std::string container{};
  DevelopOptions develop{};
  EncodeOptions encode{};
  int device = device_auto;
  OutputOptions output{};
  std::string publish{};
  int timeout_ms = -1;
  bool drop_when_full = false;
  PacketCallback on_packet{};
};

/// Frames in, a file out. Three threads work at once, joined by short queues:
///
///     the caller pushes  ->  one develops, or queues the GPU's work  ->  one encodes and writes
///
/// A live video's file is written by a fourth. A full queue holds back the stage before it, so
/// memory is bounded.
class Recorder : Immovable {
 public:
  /// `place` is where frames are expected, so that their staging can be allocated now. With an
  /// empty path nothing is written, and the packets go only to `on_packet` and `publish`.
  Recorder(const std::string& path, const ImageSpec& input, Place place,
           const RecorderOptions& options);

  /// Unless finish() was called, ends the output as cut short.
  ~Recorder();

  /// One of the encoder's own frames. Pushing it costs no copy.
  Frame acquire(Deadline deadline);

  /// These three take effect with the next frame that is pushed.
  void request_key_frame() { key_frame_wanted_ = true; }
  void set_bitrate(int64_t bitrate);
  void set_develop_options(const DevelopOptions& options);

  void push(const Frame& frame);
  void push(const uint8_t* pixels, size_t pitch, int64_t timestamp);

  /// Writes what was pushed and closes the output as Outcome::complete or Outcome::cut_short.
  void finish(Outcome outcome);

  /// Ends the recording as the destructor does. One of the recorder's own threads cannot wait for
  /// that, so there the packets' callback is silenced, and the thread keeps the reference until it
  /// ends.
  static void release(std::shared_ptr<Recorder> recorder);

  RecorderStats stats() const { return statistics_.snapshot(); }
  const std::string& device_name() const { return device_name_; }
  const char* encoder_name() const { return encoder_->name(); }

 private:
  struct Timing {
    int64_t time;
    Clock::time_point arrival;
    Clock::duration starved;  ///< How long the encoder had waited for frames, before this one.
  };
  struct Item {
    Reservation pixels;
    FrameTime time;
    Clock::time_point arrival;
    Controls controls;
    DevelopOptions develop{};
  };

  template <class MakeFrame>
  void admit(int64_t timestamp, MakeFrame make_frame);
  void push_copy(Place place, int64_t timestamp, const std::function<Frame(const Frame&)>& fill);
  Pool& copies_in(Place place);
  void count_drop();
  DevelopOptions develop_wanted();
  void refuse_own_threads() const;
  std::unique_lock<std::mutex> take_turn();
  void develop_frames();
  void encode_frames();
  void feed_encoder(const PacketHandler& write);
  int64_t timestamp_of(const Frame& frame) const;
  void abandon_unless_ended() noexcept;
  /// Returns whether the step succeeded. The first failure is kept for the caller.
  template <class Step>
  bool attempt(Step step) noexcept;
  bool has_failed();
  void rethrow_failure();
  void stop(Outcome outcome);

  ImageSpec input_;
  std::string name_;  ///< For messages.
  RecorderOptions options_;
  int queue_length_;
  Gpu* gpu_ = nullptr;
  std::string device_name_;
  std::unique_ptr<Encoder> encoder_;
  std::optional<Developer> developer_;
  std::deque<WorkStream> streams_;
  std::optional<Outputs> outputs_;
  std::deque<Timing> in_encoder_;  ///< Only the encode thread uses it.
  Statistics statistics_;

  std::mutex callers_;  ///< Pushes and finish() take turns. It guards this group.
  FrameClock clock_;
  std::array<std::optional<Pool>, 2>
      copies_;  ///< Of what cannot be read later: on the host, on the GPU.
  std::optional<WorkStream> copy_stream_;
  Clock::time_point next_complaint_;
  bool stopped_ = false;
  bool abandoned_ = false;

  /// Holds an item for each frame that is lent. One is never lent, or developing could starve.
  std::shared_ptr<Channel<bool>> loans_ = std::make_shared<Channel<bool>>(encoder_input_frames - 1);

  std::atomic<bool> key_frame_wanted_ = false;
  std::atomic<int64_t> bitrate_wanted_ = 0;
  std::mutex wishes_mutex_;
  DevelopOptions develop_wanted_;

  std::recursive_mutex notifying_;  ///< Held while the packets' callback runs.
  bool released_ = false;
  std::shared_ptr<Recorder> self_;  ///< Until the thread that released it ends.

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  bool failure_reported_ = false;
  std::atomic<Outcome> outcome_ = Outcome::complete;

  Channel<Item> pushed_;
  Channel<Item> developed_;
  std::thread encode_thread_;
  std::thread develop_thread_;
};

}  // namespace fl
