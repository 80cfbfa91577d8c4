#include "formats/policy/window_keys.hpp"

#include <fmt/core.h>

#include "formats/values.hpp"

namespace allot {

Window read_window(const Section& section, const Zone& zone) {
  Window window;
  const auto time = [&](std::string_view text) { return parse_time(text, zone); };
  section.read("from", window.from, time);
  section.read("until", window.until, time);
  if (window.until <= window.from) {
    section.refuse("until", fmt::format("{} is not after 'from', {}; make it later", zone.format(window.until),
                                        zone.format(window.from)));
  }
  if (const Yaml* days = section.find("days")) {
    window.days.reset();
    for (const Yaml& item : days->items()) window.days |= section.convert(item, "days", parse_days);
    if (window.days.none()) section.refuse("days", "no day is named; write mon-fri, say, or remove the key");
  }
  if (section.find("hours") != nullptr) {
    const Hours hours = section.get("hours", parse_hours);
    window.opens = hours.opens;
    window.closes = hours.closes;
  }
  return window;
}

}  // namespace allot
