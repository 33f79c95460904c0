#include "pipeline/splicer.hpp"

#include <algorithm>
#include <utility>

#include "codec/misb.hpp"

namespace fl {

Splicer::Splicer(const BranchPlan& plan, SharedBytes blank, Outlet outlet)
    : plan_(plan), blank_(std::move(blank)), outlet_(std::move(outlet)) {
  if (plan.file.constant_rate && is_video(plan.encoder.codec))
    repeater_.emplace(plan.encoder.codec);
}

bool Splicer::can_repeat() const {
  return repeater_ ? repeater_->can_repeat() : last_bytes_.has_value();
}

template <class MakeBytes>
void Splicer::write(MakeBytes make_bytes, bool key, const FrameProps& props) {
  if (std::exchange(broken_, true)) return;
  Packet packet{make_bytes(), key, props};
  const Codec codec = plan_.encoder.codec;
  if (plan_.live && is_video(codec) && props.identity.utc_ns >= 0) {
    packet.bytes = with_precision_timestamp(packet.bytes, codec, props.identity.utc_ns);
  }
  broken_ = false;
  const Clock::time_point start = Clock::now();
  outlet_.write(packet);
  // The limits say how long a quick or a slow spell is remembered.
  constexpr std::chrono::milliseconds most{200};
  writing_debt_ += Clock::now() - start - std::chrono::nanoseconds(plan_.rate.duration_of(1) / 2);
  writing_debt_ = std::clamp<Clock::duration>(writing_debt_, -most, most);
}

void Splicer::take(const Packet& packet) {
  ++taken_;
  if (plan_.file.constant_rate && !repeater_) last_bytes_ = packet.bytes;
  write([&] { return repeater_ ? repeater_->pass(packet) : packet.bytes; }, packet.key,
        packet.props);
  insert_those_due();
}

void Splicer::add(const Insert& insert) {
  waiting_.push_back(insert);
  insert_those_due();
}

void Splicer::insert_those_due() {
  while (!waiting_.empty() && waiting_.front().after <= taken_) {
    const Insert insert = waiting_.front();
    waiting_.pop_front();
    // The picture before was not known yet when the repeat was asked for.
    if (insert.kind == Kind::gap || !can_repeat()) {
      outlet_.skip(insert.absence);
      continue;
    }
    const Identity& identity = insert.absence.identity;
    const auto make_bytes = [&] {
      if (insert.kind == Kind::hole) return blank_;
      return repeater_ ? repeater_->repeat() : last_bytes_.value();
    };
    write(make_bytes, !repeater_,
          {identity, plan_.rate.duration_of(identity.index), {}, insert.absence.status});
  }
}

}  // namespace fl
