#include "develop/check/sample_check.hpp"

#include <algorithm>
#include <utility>

#include "develop/check/excerpt.hpp"
#include "develop/check/findings.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

constexpr int excerpts_at_first = 16;
constexpr int frames_between_excerpts = 16;
constexpr std::chrono::milliseconds time_between_excerpts{50};
/// A frame that comes after so long is no part of a stream, and no other may follow it.
constexpr std::chrono::milliseconds long_pause{500};
constexpr int runs_in_glance = 16;
constexpr int longest_fade = 64;
/// For each format, however many unrelated pictures call for other advice.
constexpr size_t most_messages = 6;
/// The other thread may be held up in the log's handler, by the very thread that waits for it.
constexpr std::chrono::seconds longest_collection{1};

using Glance = std::array<uint16_t, size_t{runs_in_glance} * Excerpt::longest_run>;

bool holds_floats(const PixelFormat& format) {
  return format.sample_kind == SampleKind::floating;
}

bool holds_words(const PixelFormat& format) {
  return format.sample_bytes() == 2 && !holds_floats(format);
}

/// Every byte of 8-bit RGB and YCbCr means something, and nothing else is taken for them.
bool is_checked(const PixelFormat& format) {
  return format.raw() || format.samples.bits > 8;
}

/// Memory of no size, which acts when it is freed. A frame is freed once the GPU has finished with
/// it, so this follows a stream's work without a thread of its own.
class Reminder final : public Storage {
 public:
  Reminder(Gpu* gpu, std::function<void()> action)
      : Storage({Memory::device, gpu}, Planes{}), action_(std::move(action)) {}
  ~Reminder() override { action_(); }

 private:
  std::function<void()> action_;
};

}  // namespace

bool SampleCheck::Record::wants_exposure(bool first) const {
  if (holds_floats(*format) || format->family == Family::yuv420) return false;
  // Only in words can an unrelated picture have another depth.
  return (!was_lit && !found.darkness) || (first && holds_words(*format));
}

bool SampleCheck::Record::wants_excerpt(Clock::time_point now) const {
  const bool in_doubt = holds_words(*format) || holds_floats(*format) || wants_exposure(fresh);
  return in_doubt && (fresh || !found.misread) && advice_given.size() < most_messages &&
         (excerpts < excerpts_at_first || frames - excerpt_frame >= frames_between_excerpts ||
          now - excerpt_time >= time_between_excerpts);
}

void SampleCheck::prepare(const PixelFormat& format, Gpu* gpu) {
  if (gpu && is_checked(format)) from_gpu_.prepare(*gpu);
}

SampleCheck::Record& SampleCheck::record_of(const PixelFormat& format) {
  const auto found = std::ranges::find(records_, &format, &Record::format);
  return found == records_.end() ? records_.emplace_back(Record{&format}) : *found;
}

void SampleCheck::examine(const Image& image, const Look& look, Stream stream) {
  if (!is_checked(*image.spec.format)) return;
  const Clock::time_point now = Clock::now();
  std::unique_lock lock(mutex_);
  Record& record = record_of(*image.spec.format);
  ++record.frames;
  const bool after_pause = now - std::exchange(record.frame_time, now) >= long_pause;
  if (!record.wants_excerpt(now)) return;
  const bool may_be_last = after_pause || record.frames <= excerpts_at_first;
  Inquiry inquiry{record.format, look, record.frames, record.fresh};
  lock.unlock();

  const Excerpt excerpt(image, Excerpt::most_runs, static_cast<uint32_t>(inquiry.frame));
  inquiry.run_length = excerpt.run_length();
  if (stream.is_host()) {
    if (inquiry.frame > 1 && !glance_on_host(image, inquiry)) return;
    std::array<uint16_t, Excerpt::most_samples> room;
    note_excerpt(inquiry);
    judge(inquiry, excerpt.copy_on_host(room));
  } else if (from_gpu_.submit(excerpt, inquiry, stream)) {
    note_excerpt(inquiry);
    if (may_be_last) set_reminder(stream);
  }
}

