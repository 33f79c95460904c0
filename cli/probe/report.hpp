#pragma once

#include <string>

#include "input/source.hpp"
#include "search.hpp"

/// What probe prints: its best guess, the command for it, and what the content cannot show.
namespace cli {

void report_headerless(const std::string& path, const Findings& findings, const Hints& hints);

void report_with_header(const std::string& path, const fl::SourceInfo& header, const Guess& guess);

}  // namespace cli
