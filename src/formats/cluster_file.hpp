// Reads the YAML that describes a cluster to a replay.
#pragma once

#include <string>
#include <string_view>

#include "formats/text.hpp"
#include "model/calendar.hpp"
#include "model/cluster.hpp"

namespace allot {

/// `zone` is the policy's. Throws BadInput with the file and line.
Cluster parse_cluster(std::string_view text, std::string_view file, const Zone& zone);
Cluster read_cluster(const std::string& path, const Zone& zone, const TextEncoding& encoding = {});

}  // namespace allot
