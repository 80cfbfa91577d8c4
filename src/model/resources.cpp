#include "model/resources.hpp"

#include <utility>

namespace allot {

NamedAmounts::NamedAmounts(Map amounts) {
  std::erase_if(amounts, [](const auto& item) { return item.second == 0; });
  if (!amounts.empty()) amounts_ = std::make_shared<const Map>(std::move(amounts));
}

const NamedAmounts::Map& NamedAmounts::all() const {
  static const Map none;
  return amounts_ ? *amounts_ : none;
}

std::int64_t NamedAmounts::of(const std::string& name) const {
  const auto found = all().find(name);
  return found == all().end() ? 0 : found->second;
}

NamedAmounts NamedAmounts::positive() const {
  if (empty()) return {};
  Map amounts = all();
  std::erase_if(amounts, [](const auto& item) { return item.second < 0; });
  return NamedAmounts{std::move(amounts)};
}

NamedAmounts NamedAmounts::scaled(std::int64_t part, std::int64_t whole) const {
  if (empty() || part == whole) return *this;
  Map amounts = all();
  for (auto& [name, amount] : amounts)
    amount = (amount / whole * part) + (((amount % whole * part) + whole - 1) / whole);
  return NamedAmounts{std::move(amounts)};
}

bool NamedAmounts::lies_within(const NamedAmounts& space) const {
  return std::ranges::all_of(all(), [&](const auto& item) { return item.second <= space.of(item.first); }) &&
         std::ranges::all_of(space.all(), [&](const auto& item) { return of(item.first) <= item.second; });
}

NamedAmounts NamedAmounts::sum(std::int64_t times, const NamedAmounts& other) const {
  Map amounts = all();
  for (const auto& [name, amount] : other.all()) amounts[name] += times * amount;
  return NamedAmounts{std::move(amounts)};
}

}  // namespace allot
