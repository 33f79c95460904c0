#include "input/pictures/sequence.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/path.hpp"
#include "base/text.hpp"
#include "input/input_file.hpp"

namespace fl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view digits = "0123456789";

/// What a file's name has around its number.
struct Pattern {
  std::string before;
  std::string after;

  std::optional<uint64_t> number_in(std::string_view name) const {
    if (!name.starts_with(before)) return std::nullopt;
    name.remove_prefix(before.size());
    if (!name.ends_with(after)) return std::nullopt;
    name.remove_suffix(after.size());
    return parse_number<uint64_t>(name);
  }
};

/// Finds {frame} or a printf-style %d. In a name with the latter, %% is a per cent sign.
std::optional<Pattern> find_pattern(const std::string& name) {
  constexpr std::string_view ours = "{frame}";
  if (const size_t at = name.find(ours); at != std::string::npos) {
    return Pattern{name.substr(0, at), name.substr(at + ours.size())};
  }
  std::optional<std::string> before;
  std::string text;
  for (size_t i = 0; i < name.size(); ++i) {
    const size_t letter = name.find_first_not_of(digits, i + 1);
    if (name[i] == '%' && !before && letter != std::string::npos && name[letter] == 'd') {
      before = std::exchange(text, {});
      i = letter;
    } else {
      text += name[i];
      if (name.compare(i, 2, "%%") == 0) ++i;
    }
  }
  if (!before) return std::nullopt;
  return Pattern{*before, text};
}

/// Paths by their numbers.
using Members = std::map<uint64_t, std::string>;

Members list_members(const fs::path& path) {
  const Pattern pattern = find_pattern(text_of(path.filename())).value();
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  Members members;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    const std::optional<uint64_t> number = pattern.number_in(text_of(name));
    if (!number) continue;
    const std::string member = text_of(path.parent_path() / name);
    if (const auto [other, added] = members.emplace(*number, member); !added) {
      fail(Fault::input, "'{}' and '{}' are both number {} of '{}'; move one away", other->second,
           member, *number, text_of(path));
    }
  }
  if (error) fail(Fault::input, "cannot list '{}': {}", text_of(folder), error.message());
  if (members.empty()) {
    fail(Fault::input, "no file matches '{}', as '{}0001{}' would", text_of(path), pattern.before,
         pattern.after);
  }
  return members;
}

class SequenceReader final : public Reader {
 public:
  SequenceReader(const std::string& path, OpenFile open)
      : path_(path),
        open_(std::move(open)),
        members_(list_members(path_of(path))),
        member_(members_.begin()),
        reader_(open_(member_->second, 0)),
        info_(reader_->info()),
        layout_(reader_->layout()) {
    // Any file may hold several frames, and to open them all would delay the start.
    if (members_.size() > 1) info_.frames.reset();
  }

  SourceInfo info() const override { return info_; }
  Layout layout() const override { return layout_; }

  void announce() const override {
    reader_->announce();
    const auto gap = std::ranges::adjacent_find(
        members_, [](const auto& a, const auto& b) { return a.first + 1 != b.first; });
    if (gap == members_.end()) return;
    const uint64_t first = members_.begin()->first;
    const uint64_t last = members_.rbegin()->first;
    warn("'{}' lacks {} of the numbers from {} to {}, first {}; the gaps are closed up", path_,
         last - first - (members_.size() - 1), first, last, gap->first + 1);
  }

  bool await_frame(Deadline deadline) override { return reader_->await_frame(deadline); }

  bool read(int64_t index, const Image& image) override {
    try {
      while (within_ == reader_->info().frames ||
             !reader_->read(within_, {reader_->info().spec, image.planes})) {
        if (++member_ == members_.end()) return false;
        open_member(index);
      }
    } catch (const FaultAfterFrames& fault) {
      throw fault.after(index - within_);
    }
    if (excess_bits_ > 0) drop_excess_bits(image);
    ++within_;
    return true;
  }

  Look look() const override {
    Look look = reader_->look();
    const PixelFormat& own = *reader_->info().spec.format;
    if (&own == info_.spec.format) return look;
    if (look.white == 0) look.white = static_cast<float>(own.samples.largest());
    look.black = std::ldexp(look.black, -excess_bits_);
    look.white = std::ldexp(look.white, -excess_bits_);
    return look;
  }

 private:
  void open_member(int64_t frames_before) {
    within_ = 0;
    reader_ = open_(member_->second, frames_before);
    const std::string& first = members_.begin()->second;
    const ImageSpec spec = reader_->info().spec;
    // A DNG's depth follows from its white level, which may change from file to file.
    const SampleLayout samples = info_.spec.format->samples;
    const bool same_words = spec.format->sample_bytes() == 2 && samples.bits > 8 &&
                            spec.format->samples.packing == Packing::none &&
                            samples.packing == Packing::none &&
                            with_samples(*spec.format, samples) == info_.spec.format;
    if (spec.size != info_.spec.size || (spec.format != info_.spec.format && !same_words) ||
        reader_->layout().bytes() != layout_.bytes()) {
      throw FaultAfterFrames(
          Fault::input,
          fmt::format("'{}' holds {}, but the sequence began with {} in '{}'.", member_->second,
                      describe(spec), describe(info_.spec), first),
          0);
    }
    if (spec.colour.matrix != info_.spec.colour.matrix ||
        spec.colour.range != info_.spec.colour.range) {
      throw FaultAfterFrames(
          Fault::input,
          fmt::format("'{}' has another matrix or range than '{}'.", member_->second, first), 0);
    }
    excess_bits_ = std::max(spec.format->samples.bits - samples.bits, 0);
    if (excess_bits_ > 0 && !std::exchange(warned_, true)) {
      warn("'{}' has {} bits a sample, which are cut to the {} of '{}'", member_->second,
           spec.format->samples.bits, samples.bits, first);
    }
  }

  void drop_excess_bits(const Image& image) const {
    const std::span words(reinterpret_cast<uint16_t*>(image.planes[0].data), layout_.bytes() / 2);
    for (uint16_t& word : words) word >>= excess_bits_;
  }

  std::string path_;
  OpenFile open_;
  Members members_;
  Members::const_iterator member_;
  std::unique_ptr<Reader> reader_;
  SourceInfo info_;
  Layout layout_;
  int64_t within_ = 0;   ///< The next frame of the current file.
  int excess_bits_ = 0;  ///< The bits that its samples have beyond the first file's.
  bool warned_ = false;
};

}  // namespace

bool names_sequence(const std::string& path) {
  std::error_code ignored;
  const fs::path file = path_of(path);
  return find_pattern(text_of(file.filename())) && !fs::exists(file, ignored);
}

std::unique_ptr<Reader> open_sequence(const std::string& path, OpenFile open) {
  return std::make_unique<SequenceReader>(path, std::move(open));
}

}  // namespace fl
