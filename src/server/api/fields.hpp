// The keys of a request's body or query. A value is read as users write it in files, so `8` and `"8"` are the same,
// and `null` is as good as absent. Every mistake is BadInput that names the key.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "model/errors.hpp"

namespace allot::server {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 are replaced, since users' text may have them.
inline std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Above the id of any job, event or token.
inline constexpr std::int64_t any_id = std::int64_t{1} << 42;

class Fields {
 public:
  static Fields of_body(const std::string& body, const std::vector<std::string_view>& known);
  static Fields of_query(const std::map<std::string, std::string>& query, const std::vector<std::string_view>& known);

  /// The same text for the same keys and values, in any order, leaving out one key.
  [[nodiscard]] std::string canonical(std::string_view without) const;

  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] std::string required(std::string_view key) const;
  [[nodiscard]] bool is_set(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key, std::int64_t low, std::int64_t high) const;
  [[nodiscard]] std::vector<std::string> list(std::string_view key) const;
  [[nodiscard]] std::map<std::string, std::string> map(std::string_view key) const;

  /// Runs `read`, and names the key in any mistake that it finds.
  template <typename Read>
  static auto blame(std::string_view key, const Read& read) {
    try {
      return read();
    } catch (const BadInput& mistake) {
      refuse(key, mistake.what());
    }
  }

  template <typename Parse>
  [[nodiscard]] auto parsed(std::string_view key, const Parse& parse) const
      -> std::optional<std::invoke_result_t<Parse, std::string_view>> {
    const std::optional<std::string> value = text(key);
    if (!value) return std::nullopt;
    return blame(key, [&] { return parse(*value); });
  }

  template <typename Parse>
  [[nodiscard]] auto required(std::string_view key, const Parse& parse) const {
    static_cast<void>(required(key));
    return parsed(key, parse).value();
  }

  [[noreturn]] static void refuse(std::string_view key, std::string_view problem);

 private:
  Fields(nlohmann::json object, const std::vector<std::string_view>& known);
  [[nodiscard]] const nlohmann::json* find(std::string_view key) const;

  nlohmann::json object_;  ///< Sorted: keeping the keys' order would make a large object slow to read.
};

}  // namespace allot::server
