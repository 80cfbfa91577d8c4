#include "slurm_output/sacct_row.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "slurm_output/accounting_states.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using Row = Listing::Row;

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
  return text.empty() ? std::nullopt : std::optional{parse_duration(ungrouped(text))};
}

std::int64_t parse_whole(std::string_view text) {
  return text.empty() ? 0 : parse_tres(fmt::format("cpu={}", ungrouped(text))).cpus;
}

/// What is left of a cell that is cut.
std::string_view uncut_part(const Row& row, ColumnNames columns) {
  const std::string_view text = row.text(columns);
  return text.substr(0, text.size() - 1);
}

/// Nothing if the cell is cut before it shows how many GPUs there are.
std::optional<Tres> read_tres(const Row& row, std::string_view column) {
  if (!row.is_cut({column})) return row.get({column}, parse_tres);
  const std::string_view text = uncut_part(row, {column});
  const std::size_t comma = text.rfind(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::string_view whole = text.substr(0, comma);
  const std::string_view rest = text.substr(comma + 1);
  // A list that begins with "billing" is sorted by name, and the total of GPUs comes after their types.
  const bool is_past_gpus = whole.starts_with("billing=") && rest >= "gres/gpu=" && !rest.starts_with("gres/gpu=");
  const bool has_all_types = whole.find("gres/gpu:") != std::string_view::npos && rest.starts_with("gres/gpu=");
  if (whole.find("gres/gpu=") == std::string_view::npos && !is_past_gpus && !has_all_types) return std::nullopt;
  return parse_tres(whole);
}

Tres read_resources(const Row& row, std::size_t nodes_listed) {
  const std::optional<Tres> requested = read_tres(row, "reqtres");
  const std::optional<Tres> allocated = read_tres(row, "alloctres");
  const bool shows_request = requested && !row.text({"reqtres"}).empty();
  const bool shows_allocation = allocated && !row.text({"alloctres"}).empty();
  if ((!allocated || !requested) && !shows_request && !shows_allocation) {
    const std::string_view column = allocated ? "reqtres" : "alloctres";
    throw BadInput{fmt::format("{}: {} is cut short before it shows the GPUs; export it again with -P", column,
                               in_quotes(row.text({column})))};
  }
  const Tres asked = requested.value_or(Tres{});
  Tres tres = allocated.value_or(Tres{});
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
void settle_repeated_hour(SacctRecord& record, const Zone& zone) {
  const auto later = [&](Time time) { return zone.wall_time(time + 1h) == zone.wall_time(time) ? time + 1h : time; };
  if (!record.start) return;
  Time& start = *record.start;
  if (start < record.submitted) start = later(start);
  if (!record.end) return;
  Time& end = *record.end;
  if (end < start || later(end) - start == record.elapsed) end = later(end);
  if (end - later(start) == record.elapsed) start = later(start);
}

/// A limit is whole minutes, so "10-00:00:+" has lost nothing.
std::optional<Duration> read_time_limit(const Row& row, RowOfSacct& read) {
  const ColumnNames columns{"timelimitraw", "timelimit"};
  if (!row.is_cut(columns))
    return row.get(columns, [](std::string_view text) { return parse_time_span(ungrouped(text)); });
  const std::string_view text = uncut_part(row, columns);
  if (std::string_view{"Partition_Limit"}.starts_with(text) || std::string_view{"UNLIMITED"}.starts_with(text)) {
    return std::nullopt;
  }
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos && text.size() >= colon + 3) {
    return parse_time_span(fmt::format("{}:00", text.substr(0, colon + 3)));
  }
  read.losses.emplace_back("have a Timelimit that is cut short (sacct -P cuts nothing): replayed without one");
  return std::nullopt;
}

/// Without the column End, only the state tells whether the run is over. Without that too, nothing says it is not.
void derive_end(const Listing& listing, SacctRecord& record) {
  if (listing.has({"end"}) || (listing.has({"state"}) && !is_state_of_ended_run(record.state))) return;
  if (record.start) {
    record.end = *record.start + record.elapsed.value_or(0s);
  } else if (listing.has({"state"})) {
    record.end = record.submitted;
  }
}

void read_times(const Listing& listing, const Row& row, const Zone& zone, SacctRecord& record) {
  const auto moment = [&](std::string_view column) {
    return row.get({column}, [&](std::string_view text) { return parse_moment(text, zone); });
  };
  record.elapsed = row.get({"elapsedraw"}, parse_seconds);
  if (!record.elapsed) record.elapsed = row.get({"elapsed"}, parse_clock);
  record.start = moment("start");
  record.end = moment("end");
  const std::optional<Time> eligible = moment("eligible");
  std::optional<Time> submitted = listing.has({"submit"}) ? moment("submit") : eligible;
  if (!listing.has({"start"}) && (record.elapsed > 0s || !row.text({"alloctres"}).empty())) {
    record.start = record.end ? *record.end - record.elapsed.value_or(0s) : submitted;
  }
  record.has_wait = submitted && (listing.has({"start"}) || record.end);
  if (!submitted) submitted = record.start;
  record.submitted = submitted.value_or(Time{});
  settle_repeated_hour(record, zone);
  derive_end(listing, record);
  // A job that is requeued and held can show the time of its next run as that at which it became eligible.
  const bool is_in_order = eligible >= record.submitted && eligible <= record.start.value_or(never);
  record.eligible = is_in_order ? eligible.value_or(record.submitted) : record.submitted;
}

/// Before 22.05, a job that was cancelled in the queue "started" at the moment that it ended.
bool got_nothing(const Listing& listing, const Row& row, const SacctRecord& record) {
  if (record.state == "PENDING" || row.text({"nodelist"}).starts_with("None ")) return true;
  const bool shows_allocation = !row.text({"alloctres"}).empty() || listing.has({"nodelist"});
  return record.state == "CANCELLED" && record.start == record.end && !shows_allocation;
}

/// One that is cut keeps its '+', so that it is not taken for another's whole name.
std::string read_name(const Row& row, ColumnNames columns) {
  return row.is_cut(columns) ? parse_name(row.text(columns)) : row.get(columns, parse_optional_name);
}

void read_names(const Listing& listing, const Row& row, RowOfSacct& read) {
  SacctRecord& record = read.record;
  record.name = printable(trim(row.text({"jobname"}).substr(0, max_name_length / 4)));
  record.cluster = read_name(row, {"cluster"});
  record.user = read_name(row, {"user", "uid"});
  record.account = listing.has({"account"}) ? read_name(row, {"account"}) : record.user;
  record.account = record.account.empty() ? "default" : absl::AsciiStrToLower(record.account);
  record.partition = read_name(row, {"partition"});
  if (row.is_cut({"account"}) || row.is_cut({"user", "uid"}) || row.is_cut({"partition"})) {
    read.losses.emplace_back(
        "have an account, user or partition that is cut short (sacct -P cuts nothing): those that begin alike are one");
  }
}

/// Steps have no user and no partition.
std::optional<bool> looks_like_a_step(const Listing& listing, const Row& row) {
  if (!listing.has({"user", "partition"})) return std::nullopt;
  return row.text({"user", "partition"}).empty();
}

void read_id(const Listing& listing, const Row& row, RowOfSacct& read) {
  const ColumnNames columns{"jobid", "jobidraw"};
  const bool is_whole_job =
      row.text(columns).find('[') != std::string_view::npos || looks_like_a_step(listing, row).has_value();
  read.has_cut_id = row.is_cut(columns) && is_whole_job;
  read.record.id = read.has_cut_id ? parse_id(uncut_part(row, columns)) : row.get(columns, parse_id);
  if (read.has_cut_id) {
    read.losses.emplace_back("have a JobID that is cut short (sacct -P cuts nothing): each row is a job of its own");
  }
}

}  // namespace

