#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "format/word_depth.hpp"

namespace cli {
namespace {

using namespace fl;
using Notes = std::vector<std::string>;

/// Quotes a path for a POSIX shell, in a form that `convert` takes for a file.
std::string quote(std::string path) {
  if (path.starts_with('-') || path.starts_with("sim:")) path.insert(0, "./");
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+,-./:@_").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(path, plain)) return path;
  std::string quoted = "'";
  for (const char c : path) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string in_words(const PixelFormat& format) {
  if (format.ycbcr()) return format.family == Family::yuv420 ? "YCbCr 4:2:0" : "YCbCr 4:2:2";
  if (!format.raw()) return format.family == Family::rgb ? "RGB" : "mono, floating-point";
  constexpr std::array storage{" in little-endian words", " in big-endian words", ", MIPI packing",
                               ", GenICam \"p\" packing", ", GigE Vision \"Packed\" packing"};
  const auto [bits, packing, shift] = format.samples;
  return fmt::format("{}, {} bits{}{}", format.family == Family::bayer ? "Bayer" : "mono", bits,
                     bits > 8 ? storage.at(static_cast<size_t>(packing)) : "",
                     shift > 0 ? fmt::format(", shifted up by {}", shift) : "");
}

void print_command(const std::string& path, const Guess& guess, const std::string& options) {
  fmt::print("\n  framelane convert {} out.{}{}\n", quote(path), guess.frames > 1 ? "mp4" : "png",
             options);
}

std::string layout_options(const Guess& guess) {
  const auto [width, height] = guess.spec.size;
  std::string options =
      fmt::format(" --size {}x{} {}", width, height, options_for(*guess.spec.format));
  if (guess.stride > 0) options += fmt::format(" --stride {}", guess.stride);
  if (guess.offset > 0) options += fmt::format(" --offset {}", guess.offset);
  if (guess.left_over > 0) options += fmt::format(" --frames {}", guess.frames);
  return options + (guess.spec.format->raw() ? " --auto" : "");
}

void print_ranking(const std::vector<Guess>& guesses) {
  constexpr std::string_view row = "  {:<6}{:<13}{:<19}{:>8}{:>8}{:>8}{:>8}\n";
  fmt::print("\n");
  fmt::print(row, "rank", "size", "format", "stride", "offset", "frames", "cost");
  int rank = 0;
  for (const Guess& guess : guesses) {
    fmt::print(row, ++rank, fmt::format("{}x{}", guess.spec.size.width, guess.spec.size.height),
               guess.spec.format->name, fmt::format("{:g}", guess.frame.row_bytes()), guess.offset,
               guess.frames, fmt::format("{:.2f}", guess.cost));
  }
  fmt::print("  The cost is in bits a byte, once compressed. The true layout compresses best.\n");
}

void note_colours(const Guess& guess, Notes& notes) {
  const PixelFormat& format = *guess.spec.format;
  if (guess.mosaic.cfa == Cfa::stripes) {
    notes.emplace_back("Why columns alternate and rows do not: it may be yuyv or uyvy.");
  } else if (format.family == Family::rgb) {
    notes.emplace_back(
        "Red from blue: if they are swapped, the format is the one that starts bgr.");
  } else if (format.ycbcr()) {
    notes.emplace_back("The matrix and range: --matrix and --range say them.");
  } else if (format.family == Family::mono) {
    notes.emplace_back("Mono from a mosaic of a colourless scene: no pattern shows.");
  } else {
    notes.push_back(
        fmt::format("Red from blue: it is {} or {}. --sheet FILE.png shows all four patterns.",
                    format.name, format_at(format, 1, 1).name));
    if (!guess.mosaic.green_is_sure) {
      notes.push_back(fmt::format("Which diagonal is green: it may also be {} or {}.",
                                  format_at(format, 1, 0).name, format_at(format, 0, 1).name));
    }
  }
}

void note_depth(const Guess& guess, Notes& notes) {
  const PixelFormat& format = *guess.spec.format;
  if (!format.raw() || format.sample_bytes() != 2) return;
  const auto [bits, packing, shift] = format.samples;
  // Highlights that clip at exactly full scale prove the bit depth.
  const int peak = peak_of(guess.frame.sample(2048));
  if (bits + shift < 16 && peak != format.samples.largest()) {
    notes.push_back(fmt::format(
        "The true depth: samples reach about {}, as a deeper sensor's would in the dark.", peak));
  }
  if (bits >= 14 && shift == 0) {
    notes.emplace_back(
        "Whether the lowest bits are signal, or junk below shifted samples. The picture is the "
        "same.");
  }
}

/// A format that the user or a header gives is kept, even where the content is against it.
void warn_of_pattern(const Guess& guess) {
  const PixelFormat& format = *guess.spec.format;
  const bool green_first = format.cfa.colour_at(0, 0) == 1;
  if (!guess.mosaic.green_is_sure ||
      (format.family == Family::bayer && green_first == guess.mosaic.green_first)) {
    return;
  }
  const PixelFormat& found = raw_format(format.samples, guess.mosaic);
  fmt::print("\nThe content contradicts {}: it looks like {} or {}.\n", format.name, found.name,
             format_at(found, 1, 1).name);
}

void print_notes(const Notes& notes) {
  if (!notes.empty()) fmt::print("\nWhat the content cannot tell:\n");
  for (const std::string& note : notes) fmt::print("  - {}\n", note);
}

/// Whether the second guess is so close to the best that their order may be chance.
bool has_rival(const std::vector<Guess>& guesses) {
  return guesses.size() > 1 && guesses[1].cost < 1.01 * guesses[0].cost;
}

}  // namespace

void report_headerless(const std::string& path, const Findings& findings, const Hints& hints) {
  const Guess& best = findings.guesses[0];
  const bool sure =
      findings.convincing && !has_rival(findings.guesses) && best.mosaic.cfa != Cfa::stripes;
  fmt::print("{}: {} of {} ({})\n", sure ? "Most likely" : "Cannot tell for sure; perhaps",
             count_of(best.frames, "frame"), describe(best.spec), in_words(*best.spec.format));
  print_command(path, best, layout_options(best));
  print_ranking(findings.guesses);
  warn_of_pattern(best);

  Notes notes;
  note_colours(best, notes);
  if (!hints.format) note_depth(best, notes);
  if (hints.height == 0 && best.frames == 1) {
    notes.emplace_back("The height: no frame repeats, so all rows are taken as one frame.");
  }
  if (best.stride > 0 && hints.width == 0) {
    notes.emplace_back(
        "Padding from a blank edge of the picture: constant or random columns are left out.");
  }
  if (best.offset > 0 && !hints.offset && best.spec.format->samples.packed()) {
    notes.emplace_back(
        "The packing, if the offset is a byte out: MIPI's 12 bits and GigE's then differ only in "
        "low bits.");
  }
  if (best.offset > 0 && !hints.offset && best.left_over > 0) {
    notes.emplace_back(
        "The exact offset, as the file's size is no check on it. It may be a pixel or some rows "
        "out.");
  }
  if (best.left_over > 0) {
    notes.push_back(fmt::format("Whether the last {} bytes are a trailer or a frame cut short.",
                                best.left_over));
  }
  print_notes(notes);
}

void report_with_header(const std::string& path, const SourceInfo& header, const Guess& guess) {
  const PixelFormat& format = *guess.spec.format;
  fmt::print("The header says: {}{} ({})\n",
             header.frames ? count_of(*header.frames, "frame") + " of " : "", describe(header.spec),
             in_words(*header.spec.format));
  if (header.look.white > 0) {
    fmt::print("Its levels: black {:g}, white {:g}\n", header.look.black, header.look.white);
  }
  const bool corrected = &format != header.spec.format;
  if (corrected) fmt::print("The content says: {} ({})\n", format.name, in_words(format));
  // A header that gives the pattern gives the levels and colours too.
  const bool bare = header.spec.format->family == Family::mono && header.spec.format->raw();
  print_command(path, guess,
                fmt::format("{}{}{}", corrected ? " " : "", corrected ? options_for(format) : "",
                            bare ? " --auto" : ""));
  warn_of_pattern(guess);

  Notes notes;
  if (bare) {
    note_colours(guess, notes);
    note_depth(guess, notes);
  }
  print_notes(notes);
}

}  // namespace cli
