#include "slurm_output/sacct.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "slurm_output/accounts.hpp"
#include "slurm_output/import/conversion.hpp"
#include "slurm_output/sinfo.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The header, and then the rows.
using Table = std::vector<std::vector<std::string>>;

/// Times are written as ^09:00:00.
std::string dated(const std::string& text) { return absl::StrReplaceAll(text, {{"^", "2027-03-01T"}}); }

std::string parsable(const Table& table, std::string_view delimiter, bool ends_rows = false) {
  std::string text;
  for (const auto& row : table) text += fmt::format("{}{}\n", fmt::join(row, delimiter), ends_rows ? delimiter : "");
  return text;
}

/// As sacct prints text without --parsable. A negative width aligns to the left.
std::string in_fields(const Table& table, const std::vector<int>& widths) {
  std::string text;
  for (const auto& row : table) {
    const bool is_header = text.empty();
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::size_t width = std::abs(widths[at]);
      std::string cell = dated(row[at]);
      if (cell.size() > width) cell = is_header ? cell.substr(0, width) : cell.substr(0, width - 1) + '+';
      const std::string padding(width - cell.size(), ' ');
      text += widths[at] < 0 ? cell + padding : padding + cell;
      text += ' ';
    }
    text += '\n';
    if (!is_header) continue;
    for (const int width : widths) text += std::string(std::abs(width), '-') + ' ';
    text += '\n';
  }
  return text;
}

std::string told(const Remarks& remarks) {
  std::string text;
  for (const Tally* tally : {&remarks.skipped, &remarks.adapted}) {
    for (const auto& [what, first, count] : tally->entries()) text += fmt::format("{} {} [{}]\n", count, what, first);
  }
  return text;
}

struct Read {
  explicit Read(const std::string& text) {
    try {
      Remarks all;
      records = read_sacct({"sacct.txt", dated(text)}, Zone{}, all);
      remarks = told(all);
    } catch (const BadInput& mistake) {
      remarks = mistake.what();
    }
  }

  template <typename Field>
  [[nodiscard]] std::vector<Field> each(Field SacctRecord::* field) const {
    std::vector<Field> all;
    all.reserve(records.size());
    for (const SacctRecord& record : records) all.push_back(record.*field);
    return all;
  }

  std::vector<SacctRecord> records;
  std::string remarks;
};

const Table three_runs{
    {"JobID", "JobName", "Account", "User", "Partition", "State", "Submit", "Start", "End", "Elapsed", "Timelimit",
     "NodeList", "ReqTRES", "AllocTRES", "ExitCode"},
    {"7_1", "größe 1", "nlp", "ada", "gpu", "CANCELLED by 1000", "^09:00:00", "^09:10:00", "^11:10:00", "02:00:00",
     "1-00:00:00", "n[1,3]", "billing=2,cpu=2,gres/gpu=8,node=2", "billing=2,cpu=2,gres/gpu:a100=8,gres/gpu=8,node=2",
     "0:15"},
    {"8+1", "eval", "vision", "lin", "gpu", "RUNNING", "^09:00:00", "^09:00:00", "Unknown", "00:30:00", "UNLIMITED",
     "n2", "billing=1,cpu=1,gres/gpu=1,node=1", "billing=1,cpu=1,gres/gpu=1,node=1", "0:0"},
    {"9_[1,3-5%2]", "sweep", "nlp", "ada", "gpu", "PENDING", "^09:00:00", "Unknown", "Unknown", "00:00:00",
     "Partition_Limit", "None assigned", "billing=1,cpu=1,gres/gpu=1,node=1", "", "0:0"}};

TEST(Sacct, AnyDelimiterGivesTheSameRecords) {
  const Read plain{parsable(three_runs, "|")};
  ASSERT_THAT(plain.each(&SacctRecord::id), ElementsAre("7_1", "8+1", "9_[1,3-5%2]"));
  for (const char* delimiter :
       {"|", "|#", "||", " | ", ",", ", ", ";", "\t", " ", ":", "::", "@", "~~~", "\x1f", "§", "<SEP>", "_X_", "/"}) {
    for (const bool ends_rows : {false, true}) {
      const Read got{parsable(three_runs, delimiter, ends_rows)};
      EXPECT_EQ(got.remarks, "") << delimiter;
      EXPECT_EQ(got.records, plain.records) << delimiter;
    }
  }
}

