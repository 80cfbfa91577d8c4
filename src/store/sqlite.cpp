#include "store/sqlite.hpp"

namespace allot::store {

const os::SharedLibrary& sqlite() {
  static const os::SharedLibrary library{ALLOT_SQLITE_LIBRARY};
  return library;
}

}  // namespace allot::store
