// Puts the hook in place beside whatever a site has, for `allot slurm install`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

#include "backends/slurm/settings.hpp"

namespace allot::slurm {

/// Of this release of allot or another.
bool is_allots_hook(std::string_view text);

/// Returns a sentence for each change. It does not have slurmctld read slurm.conf again, which would also apply
/// others' edits and undo what was set with scontrol. `running` is slurmctld's settings, if it answers.
/// Throws BadInput, before any change, for what would keep slurmctld from starting or lose a site's file.
Words install_hook(const std::filesystem::path& slurm_conf, const std::optional<Settings>& running);

/// Has the hook mark the jobs that people hold, which allot would otherwise release. Returns their number. Only for
/// while allot has left: at other times its own holds look the same.
std::size_t mark_peoples_holds(const Commands& slurm);

}  // namespace allot::slurm
