#include "store/dashboard/job_search.hpp"

#include <locale>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

namespace allot::store {
namespace {

const std::string of_state_team_and_user =
    "(?1 = '' OR state = ?1) AND (?2 = '' OR instr(team || '/', ?2 || '/') = 1) AND (?3 = '' OR user = ?3)";

/// "12" is a job, or a whole array, and "12_3" one job of it. Under Slurm or Kubernetes a job has its name there too.
const std::string known_by_the_text =
    "CAST(id AS TEXT) = ?4 OR id IN (SELECT id FROM jobs WHERE array_id = CAST(?4 AS INTEGER)"
    "  AND ?4 IN (CAST(array_id AS TEXT), array_id || '_' || array_index)"
    " UNION SELECT job FROM outside_jobs WHERE name = replace(?4, 'slurm:', ''))";

/// The index of ends finds the jobs that have not ended, however long the history is.
std::string from_matching_jobs(const JobSearch& search, bool with_history) {
  const std::string of_hold =
      search.on_hold ? fmt::format(" AND state = 'waiting' AND ifnull(json_extract(record, '$.job.on_hold'), 0) = {}",
                                   *search.on_hold ? 1 : 0)
                     : "";
  return (with_history ? " FROM jobs INDEXED BY jobs_in_brief WHERE " : " FROM jobs WHERE ended IS NULL AND ") +
         of_state_team_and_user + " AND (?4 = '' OR name GLOB ?5 OR user GLOB ?5 OR " + known_by_the_text + ")" +
         of_hold;
}

/// Whatever their ids and names.
std::int64_t count_past_jobs(const Database& database, const JobSearch& search) {
  if (search.on_hold || (search.state && !has_ended(*search.state))) return 0;
  return database.integer("SELECT coalesce(sum(count), 0) FROM past_jobs WHERE " + of_state_team_and_user,
                          {std::string{search.state ? name_of(*search.state) : ""}, search.team, search.user});
}

/// A pattern for GLOB that finds the text anywhere, in any case: "*[üÜü]*" for "ü". SQLite's own `lower` and LIKE know
/// only the case of ASCII letters. Bytes that are not UTF-8 give a pattern that no name matches.
std::string glob_in_any_case(const std::string& text) {
  using boost::locale::conv::utf_to_utf;  // It skips such bytes.
  static const std::locale unicode{"C.UTF-8"};
  const std::wstring letters = utf_to_utf<wchar_t>(text);
  if (letters.empty() || utf_to_utf<char>(letters) != text) return "[]";
  std::wstring pattern = L"*";
  for (const wchar_t letter : letters) {
    const wchar_t upper = std::toupper(letter, unicode);
    const wchar_t lower = std::tolower(letter, unicode);
    const bool is_plain = upper == lower && std::wstring_view{L"*?["}.find(letter) == std::wstring_view::npos;
    pattern += is_plain ? std::wstring{letter} : std::wstring{L'[', letter, upper, lower, L']'};
  }
  return utf_to_utf<char>(pattern + L'*');
}

std::vector<Value> terms_of(const JobSearch& search) {
  return {std::string{search.state ? name_of(*search.state) : ""}, search.team, search.user, search.text,
          glob_in_any_case(search.text)};
}

}  // namespace

std::vector<JobId> search_jobs(const Database& database, const JobSearch& search, std::int64_t offset,
                               std::int64_t limit) {
  std::vector<Value> values = terms_of(search);
  values.insert(values.end(), {limit, offset});
  const bool with_history = count_past_jobs(database, search) > 0;
  return database.select(
      "SELECT id" + from_matching_jobs(search, with_history) + " ORDER BY id DESC LIMIT ?6 OFFSET ?7", values,
      [](const Row& row) { return JobId{row.integer(0)}; });
}

std::int64_t count_jobs(const Database& database, const JobSearch& search) {
  const std::int64_t past = count_past_jobs(database, search);
  const bool reads_history = past > 0 && !search.text.empty();
  return (reads_history ? 0 : past) +
         database.integer("SELECT count(*)" + from_matching_jobs(search, reads_history), terms_of(search));
}

}  // namespace allot::store
