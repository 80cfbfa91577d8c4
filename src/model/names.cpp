#include "model/names.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allot {
namespace {

constexpr std::size_t longest_compared = 256;
constexpr std::size_t longest_list = 20;
constexpr std::size_t shortest_abbreviation = 3;

/// A word that people bring from other schedulers or other files, and what allot has for it.
struct Synonym {
  std::string_view theirs;
  std::string_view ours;
  std::string_view caveat;  ///< If the two do not mean the same.
};

constexpr std::string_view by_pool = "this goes by pool, not by GPU model";

/// The first counts whose `ours` is known.
constexpr auto synonyms = std::to_array<Synonym>({
    {"undrain", "resume"},  {"uncordon", "resume"},    {"cordon", "drain"},        {"unhold", "release"},
    {"kill", "cancel"},     {"scancel", "cancel"},     {"sbatch", "submit"},       {"queue", "jobs"},
    {"squeue", "jobs"},     {"sinfo", "nodes"},        {"pending", "waiting"},     {"queued", "waiting"},
    {"held", "waiting"},    {"completed", "finished"}, {"succeeded", "finished"},  {"done", "finished"},
    {"model", "gpu-model"}, {"gpu-model", "model"},    {"model", "pool", by_pool}, {"gpu-model", "pool", by_pool},
});

/// The same for a flag and a key: "gpu-model" for --gpu-model and for GPU_model.
std::string plain_form(std::string_view name) {
  std::string plain{name.substr(std::min(name.find_first_not_of('-'), name.size()), longest_compared)};
  for (char& letter : plain) letter = letter == '_' ? '-' : absl::ascii_tolower(letter);
  return plain;
}

/// Two neighbours that have changed places are one slip.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// The name of which the word is a mistyping, or else a part: its start, or what follows a '/' or a '-'. It is never
/// the name that the word negates.
std::optional<std::string_view> likely_meant(const std::string& word, std::span<const std::string_view> known) {
  std::optional<std::string_view> nearest;
  std::optional<std::string_view> longer;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const std::string_view name : known) {
    const std::string plain = plain_form(name);
    if (word == "un" + plain) continue;
    const std::size_t slips = slips_between(word, plain);
    if (slips < fewest && slips <= std::max<std::size_t>(std::max(word.size(), plain.size()) / 3, 1)) {
      nearest = name;
      fewest = slips;
    }
    const bool is_part = plain.starts_with(word) || plain.ends_with('/' + word) || plain.ends_with('-' + word);
    if (is_part && word.size() >= shortest_abbreviation && !longer) longer = name;
  }
  return nearest ? nearest : longer;
}

}  // namespace

std::string suggest(std::string_view unknown, std::span<const std::string_view> known) {
  if (known.empty()) return "there are none";
  const std::string word = plain_form(unknown);
  for (const auto& [theirs, ours, caveat] : synonyms) {
    const auto name = theirs == word ? std::ranges::find(known, ours, plain_form) : known.end();
    if (name == known.end()) continue;
    return caveat.empty() ? fmt::format("did you mean '{}'?", *name) : fmt::format("{}, so use '{}'", caveat, *name);
  }
  if (const auto name = likely_meant(word, known)) return fmt::format("did you mean '{}'?", *name);
  if (known.size() <= longest_list) return fmt::format("choose from {}", fmt::join(known, ", "));
  return fmt::format("choose from {} and {} more", fmt::join(known.first(longest_list), ", "),
                     known.size() - longest_list);
}

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
  return suggest(unknown, std::vector<std::string_view>{known.begin(), known.end()});
}

}  // namespace allot
