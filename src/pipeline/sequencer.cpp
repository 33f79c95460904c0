#include "pipeline/sequencer.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "base/trace.hpp"

namespace fl {

Sequencer::Sequencer(const BranchPlan& plan, Encoder& encoder, Ledger& ledger, Outlet outlet)
    : plan_(plan),
      encoder_(encoder),
      ledger_(ledger),
      splicer_(plan, encoder.blank(), std::move(outlet)),
      deliver_([this](const Packet& packet) {
        // If a failure has lost a packet, those after it would be at the wrong index, and garbled.
        if (packet.props.pts != in_encoder_.front().pts) return;
        in_encoder_.pop_front();
        splicer_.take(packet);
      }) {}

void Sequencer::encode(const Developed& frame, const Frame& lasting) {
  const Arrival& arrival = frame.arrival;
  const int64_t index = arrival.identity.index;
  if (plan_.live) {
    fill(ledger_.take_before(index), &lasting);
    move_to(index, 1);
  }
  ++frames_;
  const int64_t pts = arrival.time.get();
  Controls controls = frame.controls;
  controls.key_frame |= needs_key_frame(index, pts);
  submit(lasting, {arrival.identity, pts, arrival.pushed}, controls);
}

void Sequencer::catch_up(int64_t until) {
  fill(ledger_.take_before(until, frames_), nullptr);
}

void Sequencer::end_a_long_hold() {
  constexpr std::chrono::milliseconds longest_hold{500};
  if (!in_encoder_.empty() && waited_ - in_encoder_.front().waited > longest_hold) {
    encoder_.stop_holding_frames(deliver_);
  }
}

/// `next` is the frame that follows the absences, if it has come.
void Sequencer::fill(const std::vector<Absence>& absences, const Frame* next) {
  int64_t outage = 0;
  for (const Absence& absence : absences) {
    outage += absence.status == FrameStatus::queue ? 0 : absence.count;
  }
  const double seconds = static_cast<double>(outage) / plan_.rate.fps();
  const bool too_long = plan_.file.constant_rate && outage > 1 && seconds > most_repeated_seconds;
  if (too_long) {
    warn(
        "the {:.0f} s from index {} have no frames, which is over the {} s that are filled with "
        "repeats, so '{}' keeps a gap: find its later frames by their times, not by counting",
        seconds, absences.front().identity.index - first_index(), most_repeated_seconds,
        plan_.name);
  }
  for (const Absence& absence : absences) {
    move_to(absence.identity.index, absence.count);
    if (!plan_.file.constant_rate || (!has_picture_ && !next)) {
      splicer_.skip(absence);
    } else if (too_long) {
      keep_gap(absence, absences.back().end() - (next ? 0 : 1), next);
    } else {
      for (int64_t index = absence.identity.index; index < absence.end(); ++index) {
        hold_place(absence.from(index), next);
      }
    }
  }
}

/// Each file still starts at its own first index, so that a frame's time tells its index. The
/// segments that lie wholly within the gap are left out.
void Sequencer::keep_gap(const Absence& absence, int64_t last_index, const Frame* next) {
  const int64_t first = first_index();
  const int64_t last_segment = segment_of(last_index);
  int64_t segment_start = first;
  for (int64_t high = std::max(last_index, first); segment_start < high;) {
    const int64_t middle = segment_start + (high - segment_start) / 2;
    segment_of(middle) < last_segment ? segment_start = middle + 1 : high = middle;
  }
  Absence rest = absence;
  for (const int64_t start : {first, segment_start}) {
    if (start < rest.identity.index || start >= rest.end()) continue;
    if (start > rest.identity.index) splicer_.skip(rest.within(0, start));
    hold_place(rest.from(start), next);
    rest = rest.from(start + 1);
  }
  if (rest.count > 0) splicer_.skip(rest);
}

/// For the first index of `absence`.
void Sequencer::hold_place(const Absence& absence, const Frame* next) {
  const int64_t index = absence.identity.index;
  const int64_t pts = plan_.rate.duration_of(index);
  const bool key = needs_key_frame(index, pts);
  const bool video = is_video(plan_.encoder.codec);
  const auto encode_again = [&](const Frame& stand_in) {
    submit(stand_in, {absence.identity, pts, {}, absence.status}, {.key_frame = key});
  };
  if (!has_picture_) return encode_again(*next);
  // A repeat that costs as much as a frame must not crowd out the real ones.
  const bool has_time = key || ledger_.frames() - frames_ <= plan_.queue_length / 2;
  const Absence one = absence.within(index, index + 1);
  if (video && (key || !splicer_.can_repeat())) {
    return has_time || !splicer_.has_had_a_packet() ? encode_again(last_.value())
                                                    : splicer_.skip(one);
  }
  // FFV1 may be behind for its encoder's sake, of which a repeat asks nothing.
  const bool is_cheap = plan_.encoder.codec == Codec::ffv1
                            ? !splicer_.writing_is_slow()
                            : video || plan_.container->framing == Container::Framing::pictures;
  if (is_cheap || has_time) {
    splicer_.repeat(one);
    ++repeats_;
    key_frame_due_ |= splicer_.needs_key_frame_after_repeat() && !encoder_.allows_for_repeats();
  } else {
    plan_.is_stream&& plan_.encoder.codec == Codec::raw ? splicer_.skip(one)
                                                        : splicer_.leave_hole(one);
  }
}

/// Indices are left out only between trials, and one trial's picture has no place in the next.
void Sequencer::move_to(int64_t index, int64_t count) {
  if (std::exchange(next_index_, index + count) == index) return;
  has_picture_ = false;
  last_.reset();
}

int64_t Sequencer::first_index() const {
  return plan_.trials ? plan_.trials->timetable->trial(plan_.trials->camera).first : 0;
}

/// At a constant rate.
int64_t Sequencer::segment_of(int64_t index) const {
  if (plan_.file.segment_ns == 0) return 0;
  return plan_.rate.duration_of(std::max<int64_t>(index - first_index(), 0)) /
         plan_.file.segment_ns;
}

/// To be asked once for each picture, in order.
bool Sequencer::needs_key_frame(int64_t index, int64_t pts) {
  const int64_t last = std::exchange(last_pictured_, index);
  const bool for_trial = plan_.trials && plan_.trials->timetable->needs_key_frame(last, index);
  if (plan_.file.segment_ns == 0) return for_trial;
  if (const int64_t first = first_index(); first != origin_index_ && index >= first) {
    origin_index_ = first;
    origin_pts_ = pts - (last >= first ? plan_.rate.duration_of(index - first) : 0);
  }
  const int64_t segment =
      plan_.file.constant_rate ? segment_of(index) : (pts - origin_pts_) / plan_.file.segment_ns;
  return std::exchange(segment_, segment) != segment || for_trial;
}

void Sequencer::submit(const Frame& frame, const FrameProps& props, Controls controls) {
  const TraceRange range("branch: encode", props.identity.index);
  controls.key_frame |= std::exchange(key_frame_due_, false) || plan_.forces_key_frames;
  controls.repeats_before = std::exchange(repeats_, 0);
  if (controls.key_frame) since_forced_key_ = 0;
  controls.key_frame |= since_forced_key_++ == plan_.first_gop;
  in_encoder_.push_back({props.pts, waited_});
  splicer_.expect_packet();
  encoder_.encode(frame, props, controls, deliver_);
  has_picture_ = true;
  if (plan_.file.constant_rate && is_video(plan_.encoder.codec)) last_ = frame;
}

}  // namespace fl
