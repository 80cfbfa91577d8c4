#include "backends/slurm/plugin_list.hpp"

#include <algorithm>
#include <optional>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "model/errors.hpp"
#include "os/files.hpp"

namespace allot::slurm {
namespace {

constexpr int deepest_include = 20;

/// A line as Slurm reads it: without comments, and joined to the next if it ends in a backslash.
struct ConfLine {
  std::string text;
  std::vector<std::size_t> places;  ///< Of each character, in the file.
};

std::vector<ConfLine> conf_lines(const std::string& text) {
  std::vector<ConfLine> lines(1);
  for (std::size_t from = 0, to = 0; from < text.size(); from = to + 1) {
    to = std::min(text.find('\n', from), text.size());
    std::size_t end = from;
    while (end < to && text[end] != '#') end = std::min(end + (text[end] == '\\' ? 2 : 1), to);
    while (end > from && absl::ascii_isspace(text[end - 1])) --end;
    const bool goes_on = end > from && text[end - 1] == '\\';
    for (std::size_t at = from; at < end - (goes_on ? 1 : 0); ++at) {
      lines.back().text += text[at];
      lines.back().places.push_back(at);
    }
    if (!goes_on) lines.emplace_back();
  }
  return lines;
}

struct ConfValue {
  std::string text;
  std::size_t end = 0;  ///< In the file.
};

/// A line may have several settings, and a value may be in quotes.
std::optional<ConfValue> conf_value(const ConfLine& line, const std::string& lower_key) {
  const std::string text = absl::AsciiStrToLower(line.text);
  const std::size_t key = text.rfind(lower_key);
  if (key == std::string::npos || (key > 0 && !absl::ascii_isspace(text[key - 1]))) return std::nullopt;
  const std::size_t sign = text.find_first_not_of(" \t", key + lower_key.size());
  if (sign == std::string::npos || text[sign] != '=') return std::nullopt;
  std::size_t from = text.find_first_not_of(" \t", sign + 1);
  if (from == std::string::npos) return ConfValue{"", line.places[sign] + 1};
  const bool is_quoted = text[from] == '"';
  if (is_quoted) ++from;
  const std::size_t to = std::min(text.find_first_of(is_quoted ? "\"" : " \t", from), text.size());
  return ConfValue{line.text.substr(from, to - from), line.places[to - 1] + 1};
}

class PluginSearch {
 public:
  explicit PluginSearch(const std::filesystem::path& slurm_conf) : folder_{slurm_conf.parent_path()} {
    std::string text = text_of(slurm_conf);
    // The empty line ends any that a backslash has left open.
    text += text.ends_with('\n') ? "" : "\n";
    found = {.file = slurm_conf, .text_with_lua = text + "\nJobSubmitPlugins=lua\n"};
    search(slurm_conf, 0);
  }

  PluginList found;

 private:
  static std::string text_of(const std::filesystem::path& file) {
    std::optional<std::string> text = is_regular_file(file) ? os::read_file(file) : std::nullopt;
    if (!text) throw BadInput{fmt::format("cannot read {}; run this as root, on slurmctld's machine", file.string())};
    return std::move(*text);
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the files include each other.
  void search(const std::filesystem::path& file, int depth) {
    if (depth > deepest_include) throw BadInput{fmt::format("{} includes itself", file.string())};
    const std::string text = text_of(file);
    for (const ConfLine& line : conf_lines(text)) {
      if (const auto name = conf_value(line, "clustername")) cluster_ = absl::AsciiStrToLower(name->text);
      if (const auto list = conf_value(line, "jobsubmitplugins")) {
        found = {.plugins = PluginList::names_in(list->text), .file = file, .text_with_lua = text};
        found.text_with_lua.insert(list->end, list->text.empty() ? "lua" : ",lua");
      }
      const Words words = list_in(absl::StrReplaceAll(line.text, {{"\t", " "}}), ' ');
      if (words.size() < 2 || absl::AsciiStrToLower(words.front()) != "include") continue;
      if (words[1].find('*') != std::string::npos) continue;  // Slurm skips it too.
      // A relative path begins at the file that names it in some releases, and at slurm.conf in others.
      const std::string name = absl::StrReplaceAll(words[1], {{"%c", cluster_}});
      search(exists(folder_ / name) ? folder_ / name : file.parent_path() / name, depth + 1);
    }
  }

  std::filesystem::path folder_;
  std::string cluster_;
};

}  // namespace

PluginList PluginList::read(const std::filesystem::path& slurm_conf) { return PluginSearch{slurm_conf}.found; }

Words PluginList::names_in(std::string_view value) {
  Words names = list_in(value);
  for (std::string& name : names) name.erase(0, name.find('/') + 1);
  return names;
}

bool PluginList::has_lua() const { return std::ranges::count(plugins, "lua") > 0; }

}  // namespace allot::slurm
