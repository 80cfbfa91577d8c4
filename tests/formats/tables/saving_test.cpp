// The same jobs, demand and inventory, saved in every ordinary way.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/demand_file.hpp"
#include "formats/files.hpp"
#include "formats/jobs_file.hpp"
#include "formats/needs_file.hpp"
#include "formats/packing.hpp"
#include "formats/scratch_folder.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Edit = std::function<std::string(const std::string&)>;
using Swaps = std::vector<std::pair<std::string, std::string>>;

constexpr Time march_4 = std::chrono::sys_days{2027y / 3 / 4} + 9h;
constexpr Time march_15 = std::chrono::sys_days{2027y / 3 / 15} + 21h + 30min;

struct Sample {
  const char* text;
  void (*check)(const std::string& text, const Notation& notation);
};

void check_jobs(const std::string& text, const Notation& notation) {
  const JobsFile file = parse_jobs(text, "file", {}, notation);
  const JobRequest first{.team = "café", .resources = {8_gpus, 2500}, .min_runtime = 90min, .deadline = march_15};
  EXPECT_THAT(file.jobs,
              testing::UnorderedElementsAre(
                  TraceJob{"007", march_4, 26h, std::nullopt, first},
                  TraceJob{"b", march_15, 1'234'500ms, std::nullopt, {.team = "no", .resources = {1_gpus}}}));
  EXPECT_THAT(file.notes, testing::IsEmpty());
}

void check_demand(const std::string& text, const Notation& notation) {
  const Span first{march_4, march_15};
  const Span second{march_15, march_15 + (march_15 - march_4)};
  EXPECT_THAT(parse_demand_file(text, "file", {}, notation),
              testing::ElementsAre(DemandRecord{"chat_large", {{first, 8}, {second, 1234.5}}},
                                   DemandRecord{"café", {{second, 2.5}}}));
}

void check_inventory(const std::string& text, const Notation& notation) {
  const NeedsFile file = parse_needs(text, "file", {}, notation);
  std::vector<std::tuple<std::string, GpuTime, std::optional<Gpus>, Time>> needs;
  needs.reserve(file.needs.size());
  for (const Need& need : file.needs) needs.emplace_back(need.project, need.gpu_time, need.concurrency, need.deadline);
  EXPECT_THAT(needs, testing::UnorderedElementsAre(testing::FieldsAre("café", 150min, 8_gpus, march_4),
                                                   testing::FieldsAre("007", 1234h + 30min, std::nullopt, march_15)));
  EXPECT_THAT(file.notes, testing::IsEmpty());
}

const std::vector<Sample> samples{{"id,team,gpus,submit,duration,min_runtime,cpus,deadline\n"
                                   "007,café,8,2027-03-04T09:00,93600,5400,2.5,2027-03-15T21:30\n"
                                   "b,no,1,2027-03-15T21:30,1234.5,,,\n",
                                   check_jobs},
                                  {"time,chat_large,café\n"
                                   "2027-03-04T09:00,8,\n"
                                   "2027-03-15T21:30,1234.5,2.5\n",
                                   check_demand},
                                  {"project,gpu_hours,concurrency,deadline\n"
                                   "café,2.5,8,2027-03-04T09:00\n"
                                   "007,1234.5,,2027-03-15T21:30\n",
                                   check_inventory}};

Edit swapping(const Swaps& swaps) {
  return [=](const std::string& text) { return absl::StrReplaceAll(text, swaps); };
}

Edit with_times(const std::string& first, const std::string& second) {
  return swapping({{"2027-03-04T09:00", first}, {"2027-03-15T21:30", second}});
}

Edit after(const std::string& start) {
  return [=](const std::string& text) { return start + text; };
}

Edit in_turn(const std::vector<Edit>& edits) {
  return [=](std::string text) {
    for (const Edit& edit : edits) text = edit(text);
    return text;
  };
}

std::string with_a_loud_header(const std::string& text) {
  const std::size_t end = text.find('\n');
  return swapping({{"_", " "}, {",", " , "}})(absl::AsciiStrToUpper(text.substr(0, end))) + text.substr(end);
}

std::string with_the_last_row_first(std::string text) {
  const auto rows = std::ranges::find(text, '\n') + 1;
  std::rotate(rows, std::find(rows, text.end(), '\n') + 1, text.end());
  return text;
}

std::string in_windows_1252(const std::string& text) { return swapping({{"é", "\xE9"}})(text); }

Edit in_utf16(const std::string& mark, bool little_endian) {
  return [=](const std::string& text) {
    std::string bytes = mark;
    for (const char code : in_windows_1252(text)) bytes += little_endian ? std::string{code, 0} : std::string{0, code};
    return bytes;
  };
}

std::string in_two_members(const std::string& text) {
  return gzipped(text.substr(0, 30)) + gzipped(text.substr(30)) + std::string(512, '\0');
}

