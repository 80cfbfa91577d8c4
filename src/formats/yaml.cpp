#include "formats/yaml.hpp"

#include <algorithm>
#include <array>
#include <istream>
#include <map>
#include <set>
#include <sstream>
#include <streambuf>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "formats/files.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

using Kind = Yaml::Kind;

constexpr std::string_view merge_key = "<<";
constexpr const char* no_break_space = "\u00A0";  // In text copied from a web page.

/// Builds the tree from the parser's events: yaml-cpp's own nodes keep duplicate keys and allow cycles.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, std::string_view file) : source_{source}, file_{file} {}

  Yaml take_document() { return std::move(document_); }

  /// Of the latest value that was read.
  [[nodiscard]] int last_line() const { return last_line_; }
  [[nodiscard]] std::size_t values() const { return values_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add({.kind = Kind::text, .line = mark.line + 1, .offset = mark.pos, .text = text}, anchor);
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // As a key or in a list, the word is a name like any other.
    const std::string word{source_.substr(std::min<std::size_t>(mark.pos, source_.size()), 4)};
    const bool is_name = absl::EqualsIgnoreCase(word, "null") && !open_.empty() &&
                         (open_.back().value.kind == Kind::list || open_.back().value.children.size() % 2 == 0);
    const Kind kind = is_name ? Kind::text : Kind::nothing;
    add({.kind = kind, .line = mark.line + 1, .offset = mark.pos, .text = is_name ? word : ""}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse_at({file_, mark.line + 1}, "this alias is inside its own anchor; move it out");
    count_copy(found->second, open_.size(), mark.line + 1);
    Yaml copy = found->second;
    copy.line = mark.line + 1;
    copy.offset = mark.pos;
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { end(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(Kind::map, mark, anchor);
  }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    Yaml value;  ///< Until a map ends, its children are keys and values in turn.
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  void begin(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.push_back({{.kind = kind, .line = mark.line + 1, .offset = mark.pos}, anchor});
    check_depth(open_.size(), mark.line + 1);
  }

  void end() {
    Open last = std::move(open_.back());
    open_.pop_back();
    if (last.value.kind == Kind::map) last.value.children = merge(pair_up(std::move(last.value.children)));
    add(std::move(last.value), last.anchor);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    count(value, value.line);
    last_line_ = std::max(last_line_, value.line);
    if (anchor != YAML::NullAnchor) {
      count_copy(value, 0, value.line);
      anchors_[anchor] = value;
    }
    if (!open_.empty()) {
      open_.back().value.children.push_back(std::move(value));
    } else if (document_.kind == Kind::nothing) {
      document_ = std::move(value);
    } else if (value.kind != Kind::nothing) {
      refuse_at({file_, value.line}, "a second document begins here; keep one in a file");
    }
  }

  [[nodiscard]] std::vector<Yaml> pair_up(std::vector<Yaml> keys_and_values) const {
    std::vector<Yaml> entries;
    std::map<std::string, int> lines;
    for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
      const Yaml& key = keys_and_values[i];
      if (key.kind != Kind::text) refuse_at({file_, key.line}, "a key must be a plain name");
      if (const auto [first, is_new] = lines.emplace(key.text, key.line); !is_new) {
        refuse_at({file_, key.line},
                  fmt::format("the key {} is already on line {}; keep one", in_quotes(key.text), first->second));
      }
      Yaml& entry = entries.emplace_back(std::move(keys_and_values[i + 1]));
      entry.key = key.text;
      entry.line = key.line;
      entry.key_offset = key.offset;
    }
    return entries;
  }

  /// Replaces `<<` with the entries of its maps. The map's own keys win, and then the earlier map's.
  [[nodiscard]] std::vector<Yaml> merge(std::vector<Yaml> entries) const {
    const auto found = std::ranges::find(entries, merge_key, &Yaml::key);
    if (found == entries.end()) return entries;
    const Yaml sources = std::move(*found);
    entries.erase(found);
    std::set<std::string> keys;
    for (const Yaml& entry : entries) keys.insert(entry.key);
    for (const Yaml& source : sources.items()) {
      if (source.kind != Kind::map) refuse_at({file_, source.line}, "'<<' needs an alias of a map, as in <<: *name");
      for (const Yaml& entry : source.children) {
        if (keys.insert(entry.key).second) entries.push_back(entry);
      }
    }
    return entries;
  }

  void check_depth(std::size_t depth, int line) const {
    if (depth > max_yaml_depth) refuse_at({file_, line}, fmt::format("nested more than {} deep", max_yaml_depth));
  }

  void count(const Yaml& value, int line) {
    values_ += 1 + ((value.key.size() + value.text.size()) / sizeof(Yaml));
    if (values_ > max_yaml_values) {
      refuse_at({file_, line}, fmt::format("more than {} values, with aliases expanded", max_yaml_values));
    }
  }

  void count_copy(const Yaml& value, std::size_t depth, int line) {
    check_depth(depth, line);
    count(value, line);
    for (const Yaml& child : value.children) count_copy(child, depth + 1, line);
  }

  std::string_view source_;
  std::string_view file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  std::size_t values_ = 0;
  int last_line_ = 1;
  Yaml document_;
};

/// Hands the source to yaml-cpp. That keeps every token after a bracket, at a hundred bytes each, until it knows
/// whether the whole is a key, and reports nothing meanwhile. So the builder's limits would come too late.
class Feed : public std::streambuf {
 public:
  Feed(std::span<char> source, std::string_view file, const TreeBuilder& builder)
      : rest_{source}, file_{file}, builder_{builder} {}

 protected:
  int_type underflow() override {
    if (rest_.empty()) return traits_type::eof();
    constexpr std::size_t step = 4096;
    const std::span<char> next = rest_.first(std::min(step, rest_.size()));
    rest_ = rest_.subspan(next.size());
    if (std::exchange(values_, builder_.values()) != builder_.values()) marks_ = 0;
    marks_ += std::ranges::count_if(next, absl::ascii_ispunct);
    if (marks_ > max_yaml_marks) {
      refuse_at({file_, builder_.last_line()},
                fmt::format("more than {} marks of punctuation in one bracket, here or soon after; write it with "
                            "indented lines",
                            max_yaml_marks));
    }
    setg(next.data(), next.data(), next.data() + next.size());
    return traits_type::to_int_type(next.front());
  }

 private:
  std::span<char> rest_;
  std::string_view file_;
  const TreeBuilder& builder_;
  std::size_t values_ = 0;
  std::size_t marks_ = 0;  ///< Since the builder last got a value.
};

int count_lines(std::string_view text) {
  return static_cast<int>(std::ranges::count(text, '\n')) + (text.ends_with('\n') ? 0 : 1);
}

/// Slips that yaml-cpp reports without their cause or, for a tab, reads as another tree than the eye sees.
void check_lines(const std::string& text, std::string_view file) {
  std::istringstream lines{text};
  std::string content;
  for (int line = 1; std::getline(lines, content); ++line) {
    if (content.starts_with("```")) refuse_at({file, line}, "this line is Markdown, not YAML; remove it");
    const std::size_t start = content.find_first_not_of(" \t");
    if (start != std::string_view::npos && content[start] != '#' && content.find('\t') < start) {
      refuse_at({file, line}, "this line is indented with a tab; YAML needs spaces");
    }
  }
}

}  // namespace

