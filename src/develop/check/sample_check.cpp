#include "develop/check/sample_check.hpp"

#include <algorithm>
#include <utility>

#include "develop/check/excerpt.hpp"
#include "develop/check/findings.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

constexpr int initial_excerpts = 16;
constexpr int frames_between_excerpts = 16;
constexpr std::chrono::milliseconds time_between_excerpts{50};
/// A frame that comes after such a pause is not part of a steady stream, and may be the last.
constexpr std::chrono::milliseconds long_pause{500};
constexpr int runs_in_glance = 16;
constexpr int max_fade_frames = 64;
/// The limit for each format, even if many unrelated pictures each call for different advice.
constexpr size_t max_messages = 6;
/// The wait for another thread's collect() is limited, as that thread may be in the log's handler
/// and blocked there by the thread that waits.
constexpr std::chrono::seconds collect_timeout{1};

using Glance = std::array<uint16_t, size_t{runs_in_glance} * Excerpt::max_run_length>;

bool holds_floats(const PixelFormat& format) {
  return format.sample_kind == SampleKind::floating;
}

bool holds_words(const PixelFormat& format) {
  return format.sample_bytes() == 2 && !holds_floats(format);
}

/// 8-bit RGB and YCbCr are not checked: every byte is a valid sample, and they have no bit depth or
/// byte order to get wrong.
bool is_checked(const PixelFormat& format) {
  return format.raw() || format.samples.bits > 8;
}

/// Empty storage that calls a function when it is freed. A frame is freed once the GPU has finished
/// with it, so this gives a callback after a stream's work without a thread of its own.
class CompletionCallback final : public Storage {
 public:
  CompletionCallback(Gpu* gpu, std::function<void()> action)
      : Storage({Memory::device, gpu}, Planes{}), action_(std::move(action)) {}
  ~CompletionCallback() override { action_(); }

 private:
  std::function<void()> action_;
};

}  // namespace

bool SampleCheck::FormatState::wants_exposure(bool first) const {
  if (holds_floats(*format) || format->family == Family::yuv420) return false;
  // A new series is judged again only for 16-bit words, as other formats have one possible depth.
  return (!was_lit && !found.darkness) || (first && holds_words(*format));
}

bool SampleCheck::FormatState::wants_excerpt(Clock::time_point now) const {
  const bool undecided =
      holds_words(*format) || holds_floats(*format) || wants_exposure(starts_series);
  return undecided && (starts_series || !found.misread) && advice_given.size() < max_messages &&
         (excerpts < initial_excerpts || frames - excerpt_frame >= frames_between_excerpts ||
          now - excerpt_time >= time_between_excerpts);
}

void SampleCheck::prepare(const PixelFormat& format, Gpu* gpu) {
  if (gpu && is_checked(format)) from_gpu_.prepare(*gpu);
}

SampleCheck::FormatState& SampleCheck::state_of(const PixelFormat& format) {
  const auto found = std::ranges::find(states_, &format, &FormatState::format);
  return found == states_.end() ? states_.emplace_back(FormatState{&format}) : *found;
}

void SampleCheck::examine(const Image& image, const Look& look, Stream stream) {
  if (!is_checked(*image.spec.format)) return;
  const Clock::time_point now = Clock::now();
  std::unique_lock lock(mutex_);
  FormatState& state = state_of(*image.spec.format);
  ++state.frames;
  const bool after_pause = now - std::exchange(state.frame_time, now) >= long_pause;
  if (!state.wants_excerpt(now)) return;
  const bool may_be_last = after_pause || state.frames <= initial_excerpts;
  ExcerptInfo info{state.format, look, state.frames, state.starts_series};
  lock.unlock();

  const Excerpt excerpt(image, Excerpt::max_runs, static_cast<uint32_t>(info.frame));
  info.run_length = excerpt.run_length();
  if (stream.is_host()) {
    if (info.frame > 1 && !glance_on_host(image, info)) return;
    std::array<uint16_t, Excerpt::max_samples> buffer;
    note_excerpt(info);
    judge(info, excerpt.copy_on_host(buffer));
  } else if (from_gpu_.submit(excerpt, info, stream)) {
    note_excerpt(info);
    if (may_be_last) collect_on_completion(stream);
  }
}

