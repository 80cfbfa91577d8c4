// Unix users and groups. Each answer may take a directory service, and none is kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace allot::os {

struct Account {
  std::string name;
  uid_t id = 0;
  gid_t group = 0;
  std::string home;
  std::string shell;
};

std::optional<Account> account_named(const std::string& name);
std::optional<Account> account_of(uid_t id);

/// The user's name, or their number if they have none.
std::string name_of_user(uid_t id);

/// With the account's own group.
std::vector<gid_t> groups_of(const Account& account);
bool is_a_group(const std::string& name);
bool is_in_group(const std::string& user, const std::string& group);

}  // namespace allot::os
