#include "os/accounts.hpp"

#include <algorithm>
#include <cerrno>

#include <grp.h>
#include <pwd.h>

namespace allot::os {
namespace {

/// With one of the `get..._r` functions. `take` sees the entry while its strings are still there.
template <typename Entry, typename Key, typename Take>
auto look_up(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key, const Take& take)
    -> std::optional<decltype(take(Entry{}))> {
  Entry entry{};
  Entry* found = nullptr;
  std::vector<char> buffer(4096);
  while (get(key, &entry, buffer.data(), buffer.size(), &found) == ERANGE) buffer.resize(4 * buffer.size());
  if (found == nullptr) return std::nullopt;
  return take(entry);
}

Account as_account(const passwd& entry) {
  return {
      .name = entry.pw_name, .id = entry.pw_uid, .group = entry.pw_gid, .home = entry.pw_dir, .shell = entry.pw_shell};
}

std::optional<gid_t> group_named(const std::string& name) {
  return look_up(::getgrnam_r, name.c_str(), [](const group& entry) { return entry.gr_gid; });
}

}  // namespace

std::optional<Account> account_named(const std::string& name) {
  return look_up(::getpwnam_r, name.c_str(), as_account);
}
std::optional<Account> account_of(uid_t id) { return look_up(::getpwuid_r, id, as_account); }

std::string name_of_user(uid_t id) {
  const std::optional<Account> account = account_of(id);
  return account ? account->name : std::to_string(id);
}

std::vector<gid_t> groups_of(const Account& account) {
  std::vector<gid_t> groups;
  for (int count = 64; std::ssize(groups) != count;) {
    groups.resize(count);
    if (::getgrouplist(account.name.c_str(), account.group, groups.data(), &count) >= 0) groups.resize(count);
  }
  return groups;
}

bool is_a_group(const std::string& name) { return group_named(name).has_value(); }

bool is_in_group(const std::string& user, const std::string& group) {
  const std::optional<Account> account = account_named(user);
  const auto id = group_named(group);
  return account && id && std::ranges::count(groups_of(*account), *id) > 0;
}

}  // namespace allot::os