TEST(Sacct, ALastSeparatorMayBeOnAnyLines) {
  const std::string text = parsable(three_runs, "|");
  for (const char* line_end : {"ExitCode\n", "0:15\n", "0:0\n"}) {
    const Read got{absl::StrReplaceAll(text, {{line_end, absl::StrReplaceAll(line_end, {{"\n", "|\n"}})}})};
    EXPECT_EQ(got.records, Read{text}.records) << line_end;
  }
}

TEST(Sacct, ExportsInOneFileMayDifferInLayoutButNotInColumns) {
  const std::vector<int> widths(three_runs.front().size(), 60);
  const Read got{"$ sacct -o User,JobID,State\n" + parsable(three_runs, "|") + in_fields(three_runs, widths) +
                 parsable(three_runs, ";", true)};
  EXPECT_EQ(got.records.size(), 9) << got.remarks;
  Table swapped = three_runs;
  for (auto& row : swapped) std::swap(row[2], row[3]);
  EXPECT_THAT(Read{parsable(three_runs, "|") + parsable(swapped, "|")}.remarks,
              HasSubstr("sacct.txt:5: this is a second header, with other columns"));
}

TEST(Sacct, OtherRowsShowWhichCellHoldsTheBar) {
  const std::string rows =
      "JobID|Submit|Elapsed|Constraints|Account|User|JobName\n"
      "1|^09:00:00|01:00:00|a100|h100|nlp|ada|train\n"
      "2|^09:00:00|01:00:00|a100|nlp|lin|tr|ain\n";
  const Read got{rows + "3|^09:00:00|01:00:00||nlp|max|eval\n"};
  EXPECT_THAT(got.each(&SacctRecord::account), ElementsAre("nlp", "nlp", "nlp"));
  EXPECT_THAT(got.each(&SacctRecord::user), ElementsAre("ada", "lin", "max"));
  EXPECT_THAT(got.each(&SacctRecord::name), ElementsAre("train", "tr|ain", "eval"));
  EXPECT_EQ(got.remarks, "");

  const Read alone{rows};
  EXPECT_THAT(alone.each(&SacctRecord::account), ElementsAre("default", "default"));
  EXPECT_THAT(alone.remarks, HasSubstr("2 have the separator in a cell, which hides their account"));
}

TEST(Sacct, ARowWhoseIdIsInDoubtIsReported) {
  const Read got{
      "Comment|JobID|JobName|Submit|Elapsed\n|1|a|^09:00:00|01:00:00\n|2|a|^09:00:00|01:00:00\n"
      "x|3|4|y|^09:00:00|01:00:00\n"};
  EXPECT_THAT(got.each(&SacctRecord::id), ElementsAre("1", "2"));
  EXPECT_THAT(got.remarks, HasSubstr("sacct.txt:4: a cell holds the separator '|', and it is not clear which"));
}

/// The runs with what users type, and then again without.
Table hostile_table(std::mt19937& random) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> typed{
      {"Constraints", {"a100|h100", "[ib&(a|b|c)]", "a100"}},
      {"SubmitLine", {"sbatch --wrap=env | sort || true", "sbatch --wrap cd x\nmake | tee log\nexit"}},
      {"Comment", {"|", "to do:\nmore|less", ""}},
      {"WorkDir", {"/home/a|b", "/w"}},
      {"StdOut", {"out|%j.txt", ""}}};
  Table table = three_runs;
  table.insert(table.end(), three_runs.begin() + 1, three_runs.end());
  for (const auto& [heading, texts] : typed) {
    table.front().push_back(heading);
    for (std::size_t row = 1; row < table.size(); ++row) {
      table[row].push_back(row < three_runs.size() ? texts[random() % texts.size()] : "");
    }
  }
  return table;
}

