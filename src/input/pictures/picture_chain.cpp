#include "input/pictures/picture_chain.hpp"

#include <algorithm>
#include <array>

#include "input/pictures/picture_file.hpp"

namespace fl {
namespace {

/// Where `text` comes next, from `offset` bytes ahead.
std::optional<int64_t> find_in(InputFile& file, int64_t offset, std::string_view text) {
  constexpr int64_t step = 1 << 16;
  std::vector<uint8_t> block(step + text.size());
  for (; offset < file.available(); offset += step) {
    const std::string_view bytes(reinterpret_cast<const char*>(block.data()),
                                 file.peek_at(offset, block));
    if (const size_t at = bytes.find(text); at != std::string_view::npos) return offset + at;
  }
  return std::nullopt;
}

}  // namespace

PictureChain::PictureChain(InputFile& file, int64_t wanted, std::string_view signature,
                           const Measure& measure)
    : file_(file), origin_(file.tell()) {
  const auto tail = [&] { return links_.empty() ? Link{} : links_.back(); };
  std::string first_damage;
  for (int64_t offset = 0; !ends_at(file, offset) && (wanted == 0 || tail().end() < wanted);
       offset = links_.back().offset + links_.back().extent.bytes) {
    try {
      links_.push_back(tail().followed_by(measure(offset)));
    } catch (const Error& error) {
      if (!is_damage(error) || (offset == 0 && dynamic_cast<const BadHeader*>(&error))) throw;
      if (first_damage.empty()) first_damage = error.what();
      // One that was cut short seems whole, as it reaches into the next.
      const bool follows_whole = !links_.empty() && links_.back().damage.empty();
      std::optional<int64_t> next =
          find_in(file, (follows_whole ? links_.back().offset : offset) + 1, signature);
      if (next == offset) next = find_in(file, offset + 1, signature);
      if (next && *next < offset) {
        links_.back().extent.bytes = *next - links_.back().offset;
        links_.back().damage = fmt::format("the next picture of {} starts within it", file.name());
      } else {
        links_.push_back(tail().followed_by({next.value_or(file.available()) - offset}));
        links_.back().damage = error.what();
      }
    }
  }
  for (; !links_.empty() && !links_.back().damage.empty(); links_.pop_back()) {
    lost_end_ = links_.back().damage;
  }
  if (links_.empty()) throw Error(Fault::input, first_damage);
}

const PictureChain::Link& PictureChain::enter(int64_t picture) const {
  const Link& link = *std::ranges::upper_bound(links_, picture, {}, &Link::end);
  if (!link.damage.empty()) throw Error(Fault::input, link.damage);
  file_.seek(origin_ + link.offset);
  return link;
}

bool ends_at(InputFile& file, int64_t offset) {
  std::array<uint8_t, 3> bytes{};
  const std::string_view rest(reinterpret_cast<const char*>(bytes.data()),
                              file.peek_at(offset, bytes));
  return rest.empty() || rest == "\n" || rest == "\r\n";
}

}  // namespace fl
