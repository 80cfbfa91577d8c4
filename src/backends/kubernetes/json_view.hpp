// Reads the API server's JSON.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/time.hpp"

namespace allot::kubernetes {

/// A value inside the document that a `JsonReader` read last. The API server leaves out what is empty, or makes it
/// null, so nothing here fails: what is absent, or of another type, reads as empty.
class JsonView {
 public:
  JsonView operator[](std::string_view key) const;

  [[nodiscard]] bool exists() const;
  [[nodiscard]] bool is_true() const;
  [[nodiscard]] std::string_view view() const;
  [[nodiscard]] std::string text() const { return std::string{view()}; }
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  /// As RFC 3339 has it.
  [[nodiscard]] std::optional<Time> time() const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, JsonView>> fields() const;

 private:
  friend struct Simdjson;

  std::array<std::uintptr_t, 2> element_{};  ///< simdjson's, whose header takes seconds to compile.
};

/// Reading what the API server sends is most of the back end's work, so this builds no tree of strings.
class JsonReader {
 public:
  JsonReader();
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// The result does not exist if the text is not JSON.
  JsonView read(std::string_view text);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace allot::kubernetes
