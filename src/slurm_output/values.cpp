#include "slurm_output/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/scanner.hpp"
#include "formats/values.hpp"

namespace allot::slurm {
namespace {

constexpr std::size_t max_digits = 9;
constexpr std::string_view digits = "0123456789";

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, absl::AsciiStrToLower(std::string{trim(text)})) > 0;
}

std::optional<int> whole_number(std::string_view text) {
  Scanner scan{text};
  const std::optional<int> number = scan.digits(1, max_digits);
  return scan.done() ? number : std::nullopt;
}

/// The items between those commas that are not inside `open` and `close`.
std::vector<std::string_view> items_of(std::string_view text, char open, char close) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  bool is_inside = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == open || text[at] == close) {
      if (is_inside == (text[at] == open)) refuse_value(text, fmt::format("has a '{}' out of place", text[at]));
      is_inside = !is_inside;
    } else if (text[at] == ',' && !is_inside) {
      items.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  if (is_inside) refuse_value(text, fmt::format("has a '{}' that is never closed", open));
  items.push_back(trim(text.substr(start)));
  std::erase(items, "");
  return items;
}

/// "1-3,07". Nothing if there are more than `most`.
std::optional<std::vector<std::string>> expand_ranges(std::string_view text, std::size_t most) {
  std::vector<std::string> all;
  for (const std::string_view range : split(text, ",")) {
    const std::vector<std::string_view> ends = split(range, "-");
    const std::optional<int> first = whole_number(ends.front());
    const std::optional<int> last = whole_number(ends.back());
    if (ends.size() == 1 && !range.empty()) {
      all.emplace_back(range);
    } else if (ends.size() != 2 || !first || !last || *first > *last) {
      refuse_value(text, "is not a list of ranges, as 1-3,07");
    } else {
      for (int at = *first; at <= *last && all.size() <= most; ++at) {
        all.push_back(fmt::format("{:0{}}", at, ends.front().size()));
      }
    }
    if (all.size() > most) return std::nullopt;
  }
  return all;
}

/// "rack[1-2]n[1-4]". Nothing if there are more than `most`.
std::optional<std::vector<std::string>> expand_pattern(std::string_view pattern, std::size_t most) {
  if (!std::ranges::all_of(pattern, absl::ascii_isgraph)) refuse_value(pattern, "is not a list of nodes");
  std::vector<std::string> names{""};
  bool is_range = false;
  for (const std::string_view piece : split(pattern, "[]")) {
    const auto endings = is_range ? expand_ranges(piece, most) : std::vector{std::string{piece}};
    if (!endings || names.size() * endings->size() > most) return std::nullopt;
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& ending : *endings) longer.push_back(name + ending);
    }
    if (longer.back().size() > max_name_length) refuse_value(pattern, "makes names too long for nodes");
    names = std::move(longer);
    is_range = !is_range;
  }
  return names;
}

/// A name, parted from the number at its end.
struct Numbered {
  std::string_view stem;
  std::size_t width = 0;  ///< 0 if there is no number.
  int number = 0;

  explicit Numbered(std::string_view name) : stem{name} {
    const std::size_t start = name.find_last_not_of(digits) + 1;
    if (const std::optional<int> found = whole_number(name.substr(start))) {
      stem = name.substr(0, start);
      width = name.size() - start;
      number = *found;
    }
  }

  [[nodiscard]] std::string ending() const { return width == 0 ? "" : fmt::format("{:0{}}", number, width); }
  [[nodiscard]] bool is_followed_by(const Numbered& next) const {
    return next.ending() == fmt::format("{:0{}}", number + 1, width);
  }

  friend auto operator<=>(const Numbered&, const Numbered&) = default;
};

/// Names of one stem.
std::string compress(std::span<const Numbered> names) {
  if (names.size() == 1) return fmt::format("{}{}", names.front().stem, names.front().ending());
  std::vector<std::string> ranges;
  for (std::size_t last = 0; last < names.size(); ++last) {
    const std::size_t first = last;
    while (last + 1 < names.size() && names[last].is_followed_by(names[last + 1])) ++last;
    ranges.push_back(names[first].ending() + (first == last ? "" : '-' + names[last].ending()));
  }
  return fmt::format("{}[{}]", names.front().stem, fmt::join(ranges, ","));
}

/// "512", or "1.50K" as Slurm shortens large counts.
std::optional<std::int64_t> scan_count(std::string_view text) {
  Scanner scan{text};
  const std::optional<double> number = scan.number();
  const double unit = scan.take('K') || scan.take('k') ? 1024 : 1;
  constexpr double most = 1e9;
  if (!number || !scan.done() || *number * unit > most) return std::nullopt;
  return std::llround(*number * unit);
}

