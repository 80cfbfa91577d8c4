// A YAML value with its aliases and merge keys resolved. Every scalar stays text, so `no` and `007` are names.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"

namespace allot {

inline constexpr std::size_t max_yaml_depth = 64;
/// With aliases expanded, and long text counting for several.
inline constexpr std::size_t max_yaml_values = 1'000'000;
/// Of punctuation, between a bracket and its match.
inline constexpr std::size_t max_yaml_marks = 500'000;

struct Yaml {
  enum class Kind : std::uint8_t { nothing, text, list, map };

  Kind kind = Kind::nothing;
  int line = 1;    ///< Of its key, if it has one.
  int offset = 0;  ///< Where the value, or its anchor or alias, is written. See `index_in`.
  int key_offset = 0;
  std::string key;  ///< In the map that holds it.
  std::string text;
  std::vector<Yaml> children;  ///< A list's items or a map's values, in the file's order.

  [[nodiscard]] const Yaml* find(std::string_view name) const;
  /// A list's items. A lone value is a list of one, and nothing is an empty list.
  [[nodiscard]] std::span<const Yaml> items() const;
};

/// Throws BadInput for bad syntax, a key given twice, a second document, or a file beyond the limits.
Yaml parse_yaml(std::string_view text, std::string_view file);

/// The byte at which an offset lies in the UTF-8 text that was parsed.
std::size_t index_in(std::string_view text, int offset);

/// For writing: in quotes, if YAML would read it as anything else.
std::string yaml_text(std::string_view text);

/// A map that is being read, with the words that place a mistake in it. An empty value is an empty map.
class Section {
 public:
  /// The whole file, with any keys.
  Section(const Yaml& document, std::string_view file);

  /// A map inside this one, with any keys. Its `name`, such as "team research/nlp", follows "in" in messages.
  [[nodiscard]] Section open(const Yaml& map, std::string name) const;
  /// Likewise, with only the `known` keys.
  [[nodiscard]] Section open(const Yaml& map, std::string name, std::initializer_list<std::string_view> known) const;
  void allow_only(std::span<const std::string_view> known) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int line() const { return map_->line; }
  [[nodiscard]] std::span<const Yaml> entries() const { return map_->children; }
  [[nodiscard]] const Yaml* find(std::string_view key) const { return map_->find(key); }
  [[nodiscard]] const Yaml& require(std::string_view key) const;

  /// A single value: this section's for `key`, or an item of it.
  template <typename Parse>
  [[nodiscard]] auto convert(const Yaml& value, std::string_view key, const Parse& parse) const {
    const std::string& text = text_of(value, key);
    try {
      return parse(text);
    } catch (const BadInput& mistake) {
      refuse(value, key, mistake.what());
    }
  }

  template <typename Parse>
  [[nodiscard]] auto get(std::string_view key, const Parse& parse) const {
    return convert(require(key), key, parse);
  }

  /// The key of one of its entries, where that is the name of something.
  template <typename Parse>
  [[nodiscard]] auto key_of(const Yaml& entry, const Parse& parse) const {
    return convert({.kind = Yaml::Kind::text, .line = entry.line, .text = entry.key}, "a name", parse);
  }
  /// Leaves `target` as it is if the key is absent.
  template <typename Target, typename Parse>
  void read(std::string_view key, Target& target, const Parse& parse) const {
    if (const Yaml* value = find(key)) target = convert(*value, key, parse);
  }

  /// A list of names, each once. Empty if the key is absent.
  [[nodiscard]] std::vector<std::string> names(std::string_view key) const;

  /// Throws BadInput: "policy.yaml:14: KEY in NAME: PROBLEM".
  [[noreturn]] void refuse(const Yaml& value, std::string_view key, std::string_view problem) const;
  /// Likewise, at this section's value for `key`.
  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const;

 private:
  Section(const Yaml& map, std::string_view file, std::string name);
  [[nodiscard]] const std::string& text_of(const Yaml& value, std::string_view key) const;
  [[nodiscard]] std::string in_name() const { return name_.empty() ? "" : " in " + name_; }

  const Yaml* map_;
  std::string_view file_;
  std::string name_;
};

}  // namespace allot
