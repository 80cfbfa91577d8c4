// SQLite, loaded at its first use, since most commands have none for it.
#pragma once

#include <sqlite3.h>

#include "os/shared_library.hpp"

namespace allot::store {

const os::SharedLibrary& sqlite();

}  // namespace allot::store

/// `SQLITE(step)` is the function `sqlite3_step`.
#define SQLITE(function) ALLOT_FUNCTION_IN(::allot::store::sqlite(), sqlite3_##function)
