// A connection to SQLite that prepares each statement once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "model/ids.hpp"
#include "model/names.hpp"
#include "model/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace allot::store {

/// The database could not be read or written: the disk is full, say. A transaction that met this changed nothing.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What was read is not what allot or SQLite wrote.
class DamageError : public StoreError {
 public:
  using StoreError::StoreError;
};

[[noreturn]] void throw_damaged_file(const std::filesystem::path& file, std::string_view fault);

using Value = std::variant<std::nullptr_t, std::int64_t, std::string>;

inline Value value_of(Time time) { return time.time_since_epoch().count(); }
inline Value value_of(JobId job) { return number(job); }
inline Value value_of(int count) { return std::int64_t{count}; }
inline Value value_of(std::int64_t count) { return count; }
Value value_of(Named auto choice) { return std::string{name_of(choice)}; }

template <typename T>
Value value_of(const std::optional<T>& value) {
  return value ? value_of(*value) : Value{nullptr};
}

/// The value that the database calls `name`.
template <Named Enum>
Enum stored_as(const std::string& name) {
  const std::optional<Enum> known = named<Enum>(name);
  if (!known) throw StoreError{"the database holds \"" + name + "\", which this allot does not know"};
  return *known;
}

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_{statement} {}

  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::optional<std::int64_t> integer_or_null(int column) const;
  [[nodiscard]] std::string text(int column) const;
  [[nodiscard]] Time time(int column) const { return Time{Duration{integer(column)}}; }
  [[nodiscard]] std::optional<Time> time_or_null(int column) const;
  template <Named Enum>
  [[nodiscard]] Enum choice(int column) const {
    return stored_as<Enum>(text(column));
  }

 private:
  sqlite3_stmt* statement_;
};

template <typename T>
std::optional<T> first_of(std::vector<T> found) {
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

class Database {
 public:
  /// To look is to leave the file and its write-ahead log as they are, whoever else has them open.
  enum class Purpose : std::uint8_t { use, look };

  explicit Database(const std::filesystem::path& file, Purpose purpose = Purpose::use);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  /// Several statements, without parameters.
  void execute_script(const std::string& sql);
  void execute(const std::string& sql, const std::vector<Value>& parameters = {});
  /// Returns the new row's id.
  std::int64_t insert(const std::string& sql, const std::vector<Value>& parameters);
  void for_each(const std::string& sql, const std::vector<Value>& parameters,
                const std::function<void(const Row&)>& visit) const;
  /// What `read` makes of each row.
  template <typename Read>
  [[nodiscard]] auto select(const std::string& sql, const std::vector<Value>& parameters, const Read& read) const {
    std::vector<std::invoke_result_t<const Read&, const Row&>> found;
    for_each(sql, parameters, [&](const Row& row) { found.push_back(read(row)); });
    return found;
  }
  /// The first column of the last row, or 0 if there is none.
  [[nodiscard]] std::int64_t integer(const std::string& sql, const std::vector<Value>& parameters = {}) const;

  /// All that `work` writes is on disk when this returns, and none of it if this throws. Inside another transaction it
  /// can be undone alone, but reaches the disk only with that one.
  void transaction(const std::function<void()>& work);

  /// All that `work` reads is of one instant, and it takes the file's locks once. It must not write.
  void read_together(const std::function<void()>& work);

  /// Moves all changes from the write-ahead log into the file, and cuts the log to nothing. It does not wait for
  /// readers, and says whether there were none.
  bool empty_log();

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void check(int result) const;
  sqlite3_stmt* prepare(const std::string& sql) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, Close> connection_;
  mutable std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>> statements_;
  int depth_ = 0;  ///< Of transactions.
};

}  // namespace allot::store
