#include "slurm_output/sacct.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "slurm_output/json.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using Row = Listing::Row;

std::string export_command() { return fmt::format("sacct -aDXP -S now-30days -o {}", sacct_columns); }

std::string parse_id(std::string_view text) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) refuse_value(text, "is not a job's id");
  return parse_name(text.substr(0, max_name_length / 2));
}

std::string parse_state(std::string_view text) {
  if (!text.empty() && !absl::ascii_isalpha(text.front())) refuse_value(text, "is not a job's state");
  return absl::AsciiStrToUpper(std::string{text.substr(0, text.find_first_of(" ,+"))});
}

std::string parse_optional_name(std::string_view text) {
  return text.empty() || text == "(null)" ? "" : parse_name(text);
}

std::optional<Time> parse_moment(std::string_view text, const Zone& zone) {
  if (is_absent(text) || text == "0") return std::nullopt;
  const Time time = parse_time(text, zone);
  if (time < std::chrono::sys_days{std::chrono::year{2000} / 1 / 1}) {
    refuse_value(text, "is before there was Slurm; if a spreadsheet made it a number of days, export it again");
  }
  return time;
}

/// sacct always prints a clock. A bare number is what a spreadsheet made of one.
std::optional<Duration> parse_clock(std::string_view text) {
  const std::optional<Duration> span = parse_time_span(text);
  if (span && std::ranges::count(text, ':') == 0) refuse_value(text, "is not a time span, as 02:03:04 or 1-02:03:04");
  return span;
}

std::optional<Duration> parse_seconds(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{parse_duration(text)};
}

std::int64_t parse_whole(std::string_view text) {
  return text.empty() ? 0 : parse_tres(fmt::format("cpu={}", text)).cpus;
}

Tres read_resources(const Row& row, std::size_t nodes_listed) {
  const Tres asked = row.get({"reqtres"}, parse_tres);
  Tres tres = row.get({"alloctres"}, parse_tres);
  if (tres == Tres{}) tres = {.cpus = asked.cpus, .nodes = asked.nodes};
  if (const std::int64_t cpus = row.get({"alloccpus", "ncpus"}, parse_whole); cpus > 0) tres.cpus = cpus;
  if (tres.nodes == 0) tres.nodes = row.get({"nnodes", "allocnodes"}, parse_whole);
  if (nodes_listed > 0) tres.nodes = static_cast<std::int64_t>(nodes_listed);
  tres.nodes = std::clamp<std::int64_t>(tres.nodes, 1, max_nodes);

  // Releases before 20.11 have columns of their own for GRES, and the request counts on each node.
  Gres each_node = row.get({"reqgres"}, parse_gres);
  for (GpusOfType& gpus : each_node.gpus) gpus.count = Gpus{gpus.count.count() * tres.nodes};
  for (const Gres& other : {row.get({"allocgres"}, parse_gres), asked.gres, each_node}) {
    const bool adds_type = other.total() == tres.gres.total() && !other.type().empty() && tres.gres.gpus.size() == 1 &&
                           tres.gres.type().empty();
    if (tres.gres.gpus.empty() || adds_type) tres.gres = other;
  }
  if (tres.gres.total().count() > max_gpus) throw BadInput{fmt::format("it has more than {} GPUs", max_gpus)};
  return tres;
}

/// When the clocks go back an hour comes twice, and sacct does not say which it means. Order and length often do.
void settle_repeated_hour(Record& record, const Zone& zone) {
  const auto later = [&](Time time) { return zone.wall_time(time + 1h) == zone.wall_time(time) ? time + 1h : time; };
  if (!record.start) return;
  Time& start = *record.start;
  if (start < record.submitted) start = later(start);
  if (!record.end) return;
  Time& end = *record.end;
  if (end < start || later(end) - start == record.elapsed) end = later(end);
  if (end - later(start) == record.elapsed) start = later(start);
}

void read_times(const Listing& listing, const Row& row, const Zone& zone, Record& record) {
  const auto moment = [&](std::string_view column) {
    return row.get({column}, [&](std::string_view text) { return parse_moment(text, zone); });
  };
  record.elapsed = row.get({"elapsedraw"}, parse_seconds);
  if (!record.elapsed) record.elapsed = row.get({"elapsed"}, parse_clock);
  record.time_limit = row.get({"timelimitraw", "timelimit"}, parse_time_span);
  if (record.time_limit == 0s) record.time_limit.reset();
  record.start = moment("start");
  record.end = moment("end");
  const std::optional<Time> eligible = moment("eligible");
  std::optional<Time> submitted = listing.has({"submit"}) ? moment("submit") : eligible;
  if (!listing.has({"start"}) && record.elapsed > 0s) {
    record.start = record.end ? *record.end - record.elapsed.value_or(0s) : submitted;
  }
  record.has_wait = submitted && (listing.has({"start"}) || record.end);
  if (!submitted) submitted = record.start;
  record.submitted = submitted.value_or(Time{});
  settle_repeated_hour(record, zone);
  // A job that is requeued and held can show the time of its next run as that at which it became eligible.
  const bool is_in_order = eligible >= record.submitted && eligible <= record.start.value_or(never);
  record.eligible = is_in_order ? eligible.value_or(record.submitted) : record.submitted;
}

/// Before 22.05, a job that was cancelled in the queue "started" at the moment that it ended.
bool got_nothing(const Listing& listing, const Row& row, const Record& record) {
  if (record.state == "PENDING" || row.text({"nodelist"}) == "None assigned") return true;
  const bool shows_allocation = !row.text({"alloctres"}).empty() || listing.has({"nodelist"});
  return record.state == "CANCELLED" && record.start == record.end && !shows_allocation;
}