bool is_step(const Listing& listing, const Row& row) {
  const ColumnNames columns{"jobid", "jobidraw"};
  const std::string_view id = row.text(columns);
  if (id.empty() || !absl::ascii_isdigit(id.front())) return false;
  return id.find('.') < id.find('[') || (row.is_cut(columns) && looks_like_a_step(listing, row).value_or(false));
}

RowOfSacct read_row(const Listing& listing, const Row& row, const Zone& zone) {
  RowOfSacct read;
  SacctRecord& record = read.record;
  read_id(listing, row, read);
  for (const std::string_view column : {"state", "submit"}) {
    if (listing.has({column}) && row.text({column}).empty()) throw BadInput{fmt::format("{} is empty", column)};
  }
  read_names(listing, row, read);
  record.state =
      row.is_cut({"state"}) ? completed_state(parse_state(row.text({"state"}))) : row.get({"state"}, parse_state);
  if (!record.state.empty() && !is_accounted_state(record.state)) {
    read.losses.emplace_back("have a state that allot does not know: replayed as their times say");
  }
  record.time_limit = read_time_limit(row, read);
  if (record.time_limit == 0s) record.time_limit.reset();
  read_times(listing, row, zone, record);
  if (got_nothing(listing, row, record)) record.start.reset();
  if (!row.is_cut({"nodelist"})) {
    record.nodes = row.get({"nodelist"}, [](std::string_view text) { return expand_nodes(text); });
  } else if (record.start) {
    read.losses.emplace_back("have a NodeList that is cut short (sacct -P cuts nothing): their nodes are not known");
  }
  record.tres = read_resources(row, record.nodes.size());
  if (row.is_cut({"alloctres"})) {
    read.losses.emplace_back("have an AllocTRES that is cut short (sacct -P cuts nothing): only what shows is kept");
  }
  return read;
}

}  // namespace allot::slurm
