// The option --encoding, which every command that reads a user's file has.
#pragma once

#include <string>

#include "cli/framework/command.hpp"
#include "formats/text.hpp"

namespace allot::cli {

Option encoding_option();

/// What it says of the file at `path`: its own `FILE=NAME`, or else the bare `NAME`, or else UTF-8.
TextEncoding encoding_of(const Arguments& arguments, const std::string& path);

}  // namespace allot::cli
