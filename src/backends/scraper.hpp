// Reads the nodes' dcgm-exporters again and again, many at once. Both functions are called from its own thread.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "gpus/dcgm.hpp"
#include "http_client/session.hpp"

namespace allot {

/// What one node's dcgm-exporter has said.
struct Scrape {
  Time asked;
  std::vector<gpus::ExportedGpu> gpus;
  std::string failure;

  /// Older readings are unknown.
  static constexpr Duration fresh_for = std::chrono::seconds{30};
};

class Scraper {
 public:
  using Urls = std::function<std::map<std::string, std::string>()>;  ///< By node.
  using Take = std::function<void(const std::string& node, Scrape scrape)>;

  Scraper(Urls urls, Take take);

 private:
  void read_all(const std::stop_token& stop);

  Urls urls_;
  Take take_;
  http_client::Session session_;
  std::jthread thread_;
};

}  // namespace allot
