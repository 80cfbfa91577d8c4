#include "backends/slurm/spool.hpp"

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/slurm/commands.hpp"
#include "model/errors.hpp"
#include "os/accounts.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::slurm {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 20;

/// While it lives, this thread alone has only the user's rights to files. A link that the user has laid then leads
/// nowhere new, and a file server that does not trust root is content.
class AsUser {
 public:
  explicit AsUser(const std::string& name) {
    if (::geteuid() != 0) return;
    const std::optional<os::Account> account = os::account_named(name);
    if (!account) throw BadInput{fmt::format("there is no user {} on the server's machine", name)};
    const std::vector<gid_t> groups = os::groups_of(*account);
    own_groups_.emplace(::getgroups(0, nullptr));
    if (::getgroups(static_cast<int>(own_groups_->size()), own_groups_->data()) < 0) os::throw_errno("list groups");
    become(account->id, account->group, groups);
    // Asking is the only way to learn of a failure.
    ensure(std::cmp_equal(static_cast<uid_t>(::setfsuid(account->id)), account->id), "root can take a user's rights");
  }
  AsUser(const AsUser&) = delete;
  AsUser& operator=(const AsUser&) = delete;
  ~AsUser() {
    if (own_groups_) become(0, ::getegid(), *own_groups_);
  }

 private:
  static void become(uid_t user, gid_t group, const std::vector<gid_t>& groups) {
    ::syscall(SYS_setgroups, groups.size(), groups.data());  // The C library's would change every thread.
    ::setfsgid(group);
    ::setfsuid(user);
  }

  std::optional<std::vector<gid_t>> own_groups_;
};

/// Closed unless it is a plain file: a pipe in its place must not hold up the back end.
os::Descriptor open_plain(const std::filesystem::path& path, struct stat& about) {
  os::Descriptor file = os::Descriptor::try_open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (file.is_open() && (::fstat(file.get(), &about) != 0 || !S_ISREG(about.st_mode))) file.close();
  return file;
}

bool can_make_folder(const std::filesystem::path& path) {
  return ::mkdir(path.c_str(), S_IRWXU) == 0 && ::rmdir(path.c_str()) == 0;
}

}  // namespace

Spool Spool::somewhere(const std::string& user, std::span<const std::filesystem::path> places) {
  const AsUser rights{user};
  const std::string name = ".allot-run-" + secret_word(12);
  for (const std::filesystem::path& place : places) {
    // sbatch would take these for patterns.
    const bool is_plain = place.is_absolute() && place.string().find_first_of("%\\") == std::string::npos;
    if (is_plain && can_make_folder(place / name)) return {user, place / name};
  }
  throw BadInput{fmt::format("{} cannot write to {}, where the run's output would go", user, places.front().string())};
}

void Spool::make(std::string_view command_text) const {
  const AsUser rights{user};
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) os::throw_errno("make " + folder.string());
  os::replace_file(command(), command_text, os::Survives::crash);
}

std::string Spool::read(const std::filesystem::path& path, std::int64_t offset) const {
  const AsUser rights{user};
  struct stat about{};
  const os::Descriptor file = open_plain(path, about);
  if (!file.is_open() || about.st_size <= offset) return "";
  return file.read_at(offset, std::min<std::size_t>(piece_bytes, about.st_size - offset));
}

std::int64_t Spool::output_size() const {
  const AsUser rights{user};
  struct stat about{};
  return open_plain(output(), about).is_open() ? about.st_size : 0;
}

void Spool::drop_output(std::int64_t offset) const {
  const AsUser rights{user};
  const os::Descriptor file = os::Descriptor::try_open(output(), O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
  if (file.is_open()) ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, offset);
}

std::optional<Spool::Touch> Spool::last_touch() const {
  const AsUser rights{user};
  // NFS asks its server anew about what is opened, and may otherwise show a change a minute late.
  os::Descriptor::try_open(folder, O_RDONLY | O_DIRECTORY);
  const os::Descriptor file = os::Descriptor::try_open(saved(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (!file.is_open() && errno == ENOENT) return std::nullopt;
  struct stat about{};
  if (!file.is_open() || ::fstat(file.get(), &about) != 0) os::throw_errno("read $ALLOT_SAVED");
  return Touch{static_cast<std::int64_t>(about.st_ino), about.st_mtim.tv_sec, about.st_mtim.tv_nsec};
}

void Spool::with_its_rights(const std::function<void()>& act) const {
  const AsUser rights{user};
  act();
}

std::optional<RunEnd> Spool::end() const {
  const AsUser rights{user};
  // Opening the folder makes NFS forget what it thought was not there.
  os::Descriptor::try_open(folder, O_RDONLY | O_DIRECTORY);
  struct stat about{};
  const os::Descriptor file = open_plain(folder / "end", about);
  const std::string text = file.is_open() ? file.read_some(64) : "";
  const std::optional<std::int64_t> status = leading_number(text);
  if (!status) return std::nullopt;
  const auto written = std::chrono::seconds{about.st_mtim.tv_sec} + std::chrono::nanoseconds{about.st_mtim.tv_nsec};
  std::error_code absent;
  return RunEnd{.time = Time{std::chrono::ceil<Duration>(written)},
                .exit_code = static_cast<int>(*status & 0xff),
                .told_to_stop = text.find("stopped") != std::string::npos,
                .done = exists(symlink_status(done(), absent))};
}

void Spool::remove() const {
  const AsUser rights{user};
  std::error_code left_to_its_user;
  std::filesystem::remove_all(folder, left_to_its_user);
}

}  // namespace allot::slurm