/// "2", or "100G" of a resource that is counted in bytes.
std::optional<std::int64_t> scan_amount(std::string_view text) {
  Scanner scan{text};
  const std::optional<double> number = scan.number();
  const std::string unit = absl::AsciiStrToLower(std::string{scan.word()});
  const std::size_t step = unit.empty() ? 0 : std::string_view{" kmgtp"}.find(unit);
  if (!number || !scan.done() || unit.size() > 1 || step == std::string_view::npos) return std::nullopt;
  return std::llround(std::min(*number * std::pow(1024, step), static_cast<double>(std::int64_t{1} << 48)));
}

std::int64_t parse_count(std::string_view text) {
  const std::optional<std::int64_t> count = scan_count(text);
  if (!count) refuse_value(text, "is not a count");
  return *count;
}

/// "IDX:0-1,3", "CNT:2" or "S:0-1", from between the brackets.
void read_detail(std::string_view detail, GpusOfType& gpus, bool has_count) {
  if (detail.starts_with("CNT:")) gpus.count = Gpus{parse_count(detail.substr(4))};
  if (!detail.starts_with("IDX:")) return;
  if (const std::string_view list = detail.substr(4); !is_absent(list)) {
    constexpr std::size_t most = 4096;
    const auto indices = expand_ranges(list, most);
    if (!indices) refuse_value(detail, fmt::format("lists more than {} GPUs", most));
    for (const std::string& index : *indices) gpus.indices.push_back(static_cast<int>(parse_count(index)));
  }
  if (!has_count) gpus.count = Gpus{std::ssize(gpus.indices)};
}

/// One item of a list. Nothing for another resource.
std::optional<GpusOfType> read_gpus(std::string_view item) {
  std::string_view rest = item;
  if (rest.starts_with("gres:") || rest.starts_with("gres/")) rest.remove_prefix(std::string_view{"gres/"}.size());
  std::string_view detail;
  if (const std::size_t open = rest.rfind('('); rest.ends_with(')') && !rest.ends_with("(null)")) {
    detail = rest.substr(open + 1, rest.size() - open - 2);
    rest = rest.substr(0, open);
  }
  std::vector<std::string_view> words = split(rest, ":=");
  // Before 20.11, accounting could print the number that stands for "gpu" in place of the word.
  if (words.front() != "gpu" && words.front() != "7696487") return std::nullopt;
  words.erase(words.begin());
  std::erase(words, "no_consume");

  GpusOfType gpus{.count = 1_gpus};
  const std::optional<std::int64_t> count = words.empty() ? std::nullopt : scan_count(words.back());
  if (count) {
    gpus.count = Gpus{*count};
    words.pop_back();
  }
  const bool lacks_count = !count && (rest.find('=') != std::string_view::npos || rest.ends_with(':'));
  if (words.size() > 1 || lacks_count || gpus.count.count() > max_gpus) {
    refuse_value(item, "is not an amount of GPUs, as gpu:2 or gpu:a100:2");
  }
  if (!words.empty() && !is_absent(words.front())) gpus.type = parse_name(words.front());
  read_detail(detail, gpus, count.has_value());
  return gpus;
}

void add(Gres& gres, GpusOfType more) {
  if (more.count <= Gpus{}) return;
  const auto alike = std::ranges::find(gres.gpus, more.type, &GpusOfType::type);
  if (alike == gres.gpus.end()) {
    gres.gpus.push_back(std::move(more));
  } else {
    alike->count += more.count;
    alike->indices.insert(alike->indices.end(), more.indices.begin(), more.indices.end());
  }
}

}  // namespace

bool is_absent(std::string_view text) {
  return is_among(text, {"", "(null)", "n/a", "none", "none assigned", "unknown"});
}

std::vector<std::string> expand_nodes(std::string_view text, std::size_t most) {
  std::vector<std::string> nodes;
  if (is_absent(text)) return nodes;
  for (const std::string_view pattern : items_of(text, '[', ']')) {
    const auto names = expand_pattern(pattern, most - nodes.size());
    if (!names) refuse_value(text, fmt::format("names more than {} nodes", most));
    nodes.insert(nodes.end(), names->begin(), names->end());
  }
  return nodes;
}

std::string compress_nodes(std::span<const std::string> nodes) {
  std::vector<Numbered> names{nodes.begin(), nodes.end()};
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::vector<std::string> patterns;
  for (auto first = names.begin(); first != names.end();) {
    const auto is_apart = [&](const Numbered& name) { return first->width == 0 || name.stem != first->stem; };
    const auto end = std::find_if(first + 1, names.end(), is_apart);
    patterns.push_back(compress({first, end}));
    first = end;
  }
  return fmt::format("{}", fmt::join(patterns, ","));
}

