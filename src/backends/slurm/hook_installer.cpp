#include "backends/slurm/hook_installer.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/slurm/hook.hpp"
#include "backends/slurm/plugin_list.hpp"
#include "model/errors.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::slurm {
namespace {

namespace fs = std::filesystem;

constexpr const char* site_hook_name = "site_job_submit.lua";

/// slurmctld reads the hook as SlurmUser.
constexpr fs::perms readable_by_all =
    fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read | fs::perms::others_read;

void require_lua_plugin(const Settings& running) {
  const Words folders = list_in(running["PluginDir"], ':');
  if (std::ranges::any_of(folders, [](const fs::path& one) { return exists(one / "job_submit_lua.so"); })) return;
  throw BadInput{
      fmt::format("{} has no job_submit_lua.so, and slurmctld would not start without it; install a Slurm that was "
                  "built with Lua, and run this on slurmctld's machine",
                  running["PluginDir"])};
}

void require_same_plugins(const PluginList& list, const Settings& running, const fs::path& slurm_conf) {
  for (const std::string& name : PluginList::names_in(running["JobSubmitPlugins"])) {
    if (name == "lua" || std::ranges::count(list.plugins, name) > 0) continue;
    throw BadInput{fmt::format(
        "slurmctld runs the plugin {}, which {} does not name; put it back in JobSubmitPlugins, or run 'scontrol "
        "reconfigure' if it is meant to go",
        name, slurm_conf.string())};
  }
}

/// The one line that a site is asked to edit.
std::string with_trusted_users_of(const std::string& installed) {
  constexpr std::string_view start = "\nlocal TRUSTED = ";
  std::string text{hook_text()};
  const std::size_t theirs = installed.find(start);
  const std::size_t ours = text.find(start);
  if (theirs == std::string::npos || ours == std::string::npos) return text;
  const auto length_in = [](const std::string& whole, std::size_t from) { return whole.find('}', from) - from; };
  return text.replace(ours, length_in(text, ours), installed.substr(theirs, length_in(installed, theirs)));
}

/// By a second name, so that slurmctld finds a job_submit.lua at every moment. A symbolic link stays one.
fs::path keep_aside(const fs::path& file) {
  for (int count = 1;; ++count) {
    fs::path name = fmt::format("{}.old-{}", file.string(), count);
    if (exists(symlink_status(name))) continue;
    create_hard_link(file, name);
    return name;
  }
}

void require_one_site_hook(const fs::path& hook) {
  const fs::path site = hook.parent_path() / site_hook_name;
  const std::optional<std::string> installed = os::read_file(hook);
  const std::optional<std::string> sites = os::read_file(site);
  if (!installed || !sites || sites == installed || is_allots_hook(*installed) || is_allots_hook(*sites)) return;
  throw BadInput{fmt::format("{} is your own, and {} exists too; put all of yours in the first, and remove the second",
                             hook.string(), site.string())};
}

void place_hook(const fs::path& hook, bool is_in_use, Words& changes) {
  const fs::path site = hook.parent_path() / site_hook_name;
  const std::optional<std::string> installed = os::read_file(hook);
  std::optional<std::string> sites = os::read_file(site);
  const bool is_allots = installed && is_allots_hook(*installed);
  const bool is_sites = installed && !is_allots && is_in_use;
  if (sites && is_allots_hook(*sites)) {
    changes.push_back(fmt::format("{} was allot's own hook, and is now {}.", site.string(), keep_aside(site).string()));
    remove(site);
    sites.reset();
  }
  const std::string text = with_trusted_users_of(is_allots ? *installed : "");
  if (installed == text) return;
  if (is_sites) {
    if (!sites) create_hard_link(hook, site);
    changes.push_back(fmt::format("Your hook is now {}, which allot's calls first.", site.string()));
  } else if (installed) {
    changes.push_back(
        fmt::format("The {} hook is kept as {}.", is_allots ? "earlier" : "unused", keep_aside(hook).string()));
  }
  os::replace_file(hook, text, os::Survives::power_loss, readable_by_all);
  changes.push_back(fmt::format("Wrote {}.", hook.string()));
}

void add_lua(const PluginList& list) {
  const fs::path file = canonical(list.file);
  struct stat before{};
  if (::stat(file.c_str(), &before) != 0) os::throw_errno("look at " + file.string());
  os::replace_file(file, list.text_with_lua, os::Survives::power_loss, status(file).permissions());
  if (::chown(file.c_str(), before.st_uid, before.st_gid) != 0) os::throw_errno("keep the owner of " + file.string());
}

}  // namespace

bool is_allots_hook(std::string_view text) { return text.find("allot's hook is here") != std::string_view::npos; }

Words install_hook(const fs::path& slurm_conf, const std::optional<Settings>& running) {
  const PluginList list = PluginList::read(slurm_conf);
  const fs::path hook = fs::path{slurm_conf}.replace_filename("job_submit.lua");
  if (running && !list.has_lua()) require_lua_plugin(*running);
  if (running) require_same_plugins(list, *running, slurm_conf);
  require_one_site_hook(hook);
  if (::access(absolute(hook).parent_path().c_str(), W_OK) != 0 ||
      (!list.has_lua() && ::access(canonical(list.file).parent_path().c_str(), W_OK) != 0)) {
    throw BadInput{fmt::format("cannot write beside {}; run this as root, on slurmctld's machine", list.file.string())};
  }

  // In this order Slurm works after each step. Without allot.conf the hook would hold jobs that nobody releases.
  Words changes;
  const Settings place{"SLURM_CONF = " + slurm_conf.string()};
  const bool had_allots = is_allots_hook(os::read_file(hook).value_or("")) && list.has_lua();
  if (!had_allots && !exists(Mandate::file(place))) Mandate{.has_left = true}.write(place);
  place_hook(hook, list.has_lua() || (running && running->mentions("JobSubmitPlugins", "lua")), changes);
  if (list.has_lua()) return changes;
  add_lua(list);
  changes.push_back(fmt::format("Added lua to JobSubmitPlugins in {}.", list.file.string()));
  return changes;
}

std::size_t mark_peoples_holds(const Commands& slurm) {
  // `hold` would turn its owner's hold into one that only an administrator can release.
  std::map<std::string, Words> by_command;
  std::size_t count = 0;
  const std::string rows =
      slurm.ask({"squeue", "--noheader", "--all", "--array", "--states=PENDING", "--format=%Q %i %r"});
  for (const std::string& row : list_in(rows, '\n')) {
    const Words words = list_in(row, ' ');
    if (words.size() < 3 || words.front() != "0") continue;
    by_command[words[2] == "JobHeldUser" ? "uhold" : "hold"].push_back(words[1]);
    ++count;
  }
  for (const auto& [command, jobs] : by_command) slurm.for_jobs({"scontrol", command}, jobs);
  return count;
}

}  // namespace allot::slurm
