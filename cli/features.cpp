#include "features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "console.hpp"
#include "failure.hpp"

namespace cli {
namespace {

using framelane::Feature;
using framelane::FeatureType;

std::string limit_text(const Feature& feature, double limit) {
  const bool whole = feature.type == FeatureType::integer || limit == std::trunc(limit);
  return whole && std::abs(limit) < 1e19 ? fmt::format("{:.0f}", limit)
                                         : fmt::format("{:.9g}", limit);
}

std::string range_text(const Feature& feature) {
  const auto limit = [&](double value) { return limit_text(feature, value); };
  const auto& [least, most] = std::tie(feature.minimum, feature.maximum);
  std::string text = least && most ? fmt::format("{} to {}", limit(*least), limit(*most))
                     : least       ? "from " + limit(*least)
                     : most        ? "up to " + limit(*most)
                                   : "a number";
  if (feature.step && (feature.type == FeatureType::real || *feature.step != 1)) {
    text += " in steps of " + limit(*feature.step);
  }
  return text;
}

/// The last column: what the feature can be set to.
std::string takes(const Feature& feature) {
  std::string text;
  if (!feature.writable) {
    text = feature.value.empty() ? "not available now" : "read-only";
  } else if (feature.type == FeatureType::integer || feature.type == FeatureType::real) {
    text = range_text(feature);
  } else if (feature.type == FeatureType::enumeration) {
    for (const std::string& choice : feature.choices) text += (text.empty() ? "" : " | ") + choice;
  } else {
    text = feature.type == FeatureType::boolean  ? "true | false"
           : feature.type == FeatureType::string ? "text"
                                                 : "a command";
  }
  return feature.unit.empty() ? text : fmt::format("{} ({})", text, feature.unit);
}

std::vector<Feature> matching(std::vector<Feature> all, const FeatureSettings& settings) {
  const auto holds = [](const Feature& feature, const std::string& word) {
    return fl::lower_case(feature.name).find(fl::lower_case(word)) != std::string::npos;
  };
  for (const std::string& word : settings.words) {
    if (std::ranges::any_of(all, [&](const Feature& each) { return holds(each, word); })) continue;
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), &Feature::name);
    const std::vector<std::string> likely = fl::near_names(word, names);
    wrong_call(fl::printable(fmt::format(
        "{} has no feature with '{}' in its name; {}", settings.input, word,
        likely.empty() ? "leave that out to list them all"
                       : fmt::format("did you mean {}?", fl::list_alternatives(likely)))));
  }
  std::erase_if(all, [&](const Feature& each) {
    return !settings.words.empty() && std::ranges::none_of(settings.words, [&](const auto& word) {
      return holds(each, word);
    });
  });
  return all;
}

}  // namespace

int features(const FeatureSettings& settings) {
  framelane::SourceOptions options = settings.source;
  options.device = framelane::cpu;
  const std::vector<Feature> listed =
      matching(framelane::list_features(settings.input, options), settings);
  if (listed.empty()) console::notice(settings.input + " has no features");

  constexpr size_t widest_name = 40;
  constexpr size_t widest_value = 24;
  size_t names = 0;
  size_t values = 0;
  for (const Feature& feature : listed) {
    names = std::clamp(feature.name.size(), names, widest_name);
    values = std::clamp(feature.value.size(), values, widest_value);
  }
  std::string category;
  for (const Feature& feature : listed) {
    if (std::exchange(category, feature.category) != feature.category) {
      fmt::print("{}\n", fl::printable(category));
    }
    fmt::print("  {:<{}}  {:<{}}  {}\n", fl::printable(feature.name), names,
               fl::printable(feature.value), values, fl::printable(takes(feature)));
    if (settings.words.empty() || feature.description.empty()) continue;
    std::string description = feature.description;
    std::ranges::replace_if(
        description, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    fmt::print("      {}\n", fl::printable(description));
  }
  return exit_done;
}

}  // namespace cli
