#include "formats/policy/yaml_editor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "formats/text.hpp"

namespace allot {
namespace {

constexpr std::string_view edited_file = "the edited text";
constexpr std::string_view pasted_space = "\u00A0";

}  // namespace

YamlEditor::YamlEditor(std::string_view text)
    : text_{decode_text(std::string{text}, edited_file)}, document_{parse_yaml(text_, edited_file)} {}

bool YamlEditor::is_written_in(const Yaml& parent, const Yaml& value) const {
  // What an alias brings was written at its anchor, which comes earlier.
  return value.offset >= parent.offset && !is_alias(value);
}

void YamlEditor::set(const Yaml& map, std::string_view key, std::string_view value) {
  if (const Yaml* old = map.find(key); old != nullptr && old->offset >= map.offset) {
    replace(*old, value);
  } else {
    add(map, fmt::format("{}: {}", key, value));
  }
}

void YamlEditor::replace(const Yaml& old, std::string_view value) {
  const std::size_t start = start_of(old);
  if (is_alias(old)) {
    splice(start, end_of_word(start), value);
    return;
  }
  const std::size_t quote = text_[start] == '"' || text_[start] == '\'' ? 1 : 0;
  if (old.kind != Yaml::Kind::text || text_.compare(start + quote, old.text.size(), old.text) != 0) {
    throw BadInput{fmt::format("line {} has a value that is not written as one word", old.line)};
  }
  const std::size_t end = start + quote + old.text.size();
  if (value.starts_with('[')) {
    splice(start, end + quote, value);
  } else {
    splice(start + quote, end, value);
  }
}

void YamlEditor::prepend(const Yaml& list, std::string_view item) {
  const std::size_t start = start_of(list);
  if (text_[start] == '[') {
    splice(start + 1, start + 1, fmt::format("{}{}", item, list.children.empty() ? "" : ", "));
  } else {
    splice(start, start, fmt::format("- {}{}{}", item, line_end(), indentation_at(start)));
  }
}

void YamlEditor::add(const Yaml& map, const std::string& entry) {
  if (map.kind == Yaml::Kind::nothing) {
    const std::size_t colon = text_.find(':', index_in(text_, map.key_offset) + map.key.size());
    if (colon == std::string::npos) throw BadInput{fmt::format("line {} has a key without a colon", map.line)};
    const std::size_t word = std::min(text_.find_first_not_of(' ', colon + 1), text_.size());
    const bool is_spelled = word < text_.size() && std::string_view{"~nN"}.find(text_[word]) != std::string_view::npos;
    splice(colon + 1, is_spelled ? end_of_word(word) : colon + 1, fmt::format(" {{{}}}", entry));
    return;
  }
  const std::size_t start = start_of(map);
  if (text_[start] == '*') {
    const std::size_t end = end_of_word(start);
    splice(start, end, fmt::format("{{<<: {}, {}}}", text_.substr(start, end - start), entry));
  } else if (text_[start] == '{') {
    splice(start + 1, start + 1, entry + (text_[skip_blanks(start + 1)] == '}' ? "" : ", "));
  } else {
    // Right below the map's own key, so that a comment above its first entry stays with that.
    const std::size_t end = text_.find_first_of("\r\n", index_in(text_, map.key_offset));
    splice(end, end, line_end() + indentation_at(start) + entry);
  }
}

/// Past its anchor and its tag.
std::size_t YamlEditor::start_of(const Yaml& value) const {
  std::size_t index = index_in(text_, value.offset);
  while (text_[index] == '&' || text_[index] == '!') index = skip_blanks(end_of_word(index));
  return index;
}

std::size_t YamlEditor::end_of_word(std::size_t index) const {
  return std::min({text_.find_first_of(" \t\r\n,]}", index), text_.find(pasted_space, index), text_.size()});
}

/// And comments.
std::size_t YamlEditor::skip_blanks(std::size_t index) const {
  while (true) {
    index = std::min(text_.find_first_not_of(" \t\r\n\u00A0", index), text_.size());
    if (text_[index] != '#') return index;
    index = text_.find_first_of("\r\n", index);
  }
}

std::string YamlEditor::indentation_at(std::size_t index) const {
  const std::size_t line = text_.find_last_of("\r\n", index) + 1;
  return text_.substr(line, index - line);
}

std::string YamlEditor::line_end() const { return text_.find("\r\n") == std::string::npos ? "\n" : "\r\n"; }

void YamlEditor::splice(std::size_t from, std::size_t until, std::string_view text) {
  if (from > text_.size()) throw BadInput{"the text ends where a value was expected"};
  text_.replace(from, until - from, text);
  document_ = parse_yaml(text_, edited_file);
}

}  // namespace allot
