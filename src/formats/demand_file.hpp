// Reads the CSV of services' demand over time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/notation/notation.hpp"
#include "formats/text.hpp"
#include "model/replicas.hpp"

namespace allot {

/// A number that is not negative: "12", "0.25" or "1.5e3". Throws BadInput.
double parse_demand(std::string_view text);

/// A column `time`, and one for each service, in the file's order. A value stands until the time of the next row, and
/// the last for as long as the one before it. An empty cell is a gap. Throws BadInput with the file and line.
std::vector<DemandRecord> parse_demand_file(std::string_view text, std::string_view file, const Zone& zone,
                                            const Notation& notation = {});
std::vector<DemandRecord> read_demand_file(const std::string& path, const Zone& zone, const Notation& notation,
                                           const TextEncoding& encoding = {});

/// Gives the records the names of the services that their columns stand for, and leaves out the others.
/// Returns notes about what has no match, and throws BadInput if nothing has.
std::vector<std::string> match_to_services(std::vector<DemandRecord>& records, const Policy& policy,
                                           std::string_view file);

}  // namespace allot