std::optional<Duration> parse_time_span(std::string_view text) {
  if (is_absent(text) || is_among(text, {"unlimited", "infinite", "partition_limit", "not_set", "invalid"})) {
    return std::nullopt;
  }
  const std::vector<std::string_view> halves = split(text, "-");
  const std::vector<std::string_view> clock = split(halves.back(), ":");
  const bool has_days = halves.size() > 1;
  constexpr std::array<double, 4> seconds_in{86'400, 3'600, 60, 1};
  const auto refuse = [&] { refuse_value(text, "is not a time span, as 30, 02:03:04 or 1-02:03:04"); };
  if (halves.size() > 2 || clock.size() > 3) refuse();

  std::chrono::duration<double> span{};
  const auto add = [&](std::string_view part, std::size_t unit) {
    Scanner scan{part};
    const std::optional<double> count = scan.number();
    if (!count || !scan.done()) refuse();
    span += std::chrono::duration<double>{count.value_or(0) * seconds_in.at(unit)};
  };
  if (has_days) add(halves.front(), 0);
  std::size_t unit = has_days || clock.size() == 3 ? 1 : 2;
  for (const std::string_view part : clock) add(part, unit++);
  if (span > max_duration) refuse_value(text, fmt::format("is too long; the most is {}", to_string(max_duration)));
  return std::chrono::round<Duration>(span);
}

Bytes parse_memory(std::string_view text) {
  // sacct of 21.08 prints "0?" for a job that asked for none.
  if (is_absent(text) || trim(text) == "0?") return 0;
  Scanner scan{text};
  const std::optional<double> number = scan.number();
  std::string unit = absl::AsciiStrToLower(std::string{scan.word()});
  if (unit.ends_with('n') || unit.ends_with('c')) unit.pop_back();
  if (unit.size() == 2 && unit.back() == 'b') unit.pop_back();
  const std::size_t step = std::string_view{"kmgtp"}.find(unit.empty() ? 'm' : unit.front());
  if (!number || !scan.done() || unit.size() > 1 || step == std::string_view::npos) {
    refuse_value(text, "is not an amount of memory, as 4G or 2000Mc");
  }
  const double bytes = *number * std::pow(1024, step + 1);
  if (bytes > static_cast<double>(Bytes{1} << 56)) refuse_value(text, "is too much memory");
  return std::llround(bytes);
}

Gpus Gres::total() const {
  Gpus sum;
  for (const GpusOfType& some : gpus) sum += some.count;
  return sum;
}

std::string Gres::type() const { return gpus.size() == 1 ? gpus.front().type : ""; }

Gres parse_gres(std::string_view text) {
  Gres gres;
  Gpus stated_total;
  for (const std::string_view item : items_of(text, '(', ')')) {
    std::optional<GpusOfType> gpus = read_gpus(item);
    if (!gpus) continue;
    // As a trackable resource, "gres/gpu" counts those of every type once more.
    if (gpus->type.empty() && item.find('=') != std::string_view::npos) {
      stated_total += gpus->count;
    } else {
      add(gres, *std::move(gpus));
    }
  }
  add(gres, {.count = stated_total - gres.total()});
  return gres;
}

NamedAmounts::Map parse_other_gres(std::string_view text) {
  NamedAmounts::Map amounts;
  if (is_absent(text)) return amounts;
  for (std::string_view item : items_of(text, '(', ')')) {
    if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(std::string_view{"gres/"}.size());
    if (item.ends_with(')')) item = item.substr(0, item.rfind('('));
    std::vector<std::string_view> words = split(item, ":=");
    if (words.front() == "gpu" || std::ranges::count(words, "no_consume") > 0) continue;
    const std::optional<std::int64_t> count = words.size() > 1 ? scan_amount(words.back()) : std::nullopt;
    if (count) words.pop_back();
    if (words.size() > 2) refuse_value(item, "is not an amount of a resource, as nvme:2 or shard:a100:4");
    if (count == 0) continue;
    amounts[std::string{words.front()}] += count.value_or(1);
    if (words.size() == 2 && !is_absent(words.back())) {
      amounts[fmt::format("{}:{}", words.front(), words.back())] += count.value_or(1);
    }
  }
  return amounts;
}

Tres parse_tres(std::string_view text) {
  Tres tres{.gres = parse_gres(text)};
  if (is_absent(text)) return tres;
  for (const std::string_view item : items_of(text, '(', ')')) {
    const std::vector<std::string_view> pair = split(item, "=");
    if (pair.size() != 2) refuse_value(text, "is not a list of resources, as cpu=2,mem=4G,gres/gpu=1");
    if (pair.front() == "cpu") tres.cpus = parse_count(pair.back());
    if (pair.front() == "node") tres.nodes = parse_count(pair.back());
    if (pair.front() == "mem") tres.memory = parse_memory(pair.back());
  }
  return tres;
}

}  // namespace allot::slurm
