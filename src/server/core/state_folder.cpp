#include "server/core/state_folder.hpp"

#include <system_error>

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "server/auth/secrets.hpp"
#include "server/core/log.hpp"
#include "server/maintenance/high_water_mark.hpp"

namespace allot::server {

namespace {

/// Whoever can replace the files of a run decides what the server runs, and as whom.
void warn_unless_ours_alone(const std::filesystem::path& folder) {
  struct stat about{};
  if (::stat(folder.c_str(), &about) != 0 ||
      (about.st_uid == ::geteuid() && (about.st_mode & (S_IWGRP | S_IWOTH)) == 0))
    return;
  log_error(fmt::format("others can write to {0}, and so run anything as {1}; run 'chown -R {1} {0}; chmod go-w {0}'",
                        folder.string(), os::user_name()));
}

}  // namespace

StateFolder::StateFolder(const std::filesystem::path& path) {
  try {
    os::make_private_folder((path / "").parent_path());
    path_ = canonical(path);
    lock_ = os::Descriptor::open(path_ / "lock", O_RDWR | O_CREAT);
  } catch (const std::system_error& error) {
    throw BadInput{fmt::format("--state: {}; name a folder that you may write to", printable(error.what()))};
  }
  if (!lock_.try_lock()) {
    throw std::runtime_error{
        fmt::format("another server is already using {}; stop it, or give this one another --state", path_.string())};
  }
  warn_unless_ours_alone(path_);
  if (const std::optional<std::string> loss = find_loss(path_)) throw std::runtime_error{*loss};
  // It holds users' environments, and SQLite would let everyone read it.
  os::Descriptor::open(database(), O_RDWR | O_CREAT);

  admin_token_ = os::read_file(token_file()).value_or("");
  absl::StripAsciiWhitespace(&admin_token_);
  if (admin_token_.empty()) {
    admin_token_ = new_token();
    os::replace_file(token_file(), admin_token_, os::Survives::power_loss);
  }
}

void StateFolder::publish(const std::string& url) const {
  try {
    os::replace_file(path_ / "url", url + '\n', os::Survives::crash);
  } catch (const std::system_error& error) {  // A full disk must not keep the server from its runs.
    log_error(error.what());
  }
}

}  // namespace allot::server
