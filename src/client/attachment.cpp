#include "client/attachment.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "client/log_reader.hpp"
#include "os/process.hpp"

namespace allot::client {
namespace {

using namespace std::chrono_literals;

constexpr char detach_key = 0x1d;  // Ctrl-]

/// How long either thread takes to notice that the other is done.
constexpr Duration heartbeat = 250ms;

/// While it lives, keys reach this process as they are typed, and have no meaning of their own.
class RawTerminal {
 public:
  RawTerminal() {
    ::tcgetattr(STDIN_FILENO, &before_);
    termios raw = before_;
    ::cfmakeraw(&raw);
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  }
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal() { ::tcsetattr(STDIN_FILENO, TCSADRAIN, &before_); }

 private:
  termios before_{};
};

os::Descriptor copy_of(int stream) { return os::Descriptor{::fcntl(stream, F_DUPFD_CLOEXEC, 0)}; }

/// Carries input and signals to the job. It has a thread of its own, since the other waits for output.
class Uplink {
 public:
  Uplink(const Endpoint& endpoint, const std::string& job, Input input)
      : client_{endpoint}, path_{job_path(job)}, input_{input} {}

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested() && !detached_) {
      try {
        wait_for_news();
        take_signals();
        follow_job();
        if (running_) forward_input();
      } catch (const Unreachable&) {
        std::this_thread::sleep_for(heartbeat);
        client_.look_again();
      } catch (const std::exception& error) {
        raw_.reset();
        fmt::print(stderr, "allot: {}\n", error.what());
        detached_ = true;
      }
    }
    raw_.reset();
  }

  [[nodiscard]] bool has_detached() const { return detached_; }

 private:
  void wait_for_news() {
    // A pipe waits until the job has taken what it was sent. A terminal is always read, so that Ctrl-] always works.
    const bool reads = running_ && !input_ended_ && (raw_ || unsent_.empty());
    std::array<pollfd, 2> watched{
        {{.fd = signals_.descriptor(), .events = POLLIN}, {.fd = reads ? keys_.get() : -1, .events = POLLIN}}};
    ::poll(watched.data(), watched.size(), running_ && unsent_.empty() ? 100 : 5);
    if (watched[1].revents == 0) return;
    const std::string keys = keys_.read_some();
    if (raw_ && (keys.empty() || keys.find(detach_key) != std::string::npos)) {
      detached_ = true;
    } else {
      unsent_ += keys;
      input_ended_ = keys.empty();
    }
  }

  void take_signals() {
    while (const std::optional<int> signal = signals_.next()) {
      if (signal == SIGWINCH) {
        resized_ = true;
      } else if (signal == SIGINT && !interrupted_) {
        interrupted_ = true;
      } else {
        detached_ = true;
      }
    }
    if (interrupted_ && !cancelled_) {
      client_.post(path_ + "/cancel");
      cancelled_ = true;
    }
  }

  /// The terminal is the job's only while it has a run, so that Ctrl-C cancels a job that waits.
  void follow_job() {
    const auto now = std::chrono::steady_clock::now();
    if (running_ && now < looked_ + heartbeat) return;
    looked_ = now;
    const Json job = client_.get(path_, {{"while", "waiting"}, {"wait", std::to_string(in_seconds(heartbeat))}});
    running_ = job.at("state") == "running" || job.at("state") == "stopping";
    if (job.at("runs").size() != runs_) {
      runs_ = job.at("runs").size();
      resized_ = true;
      end_sent_ = false;
    }
    if (!running_) raw_.reset();
    if (running_ && !raw_ && input_ == Input::terminal && own_terminal()) raw_.emplace();
  }

  void forward_input() {
    if (const std::optional<TerminalSize> size = own_terminal(); size && raw_ && resized_) {
      client_.send("PUT", path_ + "/terminal", {{"rows", size->rows}, {"columns", size->columns}});
      resized_ = false;
    }
    if (!unsent_.empty())
      unsent_.erase(0, client_.post_bytes(path_ + "/input", unsent_).at("accepted").get<std::size_t>());
    if (input_ended_ && !end_sent_) {
      client_.send("DELETE", path_ + "/input", Json::object());
      end_sent_ = true;
    }
  }

  Client client_;
  std::string path_;
  Input input_;
  os::Signals signals_{SIGINT, SIGTERM, SIGHUP, SIGWINCH};
  os::Descriptor keys_ = copy_of(STDIN_FILENO);
  std::optional<RawTerminal> raw_;
  std::string unsent_;
  std::chrono::steady_clock::time_point looked_;
  std::size_t runs_ = 0;
  bool running_ = false;
  bool resized_ = false;
  bool input_ended_ = false;
  bool end_sent_ = false;
  bool interrupted_ = false;
  bool cancelled_ = false;
  std::atomic<bool> detached_ = false;
};

}  // namespace

std::optional<TerminalSize> own_terminal() {
  winsize window{};
  if (::isatty(STDIN_FILENO) == 0 || ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) return std::nullopt;
  if (window.ws_row == 0 || window.ws_col == 0) return TerminalSize{};
  return TerminalSize{.rows = window.ws_row, .columns = window.ws_col};
}

Parting attach(Client& client, const std::string& job, Input input, std::int64_t offset, Screen output) {
  const os::Signals ignored{SIGPIPE};
  Uplink uplink{client.endpoint(), job, input};
  const std::jthread thread{[&](const std::stop_token& stop) { uplink.run(stop); }};
  const os::Descriptor screen = copy_of(output == Screen::standard_output ? STDOUT_FILENO : STDERR_FILENO);
  LogReader log{client, job, offset};
  for (bool away = false; !log.is_done();) {
    if (uplink.has_detached()) return Parting::detached;
    try {
      if (!screen.write_all(log.next(heartbeat))) {
        if (errno != EPIPE) return Parting::detached;
        client.post(job_path(job) + "/cancel");  // As in any pipeline, a writer ends when its reader has left.
      }
      away = false;
    } catch (const Unreachable&) {
      if (!std::exchange(away, true))
        fmt::print(stderr, "\r\nallot: the server is away, and the job goes on; waiting for it to come back\r\n");
      std::this_thread::sleep_for(heartbeat);
      client.look_again();
    }
  }
  if (input == Input::pipe && log.has_gap()) {
    throw std::runtime_error{
        fmt::format("job {} has ended, but some of its output is missing here: it was not read for "
                    "too long. Have the job write it to a file.",
                    job)};
  }
  return Parting::job_ended;
}

}  // namespace allot::client
