#include "slurm_output/sacct.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "slurm_output/json.hpp"
#include "slurm_output/sacct_row.hpp"

namespace allot::slurm {
namespace {

std::string export_command() { return fmt::format("sacct -aDXP -S now-30days -o {}", sacct_columns); }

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

/// Any text can stand in these, so their shape does not show which of a row's readings is right.
constexpr std::array names_in_a_record{&SacctRecord::account, &SacctRecord::user, &SacctRecord::partition,
                                       &SacctRecord::cluster, &SacctRecord::name};

/// The one row's records, which differ in nothing but names and nodes.
std::vector<RowOfSacct> read_every_way(const Listing& listing, const std::vector<Listing::Row>& readings,
                                       const Zone& zone) {
  std::vector<RowOfSacct> ways;
  std::string mistake;
  for (const Listing::Row& row : readings) {
    try {
      ways.push_back(read_row(listing, row, zone));
    } catch (const BadInput& error) {
      if (mistake.empty()) mistake = error.what();
    }
  }
  if (ways.empty()) throw BadInput{mistake};
  for (const RowOfSacct& way : std::span{ways}.subspan(1)) {
    SacctRecord renamed = way.record;
    for (const auto name : names_in_a_record) renamed.*name = ways.front().record.*name;
    renamed.nodes = ways.front().record.nodes;
    renamed.tres.nodes = ways.front().record.tres.nodes;
    if (renamed == ways.front().record) continue;
    throw BadInput{
        fmt::format("a cell holds the separator {}, and it is not clear which; export it with another "
                    "--delimiter",
                    in_quotes(listing.separator()))};
  }
  return ways;
}

/// Settles rows with several readings by the accounts, users and so on that the others show for certain.
class KnownNames {
 public:
  void learn(const SacctRecord& record) {
    for (std::size_t at = 0; at < known_.size(); ++at) known_.at(at).insert(record.*names_in_a_record.at(at));
    nodes_.insert(record.nodes.begin(), record.nodes.end());
  }

  /// The reading with the most known names. What several such disagree on is left out.
  [[nodiscard]] RowOfSacct settle(std::vector<RowOfSacct> ways) const {
    const int most = count_in(std::ranges::max(ways, {}, [&](const RowOfSacct& way) { return count_in(way); }));
    std::erase_if(ways, [&](const RowOfSacct& way) { return count_in(way) < most; });
    RowOfSacct settled = ways.front();
    bool is_in_doubt = false;
    for (const auto name : names_in_a_record) {
      const auto agrees = [&](const RowOfSacct& way) { return way.record.*name == ways.front().record.*name; };
      if (name == &SacctRecord::name || std::ranges::all_of(ways, agrees)) continue;
      settled.record.*name = name == &SacctRecord::account ? "default" : "";
      is_in_doubt = true;
    }
    for (const RowOfSacct& way : ways) {
      if (way.record.nodes == ways.front().record.nodes) continue;
      settled.record.nodes.clear();
      settled.record.tres.nodes = std::max(settled.record.tres.nodes, way.record.tres.nodes);
      is_in_doubt = true;
    }
    if (is_in_doubt) {
      settled.losses.emplace_back(
          "have the separator in a cell, which hides their account, user, partition or nodes (export with another "
          "--delimiter): replayed without");
    }
    return settled;
  }

 private:
  [[nodiscard]] int count_in(const RowOfSacct& way) const {
    const std::vector<std::string>& nodes = way.record.nodes;
    int count = !nodes.empty() && nodes_.contains(nodes.front()) ? 1 : 0;
    for (std::size_t at = 0; at < known_.size(); ++at) {
      count += known_.at(at).contains(way.record.*names_in_a_record.at(at)) ? 1 : 0;
    }
    return count;
  }

  std::array<std::set<std::string>, names_in_a_record.size()> known_;
  std::set<std::string> nodes_;
};

/// The records of one file, in its order.
class RecordList {
 public:
  explicit RecordList(Remarks& remarks) : remarks_{&remarks} {}

  void add(std::vector<RowOfSacct> ways) {
    records_.emplace_back();
    if (ways.size() > 1) {
      doubtful_.emplace_back(records_.size() - 1, std::move(ways));
    } else {
      names_.learn(ways.front().record);
      keep(std::move(ways.front()), records_.back());
    }
  }

  std::vector<SacctRecord> finish() && {
    for (auto& [index, ways] : doubtful_) keep(names_.settle(std::move(ways)), records_[index]);
    return std::move(records_);
  }

 private:
  void keep(RowOfSacct read, SacctRecord& record) {
    record = std::move(read.record);
    if (read.has_cut_id) record.id += fmt::format("~{}", ++rows_by_cut_id_[record.id]);
    if (!record.start) return;
    for (const std::string_view loss : read.losses) remarks_->adapted.add(loss, record.id);
  }

  Remarks* remarks_;
  std::vector<SacctRecord> records_;
  KnownNames names_;
  std::vector<std::pair<std::size_t, std::vector<RowOfSacct>>> doubtful_;
  std::map<std::string, int> rows_by_cut_id_;
};

std::vector<SacctRecord> read_listing(const Source& source, const Zone& zone, Remarks& remarks) {
  Listing listing{source, {"jobid", "jobidraw"}, export_command()};
  judge_columns(listing, remarks);
  RecordList list{remarks};
  bool has_steps = false;
  std::size_t unreadable = 0;
  std::string first_mistake;
  while (listing.next()) {
    try {
      const std::vector<Listing::Row> readings = listing.readings();
      if (std::ranges::all_of(readings, [&](const Listing::Row& row) { return is_step(listing, row); })) {
        remarks.skipped.add("steps, which are parts of their jobs", "");
        has_steps = true;
      } else {
        list.add(read_every_way(listing, readings, zone));
      }
    } catch (const BadInput& mistake) {
      if (unreadable++ == 0) first_mistake = message_at(listing.place(), mistake.what());
      remarks.skipped.add("rows that cannot be read", first_mistake);
    }
  }
  std::vector<SacctRecord> records = std::move(list).finish();
  if (unreadable > 0 && unreadable >= records.size()) throw BadInput{first_mistake};
  if (records.empty() && has_steps)
    refuse_at({source.name}, "each id in it has a '.', as a step's does, so it has no job");
  return records;
}

}  // namespace

std::vector<SacctRecord> read_sacct(const Source& source, const Zone& zone, Remarks& remarks) {
  return is_json(source) ? read_listing(jobs_as_listing(source), zone, remarks) : read_listing(source, zone, remarks);
}

}  // namespace allot::slurm
