// Erases the environments that no job needs any more.
#pragma once

#include "store/database.hpp"

namespace allot::store {

/// Erases the environment of each command whose jobs have all ended, in a database of any version. From version 14 on,
/// triggers do so as jobs end.
void erase_unneeded_environments(Database& database);

}  // namespace allot::store