std::vector<SacctRecord> without_names(std::vector<SacctRecord> records) {
  for (SacctRecord& record : records) record.name.clear();
  return records;
}

std::vector<SacctRecord> three_runs_twice() {
  const std::string text = parsable(three_runs, "|");
  return without_names(Read{text + text}.records);
}

TEST(Sacct, BarsAndLineBreaksInFreeTextAreReadPastWithAllColumns) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const Table table = hostile_table(random);
    Table sorted(table.size());  // As -o ALL has them.
    std::map<std::string, std::size_t> columns;
    for (const std::string& heading : table.front()) columns.emplace(heading, columns.size());
    for (const auto& [heading, column] : columns) {
      for (std::size_t row = 0; row < table.size(); ++row) sorted[row].push_back(table[row][column]);
    }
    const Read got{parsable(sorted, "|", seed % 2 == 0)};
    EXPECT_EQ(without_names(got.records), three_runs_twice()) << parsable(sorted, "|") << got.remarks;
  }
}

TEST(Sacct, InAnyOrderOfColumnsTheyAreReadPastOrReported) {
  constexpr int tables = 300;
  int read_whole = 0;
  for (int seed = 0; seed < tables; ++seed) {
    std::mt19937 random(seed);
    Table table = hostile_table(random);
    for (auto& row : table) std::ranges::shuffle(row, std::mt19937{random});
    const Read got{parsable(table, "|", seed % 2 == 0)};
    const bool is_whole = without_names(got.records) == three_runs_twice();
    EXPECT_TRUE(is_whole || !got.remarks.empty()) << parsable(table, "|", seed % 2 == 0);
    read_whole += is_whole ? 1 : 0;
  }
  EXPECT_GE(read_whole, tables * 2 / 3);
}

TEST(Sacct, WideFieldsGiveTheSameRecords) {
  const std::vector<SacctRecord> plain = Read{parsable(three_runs, "|")}.records;
  for (const int width : {50, -50}) {
    const std::string text = in_fields(three_runs, std::vector(three_runs.front().size(), width));
    EXPECT_EQ(Read{text}.records, plain);
    EXPECT_EQ(Read{absl::StrReplaceAll(text, {{" \n", "\r\n"}})}.records, plain);
    EXPECT_EQ(Read{absl::StrReplaceAll(text, {{" ", "\u00a0"}})}.records, plain);
  }
}

TEST(Sacct, AFieldMayOverflowOrHoldALineBreak) {
  const Read got{
      "JobID    Comment              Submit Elaps   AllocTRES \n"
      "------ --------- ------------------- ----- ----------- \n"
      "1            a b ^09:00:00 1-02:00:00  gres/gpu=2 \n"
      "2        one\ntwo ^09:00:00 00:10:00  gres/gpu=1 \n"};
  EXPECT_THAT(got.each(&SacctRecord::elapsed), ElementsAre(26h, 10min)) << got.remarks;
  EXPECT_EQ(got.records.at(0).tres.gres.total(), 2_gpus);
}

