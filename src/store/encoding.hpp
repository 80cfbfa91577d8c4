// Stored values as JSON.
#pragma once

#include <string>

namespace allot::store {

/// Values as the database holds them: JSON, exact to the millisecond. It is not the API's JSON, so that either can
/// change without the other. A key that is missing keeps its default, so a new member needs no migration.
/// Defined for the types that the store holds.
template <typename T>
std::string encode(const T& value);

template <typename T>
T decode(const std::string& text);

}  // namespace allot::store
