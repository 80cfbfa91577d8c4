// Prometheus's text format. Samples may be added in any order. The metrics themselves are in routes/metrics_routes.cpp.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace allot::server {

enum class MetricType : std::uint8_t { gauge, counter, histogram };

struct Metric {
  std::string_view name;  ///< Without "allot_".
  std::string_view help;
  MetricType type = MetricType::gauge;
};

using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

class Exposition {
 public:
  static constexpr const char* content_type = "text/plain; version=0.0.4; charset=utf-8";

  /// `part` is a histogram's "_bucket", "_sum" or "_count".
  void add(const Metric& metric, const Labels& labels, double value, std::string_view part = "");
  void add(const Metric& metric, const Labels& labels, std::int64_t value, std::string_view part = "") {
    add(metric, labels, static_cast<double>(value), part);
  }

  [[nodiscard]] std::string text() const;

 private:
  std::map<std::string, std::string, std::less<>> families_;
};

}  // namespace allot::server