TEST(Sacct, WhatNarrowFieldsCutIsReported) {
  const Table table{
      {"JobID", "User", "Account", "State", "Submit", "Elapsed", "Timelimit", "NodeList", "AllocTRES"},
      {"1", "ada", "computer-vision", "OUT_OF_MEMORY", "^09:00:00", "01:00:00", "10-12:30:00", "node[01-02,05]",
       "cpu=8,gres/gpu=6,mem=100G,node=3"},
      {"12345678_100", "lin", "nlp", "CANCELLED by 7", "^09:00:00", "01:00:00", "Partition_Limit", "n1", "gres/gpu=1"},
      {"12345678_100.batch", "", "nlp", "CANCELLED", "^09:00:00", "01:00:00", "", "n1", "gres/gpu=1"},
      {"12345678_101", "lin", "nlp", "FAILED", "^09:00:00", "01:00:00", "", "n1", "gres/gpu=1"}};
  const std::string text = in_fields(table, {-11, 9, 10, 10, 19, 10, 10, 10, 20});
  const Read got{text};
  EXPECT_THAT(got.each(&SacctRecord::id), ElementsAre("1", "12345678_1~1", "12345678_1~2"));
  EXPECT_THAT(got.each(&SacctRecord::state), ElementsAre("OUT_OF_MEMORY", "CANCELLED", "FAILED"));
  EXPECT_THAT(got.each(&SacctRecord::time_limit), ElementsAre(252h + 30min, std::nullopt, std::nullopt));
  EXPECT_EQ(got.records.at(0).tres.gres.total(), 6_gpus);
  EXPECT_THAT(got.records.at(0).nodes, IsEmpty());
  for (const char* loss :
       {"1 steps", "1 have an account, user or partition that is cut", "1 have a NodeList that is cut",
        "1 have an AllocTRES that is cut", "2 have a JobID that is cut"}) {
    EXPECT_THAT(got.remarks, HasSubstr(loss));
  }

  const Source shares{"shares", "Account|Share\ncomputer-vision|3\nnlp|1\n"};
  EXPECT_THAT(convert({.sacct = {{"sacct", text}}, .shares = shares}, {}).jobs_file, HasSubstr("\n1,computer-vision,"));
}

TEST(Sacct, GpusAreNotGuessedFromAListThatIsCut) {
  const auto gpus = [](const std::string& tres, int width) {
    const Read got{in_fields({{"JobID", "Submit", "Elapsed", "AllocTRES"}, {"1", "^09:00:00", "01:00:00", tres}},
                             {-12, 19, 10, width})};
    return got.records.empty() ? got.remarks : std::to_string(got.records.front().tres.gres.total().count());
  };
  const std::string typed = "billing=8,cpu=8,gres/gpu:a100=16,gres/gpu=16,mem=9G,node=2";
  EXPECT_THAT(gpus(typed, 10), HasSubstr("sacct.txt:3: alloctres: 'billing=8+' is cut short before it shows the GPUs"));
  for (int width = 10; width <= 60; ++width) {
    EXPECT_THAT(gpus(typed, width), HasSubstr(width < 43 ? "is cut short" : "16")) << width;
  }
  EXPECT_THAT(gpus("billing=8,cpu=8,gres/gpu=16,node=2", 27), HasSubstr("is cut short"));
  EXPECT_EQ(gpus("billing=8,cpu=8,mem=9G,node=1", 20), "0");
  EXPECT_THAT(gpus("cpu=8,mem=9G,node=1,gres/gpu=1", 16), HasSubstr("is cut short"));
}

TEST(Sacct, WithoutAnEndTheStateTellsWhetherARunIsOver) {
  const Read got{
      "JobID|Submit|Elapsed|State|AllocTRES\n1|^09:00:00|02:00:00|COMPLETED|gres/gpu=1\n"
      "2|^09:00:00|02:00:00|RUNNING|gres/gpu=1\n3|^09:00:00|00:00:00|FAILED|gres/gpu=1\n"
      "4|^09:00:00|00:00:00|CANCELLED by 0|\n"};
  const Time nine = got.records.at(0).submitted;
  EXPECT_THAT(got.each(&SacctRecord::start), ElementsAre(nine, nine, nine, std::nullopt));
  EXPECT_THAT(got.each(&SacctRecord::end), ElementsAre(nine + 2h, std::nullopt, nine, nine));
}

TEST(Sacct, AnUnknownStateIsReported) {
  EXPECT_THAT(Read{"JobID|Submit|Elapsed|State\n1|^09:00:00|02:00:00|MIGRATED\n"}.remarks,
              HasSubstr("1 have a state that allot does not know: replayed as their times say [1]"));
}

/// How the releases write a state, a number that may be missing, and the lack of one.
struct JsonDialect {
  std::string requeued, resizing, cancelled, number, unset, infinite, never;
};