/// Returns whether it raises a doubt.
bool SampleCheck::glance_on_host(const Image& image, const Inquiry& inquiry) {
  const Excerpt glance(image, runs_in_glance, static_cast<uint32_t>(inquiry.frame));
  Glance room;
  if (raises_doubt(inquiry, glance.copy_on_host(room))) return true;
  const std::lock_guard lock(mutex_);
  record_of(*inquiry.format).fresh = false;
  return false;
}

/// The excerpt is then judged when it arrives, even if no call follows. This allocates, so a steady
/// stream does without.
void SampleCheck::set_reminder(Stream stream) {
  const auto action = [self = shared_from_this()] { self->collect(ExcerptQueue::Sweep::all); };
  Frame reminder({&find_format("u8"), {1, 1}}, std::make_unique<Reminder>(stream.gpu, action));
  Access(reminder, Mode::write, stream).close();
  // It may act as soon as it is let go, so it is kept until report(), when no access is open.
  const std::lock_guard lock(mutex_);
  reminders_.push_back(std::move(reminder));
  has_news_ = true;
}

void SampleCheck::collect(ExcerptQueue::Sweep sweep) {
  // Each frame's call sweeps the oldest, and must not wait for another thread's log.
  const bool may_wait = sweep == ExcerptQueue::Sweep::all;
  const std::unique_lock collecting(collecting_, may_wait ? longest_collection : 0s);
  from_gpu_.collect(sweep, [this](const Inquiry& inquiry, std::span<const uint16_t> samples) {
    judge_delivery(inquiry, samples);
  });
  log_untold();
}

/// It runs on the thread that queues the GPU's work, so it too glances first.
void SampleCheck::judge_delivery(const Inquiry& inquiry, std::span<const uint16_t> samples) {
  // This step reaches even and odd rows, and every component.
  constexpr size_t step = Excerpt::most_runs / runs_in_glance + 1;
  const size_t length = inquiry.run_length;
  if (inquiry.frame > 1 && samples.size() == Excerpt::most_runs * length) {
    Glance room;
    for (size_t i = 0; i < runs_in_glance; ++i) {
      std::ranges::copy(samples.subspan(i * step * length, length), &room[i * length]);
    }
    if (!raises_doubt(inquiry, std::span(room).first(runs_in_glance * length))) return;
  }
  judge(inquiry, samples);
}

bool SampleCheck::raises_doubt(const Inquiry& inquiry, std::span<const uint16_t> glance) {
  const Evidence seen{*inquiry.format, inquiry.look, glance, inquiry.run_length};
  const std::lock_guard lock(mutex_);
  Record& record = record_of(seen.format);
  if (inquiry.first) record.found = {};
  const Faults& found = record.found;
  if (holds_floats(seen.format)) {
    return (!found.range && (floats_too_high(seen) || floats_too_low(seen))) ||
           (!found.not_numbers && floats_not_numbers(seen));
  }
  if (holds_words(seen.format) && ((!found.spare_bits_are_junk && may_be_misread(seen)) ||
                                   (!found.clipping && clipped_samples(seen)))) {
    return true;
  }
  if (!record.wants_exposure(inquiry.first)) return false;
  if (record.was_lit) return exposure_of(seen) != Exposure::lit;
  return inquiry.first || exposure_of(seen) != Exposure::blank;
}

void SampleCheck::note_excerpt(const Inquiry& inquiry) {
  const std::lock_guard lock(mutex_);
  Record& record = record_of(*inquiry.format);
  ++record.excerpts;
  record.excerpt_frame = inquiry.frame;
  record.excerpt_time = Clock::now();
  record.fresh = false;
}

