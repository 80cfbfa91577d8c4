#include "formats/policy/policy_editor.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/policy_words.hpp"
#include "formats/policy/yaml_editor.hpp"
#include "formats/scanner.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

const Yaml& entry_of(const YamlEditor& editor, const Team& team) {
  const Yaml* entry = &editor.document();
  for (const std::string_view name : split(team.path, "/")) entry = entry->find("teams")->find(name);
  return *entry;
}

/// Whether two numbers, or two percentages, are the same however they are written.
bool mean_the_same(std::string_view a, std::string_view b) {
  const auto value = [](std::string_view text) { return parse_thousandths(text.substr(0, text.find('%')), max_gpus); };
  return a.ends_with('%') == b.ends_with('%') && value(a) == value(b);
}

std::string size_text(const AmountRule& rule) { return describe(Amount{{.gpus = rule.gpus}}, Zone{}); }

std::string rule_text(const AmountRule& rule) {
  if (rule.pool.empty()) return size_text(rule);
  return fmt::format("{{gpus: {}, pool: {}}}", size_text(rule), yaml_text(rule.pool));
}

std::string amount_text(const Amount& rules) {
  if (rules.size() == 1 && rules.front().pool.empty()) return size_text(rules.front());
  std::vector<std::string> items(rules.size());
  std::ranges::transform(rules, items.begin(), rule_text);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

bool says(const Yaml& item, const AmountRule& rule) {
  return mean_the_same((item.kind == Yaml::Kind::map ? *item.find("gpus") : item).text, size_text(rule));
}

void write_share(YamlEditor& editor, const Team& team) {
  const Yaml& entry = entry_of(editor, team);
  const Yaml* written = entry.find("share");
  const std::string share = format_thousandths(team.share);
  if (!mean_the_same(written == nullptr ? "1" : written->text, share)) editor.set(entry, "share", share);
}

/// Makes one edit, if it takes any. Says whether it may take another.
bool edit_guarantee(YamlEditor& editor, const Team& team) {
  const Yaml& entry = entry_of(editor, team);
  const Yaml* written = entry.find("guarantee");
  const Amount& rules = team.guarantee;
  const auto items = written == nullptr ? std::span<const Yaml>{} : written->items();
  const auto [item, rule] = std::ranges::mismatch(items, rules, says);
  if (item == items.end() && rule == rules.end()) return false;

  if (written == nullptr || written->kind == Yaml::Kind::text || !editor.is_written_in(entry, *written)) {
    editor.set(entry, "guarantee", amount_text(rules));
    return false;
  }
  if (items.size() > rules.size() || (items.size() < rules.size() && written->kind != Yaml::Kind::list)) return false;
  if (items.size() < rules.size()) {
    editor.prepend(*written, rule_text(rules[rules.size() - items.size() - 1]));
  } else if (item->kind == Yaml::Kind::map) {
    editor.set(*item, "gpus", size_text(*rule));
  } else {
    editor.replace(*item, size_text(*rule));
  }
  return true;
}

}  // namespace

std::string rewrite_policy(std::string_view text, const Policy& wanted) {
  YamlEditor editor{text};
  // In the file's order, so a team that follows an anchor which has changed gets a value of its own.
  for (const Team* team : wanted.all_teams()) {
    write_share(editor, *team);
    for (std::size_t edits = 0; edits <= 2 * team->guarantee.size() && edit_guarantee(editor, *team); ++edits) {
    }
  }
  const std::vector<std::string> strays = describe_changes(wanted, parse_policy(editor.text(), ""));
  if (!strays.empty()) {
    throw BadInput{fmt::format("the way that the file is written would make it differ in {}", strays.front())};
  }
  return editor.text();
}

}  // namespace allot
