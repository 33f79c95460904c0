#include "encode/dng_tags.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fl {
namespace {

using namespace std::string_view_literals;

/// DNG asks that the data start with its owner's name.
constexpr std::string_view owner = "framelane\0"sv;

}  // namespace

std::string dng_private_data(const ffv1::Tagged& tagged) {
  std::string data(owner);
  for (const auto& [name, value] : ffv1::tags_of(tagged))
    data += fmt::format("{}={}\n", name, value);
  return data;
}

std::optional<ffv1::Tagged> read_dng_private_data(std::string_view data) {
  if (!data.starts_with(owner)) return std::nullopt;
  NamedTexts tags;
  for (data.remove_prefix(owner.size()); !data.empty();) {
    const std::string_view line = data.substr(0, data.find('\n'));
    data.remove_prefix(std::min(line.size() + 1, data.size()));
    if (const size_t equals = line.find('='); equals != std::string_view::npos) {
      tags.push_back({std::string(line.substr(0, equals)), std::string(line.substr(equals + 1))});
    }
  }
  return ffv1::read_tags(tags);
}

int orientation_tag_for(const Look& look) {
  return look.flip_y ? (look.flip_x ? 3 : 4) : (look.flip_x ? 2 : 1);
}

}  // namespace fl