struct Way {
  const char* name;
  Edit save;
  Notation notation;
  TextEncoding encoding;
};

std::vector<Way> ways_to_save() {
  const Edit crlf = swapping({{"\n", "\r\n"}});
  const Edit german = swapping({{",", ";"}, {"2.5", "2,5"}, {"1234.5", "1.234,5"}});
  const Edit title = after("Planning, \"March\"\n\n");
  const Edit day_first = with_times("04/03/2027 09:00", "15/03/2027 21:30");
  return {
      {"as it is", swapping({})},
      {"a byte-order mark", after("\xEF\xBB\xBF")},
      {"CRLF", crlf},
      {"CR", swapping({{"\n", "\r"}})},
      {"UTF-16LE", in_utf16("\xFF\xFE", true), {}, {"utf-16"}},
      {"UTF-16BE", in_utf16("\xFE\xFF", false), {}, {"utf-16"}},
      {"UTF-16LE without a mark", in_utf16("", true), {}, {"utf-16le"}},
      {"UTF-16BE without a mark", in_utf16("", false), {}, {"utf-16be"}},
      {"Windows-1252", in_windows_1252, {}, {"windows-1252"}},
      {"semicolons", swapping({{",", ";"}})},
      {"a line that names the separator", in_turn({swapping({{",", ";"}}), after("sep=;\n")})},
      {"tabs", swapping({{",", "\t"}})},
      {"quotes",
       in_turn({swapping({{",", "\",\""}, {"\n", "\"\n\""}}), [](const auto& text) { return '"' + text + '"'; }})},
      {"a title", title},
      {"blank rows", swapping({{"\n", "\n\n , \n"}})},
      {"empty columns", swapping({{"\n", ",,\n"}})},
      {"a header in capitals, with spaces", with_a_loud_header},
      {"headings of joined words", swapping({{"min_runtime", "MinRuntime"}, {"gpu_hours", "GPUHours"}})},
      {"headings on two lines", swapping({{"min_runtime", "\"Min \nruntime\""}, {"gpu_hours", "\"GPU\r\nhours\""}})},
      {"no-break spaces in headings", swapping({{"_", "\u00A0 "}})},
      {"unsorted rows", with_the_last_row_first},
      {"8.0 for 8", swapping({{",8,", ",8.0,"}})},
      {"decimal commas", german},
      {"thousands", swapping({{"1234.5", "\"1,234.5\""}, {"93600", "93\u00A0600"}})},
      {"a space for the T", with_times("2027-03-04 09:00:00", "2027-03-15\u00A021:30")},
      {"Unix seconds", with_times("1804150800", "1805146200.0")},
      {"the day first", day_first},
      {"the month first", with_times("3/4/2027 9:00 AM", "3/15/2027 9:30:00\u202FPM")},
      {"dots", with_times("04.03.2027 09:00", "15.3.2027 21:30")},
      {"months by name", with_times("4-Mar-27 9:00", "\"March 15, 2027, 9:30pm\"")},
      {"short years", with_times("3/4/27 9:00", "3/15/27 21:30"), {.dates = DateNotation::month_first}},
      {"day numbers", with_times("46450.375", "46461.8958333"), {.dates = DateNotation::day_numbers}},
      {"Slurm's durations", swapping({{"93600", "1-02:00:00"}, {"5400", "01:30:00"}})},
      {"hours and minutes", swapping({{"5400", "1:30"}}), {.durations = DurationNotation::hours_minutes}},
      {"minutes and seconds", swapping({{"5400", "90:00"}}), {.durations = DurationNotation::minutes_seconds}},
      {"gzip", gzipped},
      {"gzip in two members, with padding", in_two_members},
      {"all at once",
       in_turn({with_the_last_row_first, with_a_loud_header, german, day_first, title, crlf, in_utf16("\xFF\xFE", true),
                gzipped}),
       {},
       {"utf-16"}},
  };
}

TEST(Tables, MeanTheSameHoweverTheyWereSaved) {
  const ScratchFolder folder;
  const std::string path = folder / "table.csv";
  for (const Way& way : ways_to_save()) {
    for (const Sample& sample : samples) {
      SCOPED_TRACE(fmt::format("with {}:\n{}", way.name, sample.text));
      write_file(path, way.save(sample.text));
      ASSERT_NE(std::freopen(path.c_str(), "r", stdin), nullptr);
      for (const std::string& source : {path, std::string{"-"}}) {
        EXPECT_EQ(refusal_of([&] { sample.check(read_text(source, way.encoding), way.notation); }), "accepted");
      }
    }
  }
  EXPECT_THAT(refusal_of([] { return read_text("-"); }), testing::HasSubstr("has been read already"));
  std::clearerr(stdin);
}

}  // namespace
}  // namespace allot
