#include "input/pictures/pnm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "input/pictures/picture_chain.hpp"

namespace fl {
namespace {

bool is_space(int character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

/// Reads the tokens that lie ahead in a file, skipping white space and comments.
class Tokeniser {
 public:
  Tokeniser(InputFile& file, int64_t offset) : file_(file), offset_(offset) {}

  int64_t offset() const { return offset_; }

  void skip_spaces() {
    for (skip_comment(); is_space(character()); skip_comment()) ++offset_;
  }

  /// Empty at the end of the file. A token is cut at 20 characters, which is enough for any number.
  std::string next() {
    constexpr size_t longest = 20;
    skip_spaces();
    std::string token;
    for (; token.size() < longest && !at_break(); ++offset_)
      token += static_cast<char>(character());
    return token;
  }

  /// Skips the one white-space character between the header and binary samples. Programs that write
  /// text on Windows make it CR LF, and taking the LF for a sample would shift the CFA pattern.
  void end_header() {
    skip_comment();
    const bool carriage_return = character() == '\r';
    ++offset_;
    if (carriage_return && character() == '\n') ++offset_;
  }

 private:
  static constexpr int end = -1;

  int character() {
    if (offset_ >= start_ + held_) {
      start_ = offset_;
      // Ask a pipe for no more than has arrived, as the rest may belong to a later picture and
      // block.
      const int64_t arrived = static_cast<int64_t>(file_.held()) - start_;
      const auto most = static_cast<int64_t>(chunk_.size());
      const size_t count = file_.remaining() ? most : std::clamp<int64_t>(arrived, 1, most);
      held_ = static_cast<int64_t>(file_.peek_at(start_, std::span(chunk_).first(count)));
    }
    return held_ > 0 ? chunk_[offset_ - start_] : end;
  }

  bool at_break() { return character() == end || character() == '#' || is_space(character()); }

  void skip_comment() {
    if (character() != '#') return;
    while (character() != end && character() != '\n' && character() != '\r') ++offset_;
  }

  InputFile& file_;
  int64_t offset_;
  std::array<uint8_t, 256> chunk_{};
  int64_t start_ = 0;
  int64_t held_ = 0;
};

bool is_signature(std::string_view token) {
  return token == "P2" || token == "P3" || token == "P5" || token == "P6";
}

struct Header {
  Picture picture;
  bool plain = false;
  int64_t bytes = 0;

  int64_t samples() const {
    return int64_t{picture.size.width} * picture.size.height * picture.channels;
  }

  /// Exact, unless the samples are text.
  int64_t least_sample_bytes() const {
    return plain ? 2 * samples() - 1 : samples() * (picture.deep() ? 2 : 1);
  }
};

Header read_header(InputFile& file, int64_t offset) {
  Tokeniser tokens(file, offset);
  const std::string signature = tokens.next();
  if (!is_signature(signature)) {
    fail(Fault::input, "{} has bytes left over that are no PGM or PPM picture", file.name());
  }
  const auto number = [&](const char* what) {
    const std::string token = tokens.next();
    if (const std::optional<uint64_t> value = parse_number<uint64_t>(token)) {
      return static_cast<int64_t>(std::min<uint64_t>(*value, INT64_MAX));
    }
    throw BadHeader(fmt::format("the PGM or PPM header of {} has {} where its {} should be",
                                file.name(), token.empty() ? "nothing" : in_quotes(token), what));
  };
  const int64_t width = number("width");
  const int64_t height = number("height");
  const int64_t largest = number("largest value");
  tokens.end_header();

  validate_size(file.name(), width, height);
  if (largest < 1 || largest > UINT16_MAX) {
    fail(Fault::input, "{} claims a largest value of {}; it must be 1 to {}", file.name(), largest,
         UINT16_MAX);
  }
  Header header{.picture = {.size = {static_cast<int>(width), static_cast<int>(height)},
                            .channels = signature == "P2" || signature == "P5" ? 1 : 3,
                            .largest = static_cast<int>(largest)},
                .plain = signature < "P5",
                .bytes = tokens.offset() - offset};
  if (header.picture.deep()) header.picture.order = Packing::big_endian;
  return header;
}

class PnmFile final : public PictureFile {
 public:
  PnmFile(InputFile& file, int64_t wanted) : file_(file), header_(read_header(file, 0)) {
    if (file.remaining()) {
      // Two letters would turn up among samples by chance, so the whole header serves as signature.
      chain_.emplace(file, wanted, std::string(file.peek(header_.bytes)),
                     [&](int64_t offset) { return PictureChain::Extent{checked_bytes(offset)}; });
    } else {
      checked_bytes(0);
    }
  }

  std::optional<int64_t> count() const override {
    return chain_ ? std::optional(chain_->count()) : std::nullopt;
  }
  std::string lost_end() const override { return chain_ ? chain_->lost_end() : ""; }

  bool select(int64_t index) override {
    if (chain_) chain_->enter(index);
    if (ends_at(file_, 0)) return false;
    header_ = read_header(file_, 0);
    index_ = index;
    return true;
  }

  Picture picture() const override { return header_.picture; }

  void decode(const Image& image) override {
    file_.skip(header_.bytes);
    if (header_.plain) return decode_text(image.planes[0].data);
    read_frame(file_, index_,
               {image.planes[0].data, static_cast<size_t>(header_.least_sample_bytes())});
  }

  void look_ahead() override {
    if (!ends_at(file_, 0)) checked_bytes(0);
  }

 private:
  /// The length of the picture at `offset`, which must all be there.
  int64_t checked_bytes(int64_t offset) {
    const Header header = read_header(file_, offset);
    const int64_t start = offset + header.bytes;
    const int64_t needed = header.least_sample_bytes();
    if (const int64_t there = file_.available(start + needed) - start; there < needed) {
      fail(Fault::input, "{} is cut short: a {} picture needs {} bytes, and {} follow its header",
           file_.name(), describe(header.picture), needed, std::max<int64_t>(there, 0));
    }
    if (!header.plain) return header.bytes + needed;
    Tokeniser tokens(file_, start);
    int64_t samples = 0;
    while (samples < header.samples() && !tokens.next().empty()) ++samples;
    if (samples < header.samples()) {
      fail(Fault::input, "{} is cut short: it has {} of its {} samples", file_.name(), samples,
           header.samples());
    }
    tokens.skip_spaces();
    const int64_t end = tokens.offset();
    if (const std::string more = tokens.next(); !more.empty() && !is_signature(more)) {
      fail(Fault::input, "{} goes on with {} after the {} samples that its header gives",
           file_.name(), in_quotes(more), samples);
    }
    return end - offset;
  }

  void decode_text(uint8_t* to) {
    Tokeniser tokens(file_, 0);
    for (int64_t i = 0; i < header_.samples(); ++i) {
      const std::string token = tokens.next();
      if (token.empty()) {
        fail(Fault::input, "{} is cut short: it has {} of its {} samples", file_.name(), i,
             header_.samples());
      }
      const std::optional<uint16_t> sample = parse_number<uint16_t>(token);
      if (!sample || *sample > header_.picture.largest) {
        fail(Fault::input, "sample {} of {} is {}, and not a number from 0 to {}", i + 1,
             file_.name(), in_quotes(token), header_.picture.largest);
      }
      if (header_.picture.deep()) *to++ = *sample >> 8;
      *to++ = *sample & 0xff;
    }
    tokens.skip_spaces();
    file_.skip(tokens.offset());
  }

  InputFile& file_;
  Header header_;
  std::optional<PictureChain> chain_;
  int64_t index_ = 0;
};

}  // namespace

bool is_pnm(InputFile& file) {
  const std::string_view start = file.peek(3);
  return start.size() == 3 && is_signature(start.substr(0, 2)) &&
         (is_space(start[2]) || start[2] == '#');
}

std::unique_ptr<PictureFile> open_pnm(InputFile& file, int64_t wanted) {
  return std::make_unique<PnmFile>(file, wanted);
}

}  // namespace fl