const Yaml* Yaml::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Yaml::key);
  return found == children.end() ? nullptr : &*found;
}

std::span<const Yaml> Yaml::items() const {
  return kind == Kind::text || kind == Kind::map ? std::span{this, 1} : std::span{children};
}

Yaml parse_yaml(std::string_view text, std::string_view file) {
  if (text.size() > max_yaml_bytes) {
    refuse_at({file}, fmt::format("larger than the limit of {}", format_memory(max_yaml_bytes)));
  }
  const std::string source =
      absl::StrReplaceAll(decode_text(std::string{text}, file), {{"\r\n", "\n"}, {"\r", "\n"}, {no_break_space, " "}});
  check_lines(source, file);
  // yaml-cpp lets an open quote swallow the rest of the file, unless the file ends in the middle of a line.
  std::string ended = source + "\n#";
  TreeBuilder builder{source, file};
  Feed feed{ended, file, builder};
  std::istream stream{&feed};
  try {
    YAML::Parser parser{stream};
    // Some bad syntax makes the parser report empty documents for ever, without moving on.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 2) refuse_at({file}, "this is not YAML: look for a stray comma or a second document");
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      refuse_at({file, builder.last_line()}, "a quote is opened here, or soon after, and never closed; close it");
    }
    refuse_at({file, std::min(error.mark.line + 1, count_lines(source))},
              fmt::format("this is not YAML ({}); check the indentation, brackets and quotes here and just above",
                          printable(error.msg)));
  }
  return builder.take_document();
}

