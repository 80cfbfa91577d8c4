#include "server/api/schedule_fields.hpp"

#include <algorithm>

#include "formats/values.hpp"
#include "server/api/fields.hpp"
#include "server/api/routes.hpp"

namespace allot::server {

Schedule read_schedule(const Call& call) {
  return {.from = call.time("from"), .until = call.time("until"), .length = call.fields.parsed("for", parse_duration)};
}

Span span_of(const Schedule& schedule, Time earliest, Time now) {
  if (schedule.until && schedule.length) throw BadInput{"give an end or a duration, not both"};
  const Time from = std::max(schedule.from.value_or(earliest), now);
  const Time until = schedule.length ? schedule.from.value_or(from) + *schedule.length : schedule.until.value_or(never);
  if (until <= now) throw BadInput{"it would end in the past; give a later end"};
  if (until <= from) throw BadInput{"it would end before it begins; give a later end, or a duration"};
  return {.from = from, .until = until};
}

}  // namespace allot::server
