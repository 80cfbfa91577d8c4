#include "model/source_location.hpp"

#include <fmt/core.h>

#include "model/errors.hpp"

namespace allot {

std::string message_at(const Place& place, std::string_view message) {
  if (place.line > 0) return fmt::format("{}:{}: {}", place.file, place.line, message);
  return place.file.empty() ? std::string{message} : fmt::format("{}: {}", place.file, message);
}

void refuse_at(const Place& place, std::string_view problem) { throw BadInput{message_at(place, problem)}; }

}  // namespace allot
