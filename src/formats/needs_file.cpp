#include "formats/needs_file.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv.hpp"
#include "formats/notation/plain_cells.hpp"
#include "formats/notation/readings.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

template <auto member, auto parse>
void set_need(Need& need, std::string_view text, const TimeContext&) {
  need.*member = parse(text);
}

template <auto member>
void set_need_time(Need& need, std::string_view text, const TimeContext& times) {
  const Time time = parse_time(text, times.zone, times.now);
  // As seconds it is on the first day of 1970, which only a replay that begins at 0 can mean.
  if (may_be_a_day_number(time) && times.now > Time{std::chrono::years{20}}) {
    refuse_value(text, "looks like a spreadsheet's day number; write a date or, for a file, add --dates day-numbers");
  }
  need.*member = time;
}

GpuTime parse_needed_hours(std::string_view text) {
  const GpuTime time = parse_gpu_hours(text);
  if (time == GpuTime{}) throw BadInput{"a need is for more than 0 GPU-hours"};
  return time;
}

Gpus parse_concurrency(std::string_view text) { return Gpus{parse_integer(text, 1, max_gpus)}; }

constexpr auto fields_of_a_need = std::to_array<NeedField>({
    {"project", "NAME", "As its jobs name it", true, set_need<&Need::project, parse_name>},
    {"team", "TEAM", "Whose project it is", false, set_need<&Need::team, parse_name>},
    {"gpu_model", "A|B", "The GPU models that will do; any by default", false,
     set_need<&Need::gpu_models, parse_choices>},
    {"gpu_hours", "N", "How many it needs in all", true, set_need<&Need::gpu_time, parse_needed_hours>},
    {"concurrency", "N", "How many GPUs it uses at once", false, set_need<&Need::concurrency, parse_concurrency>},
    {"gpu_memory", "SIZE", "The least memory of each GPU", false, set_need<&Need::gpu_memory, parse_memory>},
    {"data", "LABEL", "The data label of its jobs", false, set_need<&Need::data, parse_name>},
    {"from", "TIME", "When it begins, and from when its use counts", false, set_need_time<&Need::from>},
    {"deadline", "TIME", "By when, such as 2027-03-01 or +30d", true, set_need_time<&Need::deadline>},
});

/// The fields by their columns.
std::map<std::size_t, const NeedField*> read_need_columns(const CsvReader& csv, std::vector<std::string>& notes) {
  std::map<std::size_t, const NeedField*> columns;
  std::vector<std::string> ignored;
  std::vector<std::string_view> known(fields_of_a_need.size());
  std::ranges::transform(fields_of_a_need, known.begin(), &NeedField::name);
  std::vector<std::string> header = csv.columns();
  for (std::string& name : header) name = column_meant(name, known);
  for (std::size_t index = 0; index < header.size(); ++index) {
    const auto field = std::ranges::find(fields_of_a_need, header[index], &NeedField::name);
    if (field == fields_of_a_need.end()) {
      if (!header[index].empty()) ignored.push_back(in_quotes(header[index]));
    } else if (std::ranges::count(header, header[index]) > 1) {
      refuse_at(csv.place(), fmt::format("the column '{}' is there twice; keep one", field->name));
    } else {
      columns[index] = &*field;
    }
  }
  if (ignored.empty()) return columns;
  notes.push_back(message_at({csv.place().file}, fmt::format("ignored {}; the columns are {}", fmt::join(ignored, ", "),
                                                             fmt::join(known, ", "))));
  return columns;
}

void read_need_cell(const CsvReader& csv, PlainCells& cells, std::size_t column, const NeedField& field,
                    const TimeContext& times, Need& need) {
  if (csv.cells()[column].empty()) {
    if (field.required) refuse_at(csv.place(), fmt::format("{} is empty; every need has one", field.name));
    return;
  }
  csv.in_column(field.name, [&] { field.set(need, cells.as(field.value, column), times); });
}

}  // namespace

std::span<const NeedField> need_fields() { return fields_of_a_need; }

void check_need(const Need& need) {
  if (need.from && *need.from >= need.deadline) throw BadInput{"the deadline must be after the need's start"};
}

NeedsFile parse_needs(std::string_view text, std::string_view file, const TimeContext& times,
                      const Notation& notation) {
  std::vector<std::string_view> required;
  for (const NeedField& field : fields_of_a_need) {
    if (field.required) required.push_back(field.name);
  }
  NeedsFile result;
  CsvReader csv{text, file, required};
  const auto columns = read_need_columns(csv, result.notes);
  PlainCells cells{csv, notation};
  while (csv.next()) {
    if (result.needs.size() == max_needs) {
      refuse_at(csv.place(), fmt::format("an inventory holds up to {} needs; join some", max_needs));
    }
    Need need{.id = std::ssize(result.needs) + 1, .line = csv.place().line};
    for (const auto& [index, field] : columns) read_need_cell(csv, cells, index, *field, times, need);
    try {
      check_need(need);
    } catch (const BadInput& mistake) {
      refuse_at(csv.place(), mistake.what());
    }
    result.needs.push_back(std::move(need));
  }
  return result;
}

}  // namespace allot
