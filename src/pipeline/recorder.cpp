#include "pipeline/recorder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/posix.hpp"
#include "frame/copy.hpp"
#include "net/publisher.hpp"

namespace fl {
namespace {

/// A live queue rides out a hiccup of the disk or the scheduler, and is short enough that a crash
/// loses little.
int queue_length(const RecorderOptions& options) {
  constexpr int least = 4;
  constexpr int most = 16;
  constexpr double live_seconds = 0.16;
  const auto frames = static_cast<int>(options.rate.fps() * live_seconds);
  return options.output.live ? std::clamp(frames, least, most) : least;
}

thread_local const Recorder* recorder_of_this_thread = nullptr;

thread_local bool released_on_this_thread = false;

/// An address may hold a password.
std::string name_in_messages(const std::string& path) {
  return path.empty() || path == "-" || is_url(path) ? "the recording" : fmt::format("'{}'", path);
}

/// The picture that a container stores of this input.
ImageSpec stored_image(const ImageSpec& input, const Container& container,
                       const RecorderOptions& options) {
  const Look& look = options.develop.look;
  const PixelFormat& format = container.choose_format(options.encode, *input.format);
  ImageSpec image{&format, developed_size(input, format, look), input.colour};
  image.colour.gamma = look.gamma;
  if (!is_repack(input, image, look)) {
    Colour& colour = image.colour;
    colour.siting = Siting::left;
    // Readers of Y4M know no tag for the matrix, and take it to be BT.601.
    const bool y4m = container.framing == Container::Framing::y4m;
    if (colour.origin == MatrixOrigin::untagged || (colour.origin == MatrixOrigin::preset && y4m)) {
      colour = colour.with_matrix(Matrix::bt601);
    }
  }
  validate_develop(input, image, look);
  return image;
}

std::shared_ptr<const ClockOptions> clock_options(const RecorderOptions& options,
                                                  std::string name) {
  return std::make_shared<ClockOptions>(ClockOptions{
      options.rate, options.rate_is_known, options.rate_is_chosen || options.encode.bitrate > 0,
      options.output.live, std::move(name)});
}

void report_lost_edges(Size input, Size output) {
  if (input == output) return;
  const bool row = input.height != output.height;
  const bool column = input.width != output.width;
  warn("4:2:0 video has an even size, so {}x{} loses its last {} and becomes {}x{}", input.width,
       input.height,
       row && column ? "row and column"
       : row         ? "row"
                     : "column",
       output.width, output.height);
}

}  // namespace

Recorder::Recorder(const std::string& path, const ImageSpec& input, Place place,
                   const RecorderOptions& options)
    : input_(input),
      name_(name_in_messages(path)),
      options_(options),
      queue_length_(queue_length(options)),
      clock_(clock_options(options, name_)),
      develop_wanted_(options.develop),
      pushed_(queue_length_),
      developed_(encoder_input_frames) {
  validate(input);
  validate(options.develop);
  if (path.empty() && options.publish.empty() && !options.on_packet) {
    fail(Fault::argument,
         "a recorder needs a path to write, an address, or a callback for its packets");
  }
  const bool has_file = !path.empty() && !is_url(path);
  const Container& container = has_file ? choose_container(path, options.container, options.encode)
                                        : annex_b(options.encode);
  const Codec codec = container.choose_codec(options.encode);
  const ImageSpec stored = stored_image(input, container, options);

  std::string why_no_gpu;
  const bool automatic = options.device == device_auto;
  if (automatic && place.gpu) {
    gpu_ = place.gpu;
  } else {
    gpu_ = choose_gpu(options.device, &why_no_gpu);
  }
  encoder_ = open_encoder({codec, stored, options.rate, options.encode, gpu_, options.output.live});
  const Pool& outputs = encoder_->inputs();
  // Samples that are only rearranged gain nothing from a trip over the bus and back.
  if (automatic && is_repack(input, stored, options.develop.look) &&
      !gpu_holding(place, outputs.place()))
    gpu_ = nullptr;
  device_name_ = gpu_ ? fmt::format("cuda:{}", gpu_->ordinal()) : "cpu";

  developer_.emplace(options.develop, gpu_);
  developer_->prepare(input, place, outputs.spec(), outputs.place());
  if (gpu_) {
    const StreamChoice encoders = encoder_->input_stream();
    for (int i = 0; i < (encoders ? 1 : overlapped_frames); ++i)
      streams_.emplace_back(*gpu_, encoders);
  }
  // Pageable frames are likely to come as pointers, and a camera's callback cannot wait for this.
  if (options.output.live && place.memory == Memory::host) copies_in(Place::host_for(gpu_));
  outputs_.emplace(path, options.output, container,
                   Track{codec, outputs.spec(), options.rate, encoder_->headers()}, options.publish,
                   options.on_packet);

  if (!why_no_gpu.empty()) inform("working on the CPU, as {}", why_no_gpu);
  if (!is_video(codec) && !options.encode.leave_video_alone()) {
    warn("the video options have no effect on a .{} file", container.extension);
  }
  if (!has_file && (options.output.segment_ns > 0 || !options.container.empty())) {
    warn("a container and segments have no effect without a file");
  }
  report_lost_edges(area_of(input, options.develop.look).size, stored.size);

  encode_thread_ = std::thread([this] { encode_frames(); });
  try {
    develop_thread_ = std::thread([this] { develop_frames(); });
  } catch (...) {
    outcome_ = Outcome::cut_short;
    developed_.close();
    encode_thread_.join();
    throw;
  }
}

Recorder::~Recorder() {
  abandon_unless_ended();
}

void Recorder::abandon_unless_ended() noexcept try {
  const DeferredLog deferred;
  *options_.output.ending = true;
  const std::lock_guard lock(callers_);
  if (stopped_) return;
  stop(Outcome::cut_short);
  finish_due_retirements();
  if (!failure_reported_) rethrow_failure();
} catch (const std::exception& failure) {
  warn("{}", failure.what());  // No call is left that could return it.
}

void Recorder::release(std::shared_ptr<Recorder> recorder) {
  if (recorder_of_this_thread != recorder.get()) return recorder->abandon_unless_ended();
  *recorder->options_.output.ending = true;
  {
    const std::lock_guard lock(recorder->notifying_);
    recorder->released_ = true;
  }
  recorder->outcome_ = Outcome::cut_short;
  recorder->pushed_.close();
  released_on_this_thread = true;
  std::swap(recorder->self_, recorder);
}

Frame Recorder::acquire(Deadline deadline) {
  refuse_own_threads();
  if (bool loan = true; !loans_->push(loan, deadline)) {
    fail(Fault::timeout, "the encoder lends {} frames at most; push or release one",
         encoder_input_frames - 1);
  }
  const std::shared_ptr<void> loan(nullptr, [loans = loans_](void*) { loans->pop(); });
  const Frame frame = encoder_->inputs().acquire(deadline);
  return {frame.spec(), std::shared_ptr<Buffer>(frame.buffer().get(), [frame, loan](Buffer*) {})};
}

void Recorder::set_bitrate(int64_t bitrate) {
  validate_bitrate(bitrate);
  if (options_.encode.bitrate == 0) {
    fail(Fault::argument, "only a recorder that was opened with a bitrate can change it");
  }
  if (!encoder_->can_change_bitrate()) {
    fail(Fault::unavailable, "{} cannot change its bitrate while it runs", encoder_->description());
  }
  bitrate_wanted_ = bitrate;
}

void Recorder::set_develop_options(const DevelopOptions& options) {
  validate(options);
  validate_develop(input_, encoder_->inputs().spec(), options.look);
  const std::lock_guard lock(wishes_mutex_);
  develop_wanted_ = options;
}

/// A source that knows no rate makes its timestamps up, and those give way to the recorder's rate.
int64_t Recorder::timestamp_of(const Frame& frame) const {
  const Stamp stamp = frame.stamp();
  const bool outranked = stamp.rate.assumed && stamp.rate.fps != options_.rate.fps();
  return outranked ? no_timestamp : stamp.timestamp;
}

void Recorder::push(const Frame& frame) {
  if (!frame.spec().same_shape(input_) && !encoder_->inputs().owns(frame)) {
    fail(Fault::argument, "the recorder was opened for {} frames, and this one is {}",
         describe(input_), describe(frame.spec()));
  }
  if (frame.buffer()->storage->mapped_on_access()) {  // Only this thread can read it.
    Gpu* const gpu = frame.place().gpu;
    push_copy(frame.place(), timestamp_of(frame), [&](const Frame& spare) {
      if (gpu && !copy_stream_) copy_stream_.emplace(*gpu);
      copy(frame, spare, gpu ? copy_stream_->get().handle : on_host);
      return spare.relabelled(frame.spec().colour);
    });
    return;
  }
  Reservation input(frame);
  admit(timestamp_of(frame), [&](Deadline) { return std::optional(std::move(input)); });
}

void Recorder::push(const uint8_t* pixels, size_t pitch, int64_t timestamp) {
  const Image image{input_, Layout::pitched(input_, pitch).planes_at(const_cast<uint8_t*>(pixels))};
  if (locate(pixels).memory == Memory::device) {
    fail(Fault::argument, "these pixels are in device memory; wrap them as a frame and push that");
  }
  push_copy(Place::host_for(gpu_), timestamp, [&](const Frame& spare) {
    const Access access(spare, Mode::write);
    if (pitch == 0 && input_.format->samples.rows_run_on(input_.size.width)) {
      separate_rows(pixels, access.image());
    } else {
      copy_image(image, access.image());
    }
    return spare;
  });
}

Pool& Recorder::copies_in(Place place) {
  std::optional<Pool>& copies = copies_[place.on_gpu()];
  if (!copies) copies.emplace(input_, place, queue_length_ + overlapped_frames);
  return *copies;
}

void Recorder::push_copy(Place place, int64_t timestamp,
                         const std::function<Frame(const Frame&)>& fill) {
  admit(timestamp, [&](Deadline deadline) -> std::optional<Reservation> {
    const std::optional<Frame> spare = copies_in(place).try_acquire(deadline);
    if (!spare) return std::nullopt;
    return Reservation(fill(*spare));
  });
}

/// `make_frame` gives the frame to queue, or nothing if there was no room for it by the deadline.
template <class MakeFrame>
void Recorder::admit(int64_t timestamp, MakeFrame make_frame) {
  const DeferredLog deferred;
  const Clock::time_point arrival = Clock::now();
  const Deadline deadline = Deadline::after_ms(options_.timeout_ms);
  const std::unique_lock lock = take_turn();
  rethrow_failure();
  if (stopped_) fail(Fault::argument, "the recorder has finished, and takes no more frames");

  FrameClock clock = clock_;
  const FrameTime time = clock.advance(timestamp, arrival);
  std::optional<Reservation> input = make_frame(deadline);
  statistics_.frame_arrived(arrival);
  bool queued = false;
  if (input) {
    const bool key_frame = key_frame_wanted_.exchange(false);
    Item item{*std::move(input), time, arrival, {key_frame, bitrate_wanted_}, develop_wanted()};
    queued = pushed_.push(item, deadline);
    if (!queued && key_frame) key_frame_wanted_ = true;
  }
  if (queued || (options_.drop_when_full && !has_failed())) {
    clock_ = clock;  // A dropped frame leaves a gap.
    clock_.report();
    if (!queued) count_drop();
    return;
  }
  statistics_.frame_refused();
  rethrow_failure();
  fail(Fault::timeout, "the recorder's queue stayed full for {} ms; the encoder or disk is behind",
       options_.timeout_ms);
}

void Recorder::count_drop() {
  constexpr std::chrono::seconds between_complaints{10};
  statistics_.frame_dropped();
  if (!options_.output.live || Clock::now() < next_complaint_) return;
  next_complaint_ = Clock::now() + between_complaints;
  const bool software = std::string_view(encoder_->name()) == "software";
  warn("{} cannot keep up with {:g} frames a second, so frames are dropped; {}", name_,
       options_.rate.fps(),
       software ? "the encoder is in software: use a GPU, a lower rate or a crop"
                : "try --preset fast, a lower rate or a faster disk");
}

DevelopOptions Recorder::develop_wanted() {
  const std::lock_guard lock(wishes_mutex_);
  return develop_wanted_;
}

void Recorder::finish(Outcome outcome) {
  const DeferredLog deferred;
  refuse_own_threads();
  // Before taking a turn, as a push or another finish may be waiting for a pipe that has stalled.
  if (outcome != Outcome::complete || options_.output.live) *options_.output.ending = true;
  if (const std::unique_lock lock = take_turn(); !stopped_) {
    stop(outcome);
  } else if (abandoned_ && outcome == Outcome::complete) {
    fail(Fault::argument, "the recording was abandoned, and can no longer be finished");
  }
  finish_due_retirements();
  rethrow_failure();
}

void Recorder::refuse_own_threads() const {
  if (recorder_of_this_thread == this) {
    fail(Fault::deadlock,
         "a callback on the recorder's own thread cannot make a call that waits for it");
  }
}

std::unique_lock<std::mutex> Recorder::take_turn() {
  refuse_own_threads();
  return std::unique_lock(callers_);
}

void Recorder::stop(Outcome outcome) {
  stopped_ = true;
  abandoned_ = outcome != Outcome::complete;
  if (abandoned_) outcome_ = outcome;
  clock_.conclude();
  pushed_.close();
  for (std::thread* thread : {&develop_thread_, &encode_thread_}) {
    thread->get_id() == std::this_thread::get_id() ? thread->detach() : thread->join();
  }
  statistics_.drop_the_rest();
  for (const WorkStream& stream : streams_) attempt([&] { wait_for(stream.get()); });
  developer_->conclude();
}

void Recorder::develop_frames() {
  const DeferredLog deferred;
  recorder_of_this_thread = this;
  const bool developed_all = attempt([&] {
    const Pool& outputs = encoder_->inputs();
    bool told_of_lent_frames = false;
    for (size_t turn = 0; std::optional<Item> item = pushed_.pop(); ++turn) {
      if (!outputs.owns(item->pixels.frame())) {
        const Frame output = outputs.acquire();
        developer_->set_options(item->develop);
        developer_->develop(item->pixels.frame(), output,
                            gpu_ ? streams_[turn % streams_.size()].get().handle : on_host);
        item.emplace(Item{Reservation(output), item->time, item->arrival, item->controls});
      } else if (const Look& look = item->develop.look;
                 look != Look{.gamma = look.gamma, .crop = look.crop} &&
                 !std::exchange(told_of_lent_frames, true)) {
        // The crop still gives the video its size, and the gamma its tag.
        warn("the picture options have no effect on lent frames, which are encoded as they are");
      }
      if (!developed_.push(*item)) break;
    }
  });
  if (!developed_all) outcome_ = Outcome::cut_short;
  developed_.close();
  pushed_.discard();
  if (released_on_this_thread) self_.reset();
}

void Recorder::encode_frames() {
  const DeferredLog deferred;
  recorder_of_this_thread = this;
  block_write_signals();
  const PacketHandler write = [&](const Packet& packet) {
    const Timing timing = in_encoder_.at(0);
    in_encoder_.pop_front();
    const Clock::duration latency = Clock::now() - timing.arrival;
    outputs_->store(packet);
    statistics_.frame_written(latency, packet.bytes.size());
    if (const std::lock_guard lock(notifying_); !released_) outputs_->notify(packet, timing.time);
  };
  const bool encoded = attempt([&] { feed_encoder(write); });
  developed_.discard();
  // Also after a failure, for the good frames that the encoder still holds.
  const bool flushed = !outputs_->file_failed() && attempt([&] { encoder_->flush(write); });
  attempt([&] { outputs_->close(encoded && flushed ? outcome_.load() : Outcome::cut_short); });
  if (const auto kept = outputs_->kept()) statistics_.keep_only(kept->packets, kept->bytes);
  outputs_.reset();
  if (released_on_this_thread) self_.reset();
}

void Recorder::feed_encoder(const PacketHandler& write) {
  constexpr int idle_ms = 100;
  constexpr std::chrono::milliseconds longest_hold{500};
  const int64_t segment_ns = options_.output.segment_ns;
  int64_t segment = 0;
  Clock::duration starved{};
  Deadline quiet = Deadline::after_ms(idle_ms);
  for (Backoff backoff; !developed_.drained();) {
    // While the GPU owes packets, watch for both those and new frames.
    const bool owed = encoder_->poll(write);
    const Clock::time_point start = Clock::now();
    std::optional<Item> item = developed_.pop(Deadline::after_ms(owed ? 0 : idle_ms));
    starved += Clock::now() - start;
    // A crash loses what the encoder holds, and with few frames coming that can be minutes.
    if (!owed && !in_encoder_.empty() && starved - in_encoder_.front().starved > longest_hold) {
      encoder_->stop_holding_frames(write);
    }
    if (item) {
      const int64_t time = item->time.get();
      const bool new_segment =
          segment_ns > 0 && std::exchange(segment, time / segment_ns) != time / segment_ns;
      item->controls.key_frame |= outputs_->take_key_frame_request() || new_segment;
      in_encoder_.push_back({time, item->arrival, starved});
      encoder_->encode(item->pixels.frame(), {.pts = time}, item->controls, write);
      backoff = {};
      quiet = Deadline::after_ms(idle_ms);
    } else if (quiet.passed()) {
      outputs_->idle();
      quiet = Deadline::after_ms(idle_ms);
    } else {
      backoff.pause();
    }
  }
}

template <class Step>
bool Recorder::attempt(Step step) noexcept try {
  step();
  return true;
} catch (...) {
  const std::lock_guard lock(failure_mutex_);
  if (!failure_) failure_ = std::current_exception();
  return false;
}

bool Recorder::has_failed() {
  const std::lock_guard lock(failure_mutex_);
  return failure_ != nullptr;
}

void Recorder::rethrow_failure() {
  const std::lock_guard lock(failure_mutex_);
  failure_reported_ = failure_ != nullptr;
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace fl
