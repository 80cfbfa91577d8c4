// Reads Slurm's tree of accounts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.hpp"
#include "slurm_output/listing.hpp"

namespace allot::slurm {

inline constexpr std::string_view sacctmgr_columns = "format=Cluster,Account,ParentName,User,Share,GrpTRES";
inline constexpr std::string_view root_account = "root";

struct Account {
  std::string name;                       ///< In lower case, as Slurm keeps it.
  std::optional<std::int64_t> share = 1;  ///< Nothing for "parent": its members compete as its parent's do.
  std::int64_t shares_of_users = 0;
  std::optional<Gpus> limit;
  std::vector<Account> children;
};

/// The tree under "root", from `sacctmgr show associations` or `sshare`. Rows of another cluster are left out.
Account read_accounts(const Source& source, std::string_view cluster);

}  // namespace allot::slurm
