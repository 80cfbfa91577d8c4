// The far end of a webhook or a query, on loopback.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "model/errors.hpp"
#include "os/descriptor.hpp"

namespace allot {

class Receiver {
 public:
  struct Request {
    std::string target;
    std::map<std::string, std::string> headers;
    std::string body;
  };

  static constexpr int no_answer = 0;

  Receiver() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* name = reinterpret_cast<sockaddr*>(&address);
    ensure(::bind(listener_.get(), name, size) == 0 && ::listen(listener_.get(), 8) == 0 &&
               ::getsockname(listener_.get(), name, &size) == 0,
           "a test can listen on loopback");
    host_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::jthread{[this](const std::stop_token& stop) {
      while (is_readable(listener_, stop)) {
        serve_connection(os::Descriptor{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}, stop);
      }
    }};
  }

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::string url() const { return "http://" + host_ + "/hook"; }

  /// Whatever it answered.
  [[nodiscard]] std::vector<Request> requests() const {
    const std::scoped_lock lock{mutex_};
    return requests_;
  }
  [[nodiscard]] std::size_t count() const {
    const std::scoped_lock lock{mutex_};
    return requests_.size();
  }

  /// The body of its answers.
  void answer_with(const std::string& body) {
    const std::scoped_lock lock{mutex_};
    body_ = body;
  }

  std::atomic<int> status = 200;
  std::atomic<bool> never_ends_its_answer = false;

 private:
  static bool is_readable(const os::Descriptor& socket, const std::stop_token& stop) {
    for (pollfd watch{.fd = socket.get(), .events = POLLIN}; !stop.stop_requested();) {
      if (::poll(&watch, 1, 20) > 0) return true;
    }
    return false;
  }

  static bool send(const os::Descriptor& socket, const std::string& text) {
    return ::send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL) > 0;
  }

  static Request head_of(const std::string& text) {
    Request request;
    std::istringstream lines{text};
    std::string line;
    lines >> line >> request.target;
    std::getline(lines, line);
    for (std::string name; lines >> name >> std::ws && std::getline(lines, line, '\r');) {
      request.headers[name.substr(0, name.size() - 1)] = line;
    }
    return request;
  }

  void serve_connection(const os::Descriptor& socket, const std::stop_token& stop) {
    for (std::string text, more; is_readable(socket, stop) && !(more = socket.read_some()).empty();) {
      const std::size_t gap = (text += more).find("\r\n\r\n");
      if (gap == std::string::npos) continue;
      Request request = head_of(text.substr(0, gap));
      request.body = text.substr(gap + 4);
      if (request.body.size() < std::stoul(request.headers.at("Content-Length"))) continue;
      text.clear();
      const int answer = status;
      std::string end;
      {
        const std::scoped_lock lock{mutex_};
        requests_.push_back(request);
        end = "\r\nContent-Length: " + std::to_string(body_.size()) + "\r\n\r\n" + body_;
      }
      if (answer == no_answer) continue;
      if (never_ends_its_answer) end = "\r\n\r\n";
      send(socket, "HTTP/1.1 " + std::to_string(answer) + " Status\r\nLocation: /elsewhere" + end);
      while (never_ends_its_answer && send(socket, std::string(4096, 'x'))) {
      }
    }
  }

  os::Descriptor listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string host_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::string body_;
  std::jthread thread_;
};

}  // namespace allot