/// Returns whether the glance looks suspect.
bool SampleCheck::glance_on_host(const Image& image, const ExcerptInfo& info) {
  const Excerpt glance(image, runs_in_glance, static_cast<uint32_t>(info.frame));
  Glance buffer;
  if (is_suspect(info, glance.copy_on_host(buffer))) return true;
  const std::lock_guard lock(mutex_);
  state_of(*info.format).starts_series = false;
  return false;
}

/// Has the excerpt judged when it arrives, even if no call follows. This allocates, so it is not
/// done in a steady stream.
void SampleCheck::collect_on_completion(Stream stream) {
  const auto action = [self = shared_from_this()] { self->collect(ExcerptQueue::Scope::all); };
  Frame callback({&find_format("u8"), {1, 1}},
                 std::make_unique<CompletionCallback>(stream.gpu, action));
  Access(callback, Mode::write, stream).close();
  // The callback may run as soon as the frame is released, so it is kept until report(), when no
  // access is open.
  const std::lock_guard lock(mutex_);
  callbacks_.push_back(std::move(callback));
  has_pending_ = true;
}

void SampleCheck::collect(ExcerptQueue::Scope scope) {
  // Scope::oldest is used on the frame path, which must not wait while another thread logs.
  const bool may_wait = scope == ExcerptQueue::Scope::all;
  const std::unique_lock collecting(collecting_, may_wait ? collect_timeout : 0s);
  from_gpu_.collect(scope, [this](const ExcerptInfo& info, std::span<const uint16_t> samples) {
    judge_gpu_excerpt(info, samples);
  });
  log_messages();
}

/// This runs on the thread that queues the GPU's work, so it saves time with a glance as the host's
/// path does.
void SampleCheck::judge_gpu_excerpt(const ExcerptInfo& info, std::span<const uint16_t> samples) {
  // This step reaches even and odd rows, and every component.
  constexpr size_t step = Excerpt::max_runs / runs_in_glance + 1;
  const size_t length = info.run_length;
  if (info.frame > 1 && samples.size() == Excerpt::max_runs * length) {
    Glance buffer;
    for (size_t i = 0; i < runs_in_glance; ++i) {
      std::ranges::copy(samples.subspan(i * step * length, length), &buffer[i * length]);
    }
    if (!is_suspect(info, std::span(buffer).first(runs_in_glance * length))) return;
  }
  judge(info, samples);
}

bool SampleCheck::is_suspect(const ExcerptInfo& info, std::span<const uint16_t> glance) {
  const Evidence seen{*info.format, info.look, glance, info.run_length};
  const std::lock_guard lock(mutex_);
  FormatState& state = state_of(seen.format);
  if (info.first) state.found = {};
  const Faults& found = state.found;
  if (holds_floats(seen.format)) {
    return (!found.range && (floats_too_high(seen) || floats_too_low(seen))) ||
           (!found.not_numbers && floats_not_numbers(seen));
  }
  if (holds_words(seen.format) && ((!found.spare_bits_are_junk && may_be_misread(seen)) ||
                                   (!found.clipping && clipped_samples(seen)))) {
    return true;
  }
  if (!state.wants_exposure(info.first)) return false;
  if (state.was_lit) return exposure_of(seen) != Exposure::lit;
  return info.first || exposure_of(seen) != Exposure::blank;
}

void SampleCheck::note_excerpt(const ExcerptInfo& info) {
  const std::lock_guard lock(mutex_);
  FormatState& state = state_of(*info.format);
  ++state.excerpts;
  state.excerpt_frame = info.frame;
  state.excerpt_time = Clock::now();
  state.starts_series = false;
}

void SampleCheck::judge(const ExcerptInfo& info, std::span<const uint16_t> samples) {
  const Evidence seen{*info.format, info.look, samples, info.run_length};
  const std::lock_guard lock(mutex_);
  FormatState& state = state_of(seen.format);
  if (info.first) state.found = {};
  if (holds_floats(seen.format)) judge_floats(state, seen);
  if (holds_words(seen.format) && !state.found.misread) judge_words(state, seen);
  if (!state.found.misread && state.wants_exposure(info.first)) {
    judge_exposure(state, seen, info);
  }
}