std::string json_in(const JsonDialect& dialect) {
  const std::string jobs = R"({"jobs": [
    {"job_id": 9, "array": {"job_id": 7, "task_id": <0>, "task": ""}, "het": {"job_id": 0, "job_offset": UNSET},
     "state": {"current": REQUEUED}, "nodes": "n1", "user": null, "association": {"user": "ada"}, "account": "a",
     "time": {"submission": 1803891600, "eligible": 1803891600, "start": 1803891600, "end": 1803895200,
              "elapsed": 3600, "limit": <90>},
     "tres": {"allocated": [{"type": "energy", "name": null, "count": -2}, {"type": "mem", "name": "", "count": 1536},
                            {"type": "gres", "name": "gpu", "count": 2}], "requested": []}, "name": "a|b"},
    {"job_id": 11, "array": {"job_id": 0, "task_id": UNSET, "task": null}, "het": {"job_id": 10, "job_offset": <1>},
     "state": {"current": RESIZING}, "nodes": "n2", "user": "ada", "account": "a",
     "time": {"submission": 1803891600, "eligible": 1803891600, "start": 1803891600, "end": 1803895200,
              "elapsed": 3600, "limit": INFINITE},
     "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 1}], "requested": []}},
    {"job_id": 12, "array": {"job_id": 0, "task_id": UNSET}, "het": {"job_id": 0, "job_offset": UNSET},
     "state": {"current": CANCELLED}, "nodes": "None assigned", "user": "ada", "account": "a",
     "time": {"submission": 1803891600, "eligible": 0, "start": NEVER, "end": 1803895200, "elapsed": 0, "limit": UNSET},
     "tres": {"allocated": [], "requested": [{"type": "gres", "name": "gpu", "count": 4}]}}], "errors": []})";
  const auto number = [&](const char* digits) { return absl::StrReplaceAll(dialect.number, {{"#", digits}}); };
  return absl::StrReplaceAll(jobs, {{"REQUEUED", dialect.requeued},
                                    {"RESIZING", dialect.resizing},
                                    {"CANCELLED", dialect.cancelled},
                                    {"<0>", number("0")},
                                    {"<1>", number("1")},
                                    {"<90>", number("90")},
                                    {"UNSET", dialect.unset},
                                    {"INFINITE", dialect.infinite},
                                    {"NEVER", dialect.never}});
}

const JsonDialect since_23_11{R"(["PENDING", "REQUEUED"])",
                              R"(["PENDING", "RESIZING"])",
                              R"(["CANCELLED", "LAUNCH_FAILED"])",
                              R"({"set": true, "infinite": false, "number": #})",
                              R"({"set": false, "infinite": false, "number": 0})",
                              R"({"set": false, "infinite": true, "number": 0})",
                              "4294967294"};

TEST(Sacct, TheJsonOfEveryReleaseGivesTheRecordsOfItsText) {
  const Read text{
      "JobID|User|Account|State|Submit|Eligible|Start|End|Elapsed|Timelimit|NodeList|ReqTRES|AllocTRES|JobName\n"
      "7_0|ada|a|REQUEUED|^09:00:00|^09:00:00|^09:00:00|^10:00:00|01:00:00|01:30:00|n1||gres/gpu=2,mem=1.50G|a|b\n"
      "10+1|ada|a|RESIZING|^09:00:00|^09:00:00|^09:00:00|^10:00:00|01:00:00|UNLIMITED|n2||gres/gpu=1|\n"
      "12|ada|a|CANCELLED by 0|^09:00:00|Unknown|None|^10:00:00|00:00:00|Partition_Limit|None assigned|gres/gpu=4||\n"};
  ASSERT_EQ(text.records.size(), 3);
  const JsonDialect of_22_05{R"("REQUEUED")", R"("RESIZING")", R"("CANCELLED")", "#", "null", "null", "null"};
  JsonDialect of_23_02 = since_23_11;
  of_23_02.requeued = of_22_05.requeued;
  of_23_02.resizing = of_22_05.resizing;
  of_23_02.cancelled = of_22_05.cancelled;
  JsonDialect complex = since_23_11;  // --json=v0.0.41+complex
  complex.number = "#";
  complex.unset = "null";
  complex.infinite = R"("Infinity")";
  for (const JsonDialect& dialect : {of_22_05, of_23_02, since_23_11, complex}) {
    const Read got{json_in(dialect)};
    EXPECT_EQ(got.records, text.records) << json_in(dialect);
    EXPECT_EQ(got.remarks, "");
  }
  EXPECT_EQ(Read{"sacct: warning: slow\n" + json_in(since_23_11)}.records, text.records);
}

