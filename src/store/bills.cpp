#include "store/bills.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <string>

#include "model/errors.hpp"

namespace allot::store {
namespace {

std::int64_t key_of(const Month& month) { return 100 * int{month.date.year()} + unsigned{month.date.month()}; }

std::chrono::year_month date_of(std::int64_t key) {
  return std::chrono::year{static_cast<int>(key / 100)} / static_cast<int>(key % 100);
}

std::int64_t key_of_open(const Database& database, const Bill& bill) {
  const std::int64_t key = key_of(bill.month.value());
  ensure(database.integer("SELECT closed IS NULL FROM bills WHERE month = ?", {key}) != 0,
         "only an open month is written to");
  return key;
}

BillLine line_of(const Row& row) {
  return {.team = row.text(0),
          .kind = row.choice<LineKind>(1),
          .job = row.text(2),
          .attempt = static_cast<int>(row.integer(3)),
          .name = row.text(4),
          .user = row.text(5),
          .project = row.text(6),
          .tier = row.text(7),
          .reservation = row.text(8),
          .pool = row.text(9),
          .model = row.text(10),
          .span = {row.time(11), row.time(12)},
          .gpu_time = GpuTime{row.integer(13)},
          .price = row.integer(14),
          .cost = row.integer(15),
          .lost = GpuTime{row.integer(16)}};
}

}  // namespace

void Bills::open(const Month& month, const Zone& zone) {
  database_.execute("INSERT INTO bills (month, begins, ends, timezone) VALUES (?, ?, ?, ?)",
                    {key_of(month), value_of(month.span.from), value_of(month.span.until), zone.name()});
}

std::vector<BilledMonth> Bills::months() const {
  return database_.select("SELECT month, begins, ends, timezone, closed FROM bills ORDER BY month", {},
                          [](const Row& row) {
                            return BilledMonth{.month = {date_of(row.integer(0)), {row.time(1), row.time(2)}},
                                               .zone = Zone::named(row.text(3)).value_or(Zone{}),
                                               .closed = row.time_or_null(4)};
                          });
}

Time Bills::open_since() const {
  return Time{Duration{
      database_.integer("SELECT coalesce(min(begins), ?) FROM bills WHERE closed IS NULL", {value_of(never)})}};
}

void Bills::put_lines(const Bill& bill, std::size_t first, std::size_t count) {
  const std::int64_t key = key_of_open(database_, bill);
  for (std::size_t position = first; position < std::min(first + count, bill.lines.size()); ++position) {
    const BillLine& line = bill.lines[position];
    database_.execute(
        "INSERT OR REPLACE INTO bill_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {key, static_cast<std::int64_t>(position), line.team, value_of(line.kind), line.job, value_of(line.attempt),
         line.name, line.user, line.project, line.tier, line.reservation, line.pool, line.model,
         value_of(line.span.from), value_of(line.span.until), line.gpu_time.count(), line.price, line.cost,
         line.lost.count()});
  }
}

void Bills::close(const Bill& bill, Time now) {
  const std::int64_t key = key_of_open(database_, bill);
  std::string notes;
  for (const std::string& note : bill.notes) notes += note + '\n';
  database_.execute("DELETE FROM bill_lines WHERE month = ? AND position >= ?", {key, std::ssize(bill.lines)});
  database_.execute("UPDATE bills SET closed = ?, billed_from = ?, currency = ?, notes = ? WHERE month = ?",
                    {value_of(now), value_of(bill.span.from), bill.currency.code, notes, key});
}

Bill Bills::bill(const BilledMonth& month) const {
  Bill bill{.month = month.month, .span = month.month.span, .closed = month.closed, .zone = month.zone};
  const std::vector<Value> key{key_of(month.month)};
  database_.for_each("SELECT billed_from, currency, notes FROM bills WHERE month = ?", key, [&](const Row& row) {
    bill.span.from = row.time(0);
    bill.currency = {row.text(1)};
    std::istringstream notes{row.text(2)};
    for (std::string note; std::getline(notes, note);) bill.notes.push_back(note);
  });
  bill.lines = database_.select(
      "SELECT team, kind, job, attempt, name, user, project, tier, reservation, pool, model, begins, ends, gpu_time,"
      " price, cost, lost FROM bill_lines WHERE month = ? ORDER BY position",
      key, line_of);
  return bill;
}

void Bills::add(const Correction& correction) {
  const std::int64_t id = database_.insert(
      "INSERT INTO corrections (month, billed_in, time, user, reason, was, price) VALUES (?, ?, ?, ?, ?, ?, ?)",
      {key_of(correction.month), key_of(correction.billed_in), value_of(correction.time), correction.user,
       correction.reason, correction.was, correction.price});
  for (const CorrectedLine& line : correction.lines) {
    database_.execute("INSERT INTO corrected_lines VALUES (?, ?, ?, ?)",
                      {id, static_cast<std::int64_t>(line.position), line.price_change, line.cost_change});
  }
}

std::vector<Correction> Bills::corrections(const Month& month) const {
  std::map<std::int64_t, Month> by_key;
  for (const BilledMonth& billed : months()) by_key[key_of(billed.month)] = billed.month;
  std::vector<Correction> found;
  database_.for_each(
      "SELECT month, billed_in, time, user, reason, was, price, id FROM corrections WHERE ? IN (month, billed_in)"
      " ORDER BY id",
      {key_of(month)}, [&](const Row& row) {
        found.push_back({by_key.at(row.integer(0)), by_key.at(row.integer(1)), row.time(2), row.text(3), row.text(4),
                         row.integer(5), row.integer(6)});
        found.back().lines = database_.select(
            "SELECT position, price_change, cost_change FROM corrected_lines WHERE correction = ? ORDER BY position",
            {row.integer(7)}, [](const Row& line) {
              return CorrectedLine{static_cast<std::size_t>(line.integer(0)), line.integer(1), line.integer(2)};
            });
      });
  return found;
}

}  // namespace allot::store