void SampleCheck::judge_floats(FormatState& state, const Evidence& seen) {
  const auto report_once = [&](bool& reported, Finding (*find)(const Evidence&)) {
    if (Finding found = reported ? std::nullopt : find(seen)) {
      queue_message(state, *std::move(found));
      reported = true;
    }
  };
  report_once(state.found.range, floats_too_high);
  report_once(state.found.range, floats_too_low);
  report_once(state.found.not_numbers, floats_not_numbers);
}

void SampleCheck::judge_words(FormatState& state, const Evidence& seen) {
  if (!state.found.spare_bits_are_junk && may_be_misread(seen)) {
    if (Finding found = misreading(seen)) {
      queue_message(state, *std::move(found));
      state.found.misread = true;
      state.darkness_message.clear();
      return;
    }
    // A shifted layout may have junk in its spare bits. Note that, or every frame would look
    // suspect.
    state.found.spare_bits_are_junk = seen.format.samples.shift > 0;
  }
  if (Finding found = state.found.clipping ? std::nullopt : clipped_samples(seen)) {
    queue_message(state, *std::move(found));
    state.found.clipping = true;
  }
}

void SampleCheck::judge_exposure(FormatState& state, const Evidence& seen,
                                 const ExcerptInfo& info) {
  const Exposure exposure = exposure_of(seen);
  state.was_lit = exposure == Exposure::lit;
  if (state.was_lit) {
    state.darkness_message.clear();
    if (seen.format.family != Family::bayer || std::exchange(state.cast_judged, true)) return;
    if (Finding found = green_cast(seen)) queue_message(state, *std::move(found), LogLevel::info);
  } else if (exposure == Exposure::dark) {
    // After blank frames, a dark one may be the start of a fade.
    if (state.darkness_message.empty()) state.first_dark_frame = info.frame;
    state.darkness_message = explain_darkness(seen);
    if (info.first || info.frame - state.first_dark_frame >= max_fade_frames)
      report_darkness(state);
  }
}

void SampleCheck::report_darkness(FormatState& state) {
  if (state.darkness_message.empty()) return;
  queue_message(state, std::exchange(state.darkness_message, {}));
  state.found.darkness = true;
}

/// Drops a message whose advice, the part after the last semicolon, has been given. The part before
/// holds measurements, which differ from frame to frame.
void SampleCheck::queue_message(FormatState& state, std::string text, LogLevel severity) {
  std::string advice = text.substr(text.rfind(';') + 1);
  if (std::ranges::count(state.advice_given, advice) > 0) return;
  state.advice_given.push_back(std::move(advice));
  unlogged_.push_back({severity, std::move(text)});
  has_pending_ = true;
}

void SampleCheck::start_afresh() {
  const std::lock_guard lock(mutex_);
  for (FormatState& state : states_) state.starts_series = true;
}

void SampleCheck::log_messages() {
  std::unique_lock lock(mutex_);
  const std::vector<Message> messages = std::exchange(unlogged_, {});
  lock.unlock();
  const Subject subject(subject_);
  for (const auto& [severity, text] : messages) {
    severity == LogLevel::warning ? warn("{}", text) : inform("{}", text);
  }
}

void SampleCheck::report(bool gpu_has_finished) {
  using enum ExcerptQueue::Scope;
  if (!from_gpu_.empty()) collect(gpu_has_finished ? all : oldest);
  if (!has_pending_) return;
  std::unique_lock lock(mutex_);
  has_pending_ = false;
  const std::vector<Frame> released = std::exchange(callbacks_, {});
  lock.unlock();
  log_messages();
}

void SampleCheck::conclude() {
  report();
  collect(ExcerptQueue::Scope::all);
  {
    const std::lock_guard lock(mutex_);
    for (FormatState& state : states_) report_darkness(state);
  }
  log_messages();
}

}  // namespace fl