std::size_t index_in(std::string_view text, int offset) {
  std::size_t index = 0;
  for (; offset > 0 && index < text.size(); --offset) {
    const std::string_view rest = text.substr(index);
    index += rest.starts_with("\r\n") || rest.starts_with(no_break_space) ? 2 : 1;
  }
  return index;
}

std::string yaml_text(std::string_view text) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view{"_-./"}.find(letter) != std::string_view::npos;
  };
  // allot takes most of these, and numbers, for names. An editor that checks the file would not.
  constexpr auto words = std::to_array<std::string_view>({"null", "true", "false", "yes", "no", "on", "off"});
  const bool is_word = std::ranges::count(words, absl::AsciiStrToLower(std::string{text})) > 0;
  if (!text.empty() && absl::ascii_isalpha(text.front()) && std::ranges::all_of(text, is_plain) && !is_word) {
    return std::string{text};
  }
  return fmt::format("'{}'", absl::StrReplaceAll(std::string{text}, {{"'", "''"}}));
}

Section::Section(const Yaml& document, std::string_view file) : Section{document, file, ""} {}

Section::Section(const Yaml& map, std::string_view file, std::string name)
    : map_{&map}, file_{file}, name_{std::move(name)} {
  if (map.kind == Kind::map || map.kind == Kind::nothing) return;
  refuse_at({file_, map.line}, fmt::format("expected keys and values{}, as in 'key: value', but found {}", in_name(),
                                           map.kind == Kind::list ? "a list" : in_quotes(map.text)));
}

Section Section::open(const Yaml& map, std::string name) const { return {map, file_, std::move(name)}; }

Section Section::open(const Yaml& map, std::string name, std::initializer_list<std::string_view> known) const {
  Section section = open(map, std::move(name));
  section.allow_only(known);
  return section;
}

void Section::allow_only(std::span<const std::string_view> known) const {
  for (const Yaml& entry : entries()) {
    if (std::ranges::find(known, entry.key) != known.end()) continue;
    const bool is_end_of_a_number =
        !entry.key.empty() && entry.key.find_first_not_of("0123456789.") == std::string::npos;
    const std::string advice = is_end_of_a_number ? "in braces a comma ends a value, so write numbers as 2.37 or 120000"
                                                  : suggest(entry.key, known);
    refuse_at({file_, entry.line}, fmt::format("unknown key {}{}; {}", in_quotes(entry.key), in_name(), advice));
  }
}

const Yaml& Section::require(std::string_view key) const {
  const Yaml* value = find(key);
  if (value == nullptr) refuse_at({file_, line()}, fmt::format("the key '{}' is missing{}; add it", key, in_name()));
  return *value;
}

std::vector<std::string> Section::names(std::string_view key) const {
  std::vector<std::string> found;
  const Yaml* list = find(key);
  if (list == nullptr) return found;
  std::set<std::string> seen;
  for (const Yaml& item : list->items()) {
    std::string name = convert(item, key, parse_name);
    if (list->kind == Kind::text && name.find(',') != std::string::npos) {
      refuse(item, key, fmt::format("put a list in brackets, as in [{}]", name));
    }
    if (seen.insert(name).second) found.push_back(std::move(name));
  }
  return found;
}

const std::string& Section::text_of(const Yaml& value, std::string_view key) const {
  if (value.kind == Kind::nothing) refuse(value, key, "the value is missing; give one, or remove the key");
  if (value.kind != Kind::text) {
    refuse(value, key,
           fmt::format("expected a single value, but found a {}", value.kind == Kind::list ? "list" : "map"));
  }
  return value.text;
}

void Section::refuse(const Yaml& value, std::string_view key, std::string_view problem) const {
  refuse_at({file_, value.line}, fmt::format("{}{}: {}", printable(key), in_name(), problem));
}

void Section::refuse(std::string_view key, std::string_view problem) const { refuse(require(key), key, problem); }

}  // namespace allot
