#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "format/image.hpp"

/// Picture files written from their specifications, with none of the libraries that read them.
namespace fl::writers {

using Samples = std::vector<int>;

/// Different neighbours, over the whole range of the depth.
Samples ramp(int count, int bits);

/// High bits first, padded to a byte.
std::string pack(const Samples& samples, int bits);

/// `rows` are filtered already: each starts with a zero.
std::string png(Size size, int bits, int colour_type, const std::string& rows,
                const std::string& palette = "");

std::string png_chunk(const std::string& type, const std::string& content);

/// With the first predictor. `width` counts the samples of all components.
std::string lossless_jpeg(const Samples& samples, int width, int bits, int components);

/// DCT coding of one colour: baseline for 8 bits, and extended for 12. `colour` is grey or YCbCr.
std::string flat_jpeg(Size size, int bits, const Samples& colour);

enum Type { byte = 1, word = 3, dword = 4, fraction = 5, signed_fraction = 10 };

struct Field {
  Type type;
  std::vector<int64_t> values;  ///< Two for each fraction.
};

using Fields = std::map<int, Field>;

struct Page {
  Size size{};
  int bits = 16;
  int channels = 1;
  Samples samples = ramp(size.width * size.height * channels, bits);
  Size segment = size;  ///< Of a strip, or a tile.
  bool tiled = false;
  bool planar = false;
  int jpeg_components = 0;             ///< 0 leaves the samples uncompressed.
  std::vector<std::string> streams{};  ///< If there are any, they stand for the strips or tiles.
  Fields fields{};                     ///< These add to, and replace, what describes the above.
};

/// The raw picture of a lossy DNG.
Page lossy_page(Size size, std::vector<std::string> streams);

enum class Link { chain, child };

/// Each page follows the one before, or is its child.
std::string tiff(std::vector<Page> pages, bool big_endian = false, Link link = Link::chain);

/// A preview with `fields`, and `raw` as its child: an RGGB mosaic unless its fields say otherwise.
std::string dng(Page raw, const Fields& fields = {}, bool big_endian = false);

}  // namespace fl::writers
