#include "server/api/exposition.hpp"

#include <array>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "formats/text.hpp"

namespace allot::server {
namespace {

constexpr std::array type_names{"gauge", "counter", "histogram"};

/// What is printable is UTF-8, and has no line break.
std::string escaped(std::string_view value) {
  return absl::StrReplaceAll(printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}});
}

}  // namespace

void Exposition::add(const Metric& metric, const Labels& labels, double value, std::string_view part) {
  std::string& lines = families_[std::string{metric.name}];
  if (lines.empty()) {
    lines = fmt::format("# HELP allot_{0} {1}\n# TYPE allot_{0} {2}\n", metric.name, metric.help,
                        type_names.at(static_cast<std::size_t>(metric.type)));
  }
  lines += fmt::format("allot_{}{}", metric.name, part);
  for (char before = '{'; const auto& [name, text] : labels) {
    lines += fmt::format("{}{}=\"{}\"", std::exchange(before, ','), name, escaped(text));
  }
  lines += fmt::format("{} {}\n", labels.empty() ? "" : "}", value);
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, lines] : families_) text += lines;
  return text;
}

}  // namespace allot::server
