#include "cli/framework/file_options.hpp"

#include <optional>
#include <system_error>

#include <fmt/core.h>

namespace allot::cli {

Option encoding_option() {
  return {.name = "encoding",
          .value = "[FILE=]NAME",
          .help = "Of files that are not UTF-8, or of that one: windows-1252, utf-16, ...",
          .repeats = true};
}

TextEncoding encoding_of(const Arguments& arguments, const std::string& path) {
  std::optional<std::string> of_any;
  std::optional<std::string> of_this;
  try {
    for (const std::string& value : arguments.all("encoding")) {
      const std::size_t equals = value.rfind('=');
      const bool is_bare = equals == std::string::npos;
      const std::string name = parse_encoding(is_bare ? value : value.substr(equals + 1));
      const std::string file = value.substr(0, equals);
      if (std::error_code error; !is_bare && file != path && !std::filesystem::equivalent(file, path, error)) {
        if (file == "-" || std::filesystem::exists(file, error)) continue;
        throw BadInput{fmt::format("there is no file {}", in_quotes(file))};
      }
      std::optional<std::string>& chosen = is_bare ? of_any : of_this;
      if (chosen) throw BadInput{"given twice for one file; give each file its own, as FILE=NAME"};
      chosen = name;
    }
  } catch (const BadInput& mistake) {
    Arguments::refuse("encoding", mistake.what());
  }
  return {.name = of_this.value_or(of_any.value_or("UTF-8"))};
}

std::vector<Option> with_notation_options(std::vector<Option> options) {
  options.push_back({"dates", "NOTATION", "For 03/04/2027 in CSV, day-first or month-first; for 46450.5, day-numbers"});
  options.push_back({"decimal", "MARK", "For 1,234 in CSV: whether the decimal mark is a point or a comma"});
  return options;
}

Notation notation_of(const Arguments& arguments) {
  return {.dates = arguments.choice<DateNotation>("dates"), .decimal = arguments.choice<DecimalMark>("decimal")};
}

void require_new_or_forced(const Arguments& arguments, const std::filesystem::path& file) {
  if (std::error_code ignored; arguments.has("force") || !exists(symlink_status(file, ignored))) return;
  throw BadInput{
      fmt::format("{} exists; name another folder with --out, or replace it with --force", printable(file.string()))};
}

void make_out_folder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) Arguments::refuse("out", fmt::format("cannot make {}: {}", in_quotes(folder.string()), error.message()));
}

}  // namespace allot::cli
