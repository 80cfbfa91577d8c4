// Changes values in a YAML text, and leaves its comments and layout alone. The values that an edit names must be of
// `document()`, which each edit reads anew. An edit that the text's form does not allow throws BadInput.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "formats/yaml.hpp"

namespace allot {

class YamlEditor {
 public:
  explicit YamlEditor(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const Yaml& document() const { return document_; }

  /// Whether the value is spelled out inside that map or list, and does not come by an alias or a merge.
  [[nodiscard]] bool is_written_in(const Yaml& parent, const Yaml& value) const;

  /// `value` is YAML of one line. A key that the map only takes from elsewhere becomes its own.
  void set(const Yaml& map, std::string_view key, std::string_view value);
  /// Of a scalar or an alias.
  void replace(const Yaml& old, std::string_view value);
  void prepend(const Yaml& list, std::string_view item);

 private:
  [[nodiscard]] bool is_alias(const Yaml& value) const { return text_[start_of(value)] == '*'; }
  [[nodiscard]] std::size_t start_of(const Yaml& value) const;
  [[nodiscard]] std::size_t end_of_word(std::size_t index) const;
  [[nodiscard]] std::size_t skip_blanks(std::size_t index) const;
  [[nodiscard]] std::string indentation_at(std::size_t index) const;
  [[nodiscard]] std::string line_end() const;
  void add(const Yaml& map, const std::string& entry);
  void splice(std::size_t from, std::size_t until, std::string_view text);

  std::string text_;
  Yaml document_;
};

}  // namespace allot
