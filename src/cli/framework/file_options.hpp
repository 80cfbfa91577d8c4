// The options that say how a user's files are written, and where a command may write its own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/framework/command.hpp"
#include "formats/notation/notation.hpp"
#include "formats/text.hpp"

namespace allot::cli {

Option encoding_option();

/// What it says of the file at `path`: its own `FILE=NAME`, or else the bare `NAME`, or else UTF-8.
TextEncoding encoding_of(const Arguments& arguments, const std::string& path);

/// With --dates and --decimal after them, for a command that reads a table.
std::vector<Option> with_notation_options(std::vector<Option> options);

/// What those two say.
Notation notation_of(const Arguments& arguments);

/// Throws BadInput if the file exists, unless --force is given.
void require_new_or_forced(const Arguments& arguments, const std::filesystem::path& file);
/// The folder of --out, and those above it.
void make_out_folder(const std::filesystem::path& folder);

}  // namespace allot::cli
