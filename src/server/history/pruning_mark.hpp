// How far the history has been pruned, so that what reads it can say when its jobs are not all there.
#pragma once

#include <string>
#include <vector>

#include "model/history.hpp"
#include "store/store.hpp"

namespace allot::server {

/// Jobs that ended before the time are being pruned. The mark never goes back.
void mark_as_pruned(Store& store, Time before);

/// One if jobs of the history's span may have been pruned, and otherwise none.
std::vector<std::string> notes_on_pruning(const Store& store, const History& history);

}  // namespace allot::server
