// MUNGE, by which the machines of a Slurm cluster vouch for their users to each other.
#pragma once

#include <string>

#include <sys/types.h>

namespace allot::os {

/// Says that this process's user sends the payload. Throws std::runtime_error.
std::string munge_credential(const std::string& payload);

struct Vouched {
  uid_t user = 0;
  std::string payload;
};

/// A credential serves once on each machine, for five minutes. Throws std::runtime_error if munged does not accept it.
Vouched read_munge_credential(const std::string& credential);

}  // namespace allot::os
