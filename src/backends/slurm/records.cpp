#include "backends/slurm/records.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

std::string_view Record::operator[](std::string_view key) const {
  const std::string mark = fmt::format("{}=", key);
  for (std::size_t at = line_.find(mark); at != std::string::npos; at = line_.find(mark, at + 1)) {
    if (at > 0 && absl::ascii_isalnum(line_[at - 1])) continue;
    const std::string_view rest = std::string_view{line_}.substr(at + mark.size());
    const std::string_view value = rest.substr(0, rest.find_first_of(" }"));
    return value == "(null)" || value == "N/A" ? "" : value;
  }
  return "";
}

bool Record::is_of(std::string_view first_key) const { return line_.starts_with(fmt::format("{}=", first_key)); }

std::optional<std::int64_t> Record::number(std::string_view key) const {
  const std::string_view value = (*this)[key];
  if (is_absent(value) || value == "UNLIMITED" || value.starts_with("N(")) return std::nullopt;
  if (const std::optional<std::int64_t> found = leading_number(value)) return found;
  throw Failure{fmt::format("scontrol gave {} as {} of {}, where allot expects a number", in_quotes(value), key,
                            in_quotes(line_.substr(0, line_.find(' '))))};
}

std::vector<Record> records_in(std::string_view output, std::string_view first_key) {
  std::vector<Record> records;
  for (std::string& line : list_in(output, '\n')) {
    if (Record record{std::move(line)}; record.is_of(first_key)) records.push_back(std::move(record));
  }
  return records;
}

std::string show(const Commands& slurm, const Words& what) {
  Words arguments{"scontrol", "--all", "--oneliner", "show"};
  arguments.insert(arguments.end(), what.begin(), what.end());
  return slurm.ask(std::move(arguments));
}

}  // namespace allot::slurm