TEST(Sacct, JsonThatItDoesNotUnderstandIsReported) {
  const auto with = [](const char* old_text, const char* new_text) {
    return Read{absl::StrReplaceAll(json_in(since_23_11), {{old_text, new_text}})}.remarks;
  };
  EXPECT_THAT(with("4294967294", R"({"seconds": 0})"),
              HasSubstr("sacct.txt: jobs[2]: time.start is '{\"seconds\":0}'"));
  EXPECT_THAT(with("\"allocated\"", "\"granted\""), HasSubstr("jobs[0]: it has no tres.allocated"));
  EXPECT_THAT(with("\"count\": 1}", "\"amount\": 1}"), HasSubstr("jobs[1]: tres.allocated is"));
  EXPECT_THAT(with("\"n2\"", R"({"list": "n2"})"), HasSubstr("jobs[1]: nodes is"));
  EXPECT_THAT(with("RESIZING", "MIGRATED"), HasSubstr("1 have a state that allot does not know"));
}

std::string nodes_in(const std::string& text) {
  try {
    std::string all;
    for (const SinfoNode& node : read_sinfo({"sinfo.txt", text})) {
      all += fmt::format("{} {} {} {}; ", node.name, fmt::join(node.partitions, ","), node.gres.total().count(),
                         node.cpus);
    }
    return all;
  } catch (const BadInput& mistake) {
    return mistake.what();
  }
}

TEST(Sinfo, EveryLayoutGivesTheSameNodes) {
  const char* padded =
      "Mon Mar 01 09:00:00 2027\nNODELIST PARTITION REASON GRES CPUS\n      g1 gpu*      none gpu:8 64\n"
      "      g2 gpu*      bad fan; see ticket | ada gpu:8 64\n";
  for (const char* text : {"NODELIST |PARTITION |GRES |CPUS\ng1 |gpu |gpu:a100:8 |64 |\ng2 |gpu |gpu:a100:8 |64\n",
                           "NODELIST|PARTITION|GRES|CPUS|\ng[1-2]|gpu*|gpu:8(S:0,1)|64+\n",
                           "NODELIST,PARTITION,GRES,CPUS\ng[1,2],gpu,gpu:a:4,gpu:b:4,64\n",
                           "NODELIST#PARTITION#GRES#CPUS\ng1,g2#gpu#gpu:8#64", padded}) {
    EXPECT_EQ(nodes_in(text), "g1 gpu 8 64; g2 gpu 8 64; ") << text;
  }
}

TEST(Sinfo, AListOfGpusThatIsCutIsRefused) {
  EXPECT_THAT(nodes_in("NODELIST     GRES\n      g1 gpu:a100\n"),
              HasSubstr("sinfo.txt:2: gres: 'gpu:a100' has no count"));
}

TEST(Shares, FixedFieldsGiveTheTreeUnlessANameIsCut) {
  const Table tree{{"Account", "User", "RawShares"}, {"root", "", ""}, {" research", "", "3"}, {"  nlp", "", "2"}};
  EXPECT_EQ(read_accounts({"shares", in_fields(tree, {-20, 10, 10})}, "").children.at(0).children.at(0).share, 2);
  const Table flat{{"Account", "Share"}, {"research", "3"}, {"nlp", "2"}};
  EXPECT_EQ(read_accounts({"shares", in_fields(flat, {10, 9})}, "").children.size(), 2);
  EXPECT_THAT([&] { read_accounts({"shares", in_fields(flat, {7, 9})}, ""); },
              testing::ThrowsMessage<BadInput>(HasSubstr("shares:3: account: 'resear+' is cut short")));
}

}  // namespace
}  // namespace allot::slurm