void SampleCheck::judge(const Inquiry& inquiry, std::span<const uint16_t> samples) {
  const Evidence seen{*inquiry.format, inquiry.look, samples, inquiry.run_length};
  const std::lock_guard lock(mutex_);
  Record& record = record_of(seen.format);
  if (inquiry.first) record.found = {};
  if (holds_floats(seen.format)) judge_floats(record, seen);
  if (holds_words(seen.format) && !record.found.misread) judge_words(record, seen);
  if (!record.found.misread && record.wants_exposure(inquiry.first)) {
    judge_exposure(record, seen, inquiry);
  }
}

void SampleCheck::judge_floats(Record& record, const Evidence& seen) {
  const auto tell_once = [&](bool& told, Finding (*find)(const Evidence&)) {
    if (Finding found = told ? std::nullopt : find(seen)) {
      tell(record, *std::move(found));
      told = true;
    }
  };
  tell_once(record.found.range, floats_too_high);
  tell_once(record.found.range, floats_too_low);
  tell_once(record.found.not_numbers, floats_not_numbers);
}

void SampleCheck::judge_words(Record& record, const Evidence& seen) {
  if (!record.found.spare_bits_are_junk && may_be_misread(seen)) {
    if (Finding found = misreading(seen)) {
      tell(record, *std::move(found));
      record.found.misread = true;
      record.doubt.clear();
      return;
    }
    // A shifted layout allows that, and it would raise the same doubt in every frame.
    record.found.spare_bits_are_junk = seen.format.samples.shift > 0;
  }
  if (Finding found = record.found.clipping ? std::nullopt : clipped_samples(seen)) {
    tell(record, *std::move(found));
    record.found.clipping = true;
  }
}

void SampleCheck::judge_exposure(Record& record, const Evidence& seen, const Inquiry& inquiry) {
  const Exposure exposure = exposure_of(seen);
  record.was_lit = exposure == Exposure::lit;
  if (record.was_lit) {
    record.doubt.clear();
    if (seen.format.family != Family::bayer || std::exchange(record.cast_judged, true)) return;
    if (Finding found = green_cast(seen)) tell(record, *std::move(found), LogLevel::info);
  } else if (exposure == Exposure::dark) {
    // After blank frames, a dark one may be the start of a fade.
    if (record.doubt.empty()) record.doubt_frame = inquiry.frame;
    record.doubt = explain_darkness(seen);
    if (inquiry.first || inquiry.frame - record.doubt_frame >= longest_fade) tell_doubt(record);
  }
}

void SampleCheck::tell_doubt(Record& record) {
  if (record.doubt.empty()) return;
  tell(record, std::exchange(record.doubt, {}));
  record.found.darkness = true;
}

/// A message ends with its advice, after the measurements, which differ from frame to frame.
void SampleCheck::tell(Record& record, std::string text, LogLevel level) {
  std::string advice = text.substr(text.rfind(';') + 1);
  if (std::ranges::count(record.advice_given, advice) > 0) return;
  record.advice_given.push_back(std::move(advice));
  untold_.push_back({level, std::move(text)});
  has_news_ = true;
}

void SampleCheck::start_afresh() {
  const std::lock_guard lock(mutex_);
  for (Record& record : records_) record.fresh = true;
}

void SampleCheck::log_untold() {
  std::unique_lock lock(mutex_);
  const std::vector<Message> messages = std::exchange(untold_, {});
  lock.unlock();
  for (const auto& [level, text] : messages) {
    level == LogLevel::warning ? warn("{}", text) : inform("{}", text);
  }
}

void SampleCheck::report(bool gpu_has_finished) {
  using enum ExcerptQueue::Sweep;
  if (!from_gpu_.empty()) collect(gpu_has_finished ? all : oldest);
  if (!has_news_) return;
  std::unique_lock lock(mutex_);
  has_news_ = false;
  const std::vector<Frame> let_go = std::exchange(reminders_, {});
  lock.unlock();
  log_untold();
}

void SampleCheck::conclude() {
  report();
  collect(ExcerptQueue::Sweep::all);
  {
    const std::lock_guard lock(mutex_);
    for (Record& record : records_) tell_doubt(record);
  }
  log_untold();
}

}  // namespace fl