Record read_record(const Listing& listing, const Row& row, const Zone& zone) {
  Record record;
  record.id = row.get({"jobid", "jobidraw"}, parse_id);
  record.name = printable(trim(row.text({"jobname"}).substr(0, max_name_length / 4)));
  record.cluster = row.get({"cluster"}, parse_optional_name);
  record.user = row.get({"user", "uid"}, parse_optional_name);
  record.account = listing.has({"account"}) ? row.get({"account"}, parse_optional_name) : record.user;
  record.account = record.account.empty() ? "default" : absl::AsciiStrToLower(record.account);
  record.partition = row.get({"partition"}, parse_optional_name);
  record.state = row.get({"state"}, parse_state);
  record.nodes = row.get({"nodelist"}, [](std::string_view text) { return expand_nodes(text); });
  record.tres = read_resources(row, record.nodes.size());
  read_times(listing, row, zone, record);
  if (got_nothing(listing, row, record)) record.start.reset();
  return record;
}

/// Columns of no other use show whether the cells are in their places.
void check_alignment(const Listing& listing, const Row& row) {
  for (const std::string_view column : {"usercpu", "systemcpu", "totalcpu", "cputime", "suspended"}) {
    std::ignore = row.get({column}, parse_clock);
  }
  const auto parse_digits = [](std::string_view text) { return text.empty() ? 0 : parse_integer(text, 0, plenty); };
  for (const std::string_view column : {"uid", "gid", "priority"}) std::ignore = row.get({column}, parse_digits);
  for (const std::string_view column : {"nnodes", "ncpus", "reqcpus"}) std::ignore = row.get({column}, parse_whole);
  for (const std::string_view column : {"state", "submit"}) {
    if (listing.has({column}) && row.text({column}).empty()) throw BadInput{fmt::format("{} is empty", column)};
  }
}

/// The one record that the row's readings allow.
Record read_record(const Listing& listing, const std::vector<Row>& readings, const Zone& zone) {
  std::optional<Record> found;
  std::string mistake;
  for (const Row& row : readings) {
    Record record;
    try {
      if (readings.size() > 1) check_alignment(listing, row);
      record = read_record(listing, row, zone);
    } catch (const BadInput& error) {
      mistake = error.what();
      continue;
    }
    if (found) record.name = found->name;
    if (found && record != *found) throw BadInput{"a cell holds the separator, and it is not clear which"};
    found = std::move(record);
  }
  if (!found) throw BadInput{mistake};
  return *std::move(found);
}

bool is_step(const Row& row) {
  const std::string_view id = row.text({"jobid", "jobidraw"});
  const std::size_t point = id.find('.');
  return point != std::string_view::npos && absl::ascii_isdigit(id.front()) && id.find('[') > point;
}

/// Refuses columns that will not do, and notes what is lost with the others.
void judge_columns(const Listing& listing, Remarks& remarks) {
  const bool has_length = listing.has({"elapsed", "elapsedraw"});
  const bool has_start = listing.has({"start"}) || (listing.has({"end"}) && has_length);
  const bool has_submit = listing.has({"submit", "eligible"});
  if ((!has_start && !has_submit) || (!has_length && !(has_start && listing.has({"end"})))) {
    refuse_at(
        listing.place(),
        fmt::format("its columns do not tell when jobs ran, and for how long; export it with\n  {}", export_command()));
  }
  const auto note_unless = [&](bool is_there, std::string_view columns, std::string_view loss) {
    std::string note = fmt::format("There is no column {}, so {}.", columns, loss);
    if (!is_there && std::ranges::count(remarks.notes, note) == 0) remarks.notes.push_back(std::move(note));
  };
  note_unless(has_start, "Start", "the real waits are not known, and a replay cannot be compared with them");
  note_unless(has_submit, "Submit", "each job arrives when it started, and no real wait is known");
  note_unless(!has_submit || listing.has({"eligible"}), "Eligible",
              "time spent held or waiting for another job counts as a real wait, which flatters a replay");
  note_unless(listing.has({"alloctres", "reqtres", "allocgres", "reqgres"}), "AllocTRES", "no job shows its GPUs");
  note_unless(listing.has({"timelimit", "timelimitraw"}), "Timelimit", "no job has a time limit");
  note_unless(listing.has({"account"}), "Account", "the teams stand for users, and not for accounts");
}

std::vector<Record> read_listing(const Source& source, const Zone& zone, Remarks& remarks) {
  Listing listing{source, {"jobid", "jobidraw", "job_id"}, export_command()};
  judge_columns(listing, remarks);
  std::vector<Record> records;
  bool has_steps = false;
  std::size_t unreadable = 0;
  std::string first_mistake;
  while (listing.next()) {
    try {
      const std::vector<Row> readings = listing.readings();
      if (std::ranges::any_of(readings, is_step)) {
        remarks.skipped.add("steps, which are parts of their jobs", "");
        has_steps = true;
      } else {
        records.push_back(read_record(listing, readings, zone));
      }
    } catch (const BadInput& mistake) {
      if (unreadable++ == 0) first_mistake = message_at(listing.place(), mistake.what());
      remarks.skipped.add("rows that cannot be read", first_mistake);
    }
  }
  if (unreadable > 0 && unreadable >= records.size()) throw BadInput{first_mistake};
  if (records.empty() && has_steps)
    refuse_at({source.name}, "each id in it has a '.', as a step's does, so it has no job");
  return records;
}

}  // namespace

std::vector<Record> read_sacct(const Source& source, const Zone& zone, Remarks& remarks) {
  return is_json(source) ? read_listing(jobs_as_listing(source), zone, remarks) : read_listing(source, zone, remarks);
}

}  // namespace allot::slurm
