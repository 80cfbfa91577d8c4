#include "server/notifications/sendmail.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process.hpp"
#include "os/spawn.hpp"

namespace allot::server {
namespace {

constexpr std::size_t most_of_its_words = 200;

/// The mail system adds the sender and the date.
std::string text_of(const Mail& mail) {
  return fmt::format(
      "To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n{}",
      mail.to, mail.subject, mail.body);
}

}  // namespace

Sendmail::Sendmail(const std::filesystem::path& program, const Mail& mail, Time now)
    : output_{os::file_in_memory("")},
      // With -i, a line of one dot does not end the mail.
      id_{os::spawn_apart(program, {program, "-i", "--", mail.to}, os::environment(),
                          {os::file_in_memory(text_of(mail)).get(), output_.get(), output_.get()})},
      deadline_{now + time_limit} {}

std::optional<std::string> Sendmail::result(Time now) {
  int status = 0;
  if (::waitpid(id_, &status, WNOHANG) == 0) {
    if (now >= deadline_) ::kill(-id_, SIGKILL);
    return std::nullopt;
  }
  if (status == 0) return "";
  if (WIFSIGNALED(status) && now >= deadline_) return "sendmail took over " + to_string(time_limit);
  ::lseek(output_.get(), 0, SEEK_SET);
  const std::string words = output_.read_some(most_of_its_words);
  return fmt::format("sendmail exited with status {}{}{}", os::exit_status(status), words.empty() ? "" : ": ",
                     words.substr(0, words.find('\n')));
}

}  // namespace allot::server
