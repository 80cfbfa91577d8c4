#include "gpus/dcgm.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace allot::gpus {
namespace {

using Labels = std::map<std::string, std::string, std::less<>>;

struct MetricLine {
  std::string_view metric;
  Labels labels;
  double value = 0;
};

void skip(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

/// Takes `name="value"` off the front of the text.
bool take_label(std::string_view& text, Labels& labels) {
  const std::size_t equals = text.find("=\"");
  if (equals == std::string_view::npos) return false;
  std::string& value = labels[std::string{text.substr(0, equals)}];
  for (std::size_t at = equals + 2; at < text.size(); ++at) {
    if (text[at] == '"') {
      text.remove_prefix(at + 1);
      return true;
    }
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped) ++at;
    value += escaped && text[at] == 'n' ? '\n' : text[at];
  }
  return false;
}

/// `DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-7a2e"} 97`, perhaps with a timestamp after it.
std::optional<MetricLine> parse(std::string_view text) {
  const std::size_t brace = text.find('{');
  if (!text.starts_with("DCGM_") || brace == std::string_view::npos) return std::nullopt;
  MetricLine line{.metric = text.substr(0, brace)};
  text.remove_prefix(brace + 1);
  for (skip(text, " "); !text.starts_with('}'); skip(text, ", ")) {
    if (!take_label(text, line.labels)) return std::nullopt;
  }
  skip(text, "} \t");
  const std::string_view number = text.substr(0, text.find_first_of(" \t\r"));
  const auto [end, error] = std::from_chars(number.begin(), number.end(), line.value);
  if (error != std::errc{} || end != number.end()) return std::nullopt;
  return line;
}

/// What the lines have said of one GPU.
struct Series {
  Labels labels;
  std::map<std::string_view, double> values;

  [[nodiscard]] std::string label(std::string_view name) const {
    const auto found = labels.find(name);
    return found == labels.end() ? "" : found->second;
  }

  /// Where DCGM has no figure, it gives a number beyond all bounds.
  [[nodiscard]] std::optional<double> value(std::string_view metric, double at_most) const {
    const auto found = values.find(metric);
    const bool is_sound = found != values.end() && found->second >= 0 && found->second <= at_most;
    return is_sound ? std::optional{found->second} : std::nullopt;
  }

  [[nodiscard]] std::optional<Bytes> mebibytes(std::string_view metric) const {
    const std::optional<double> count = value(metric, 1e8);
    return count ? std::optional{static_cast<Bytes>(*count) << 20} : std::nullopt;
  }

  /// NVML's figure comes first, so that all back ends agree. Only the profiling one is to be had of a MIG instance.
  [[nodiscard]] std::optional<double> activity() const {
    const std::optional<double> engine = value("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1);
    if (!label("GPU_I_ID").empty()) return engine;
    const std::optional<double> percent = value("DCGM_FI_DEV_GPU_UTIL", 100);
    if (!percent && !engine) return std::nullopt;
    return std::max({percent ? *percent / 100 : *engine, value("DCGM_FI_DEV_ENC_UTIL", 100).value_or(0) / 100,
                     value("DCGM_FI_DEV_DEC_UTIL", 100).value_or(0) / 100});
  }

  /// Exporters spell these labels in either way.
  [[nodiscard]] std::string host() const { return label(labels.contains("Hostname") ? "Hostname" : "hostname"); }
  [[nodiscard]] std::string uuid() const { return label(labels.contains("UUID") ? "UUID" : "uuid"); }

  [[nodiscard]] ExportedGpu gpu() const {
    return {.uuid = uuid(),
            .instance = label("GPU_I_ID"),
            .device = label("device"),
            .pod = label("pod").empty() ? "" : label("namespace") + '/' + label("pod"),
            .reading = {.activity = activity(), .memory_used = mebibytes("DCGM_FI_DEV_FB_USED")}};
  }
};

}  // namespace

std::vector<ExportedGpu> read_dcgm_metrics(std::string_view text) {
  std::map<std::tuple<std::string, std::string, std::string>, Series> by_gpu;
  // A last line without its end may have been cut short, and 0.97 would then read as idle.
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    std::optional<MetricLine> line = parse(text.substr(0, end));
    if (!line) continue;
    Series said{.labels = std::move(line->labels)};
    if (said.uuid().empty()) continue;
    Series& series = by_gpu[{said.host(), said.uuid(), said.label("GPU_I_ID")}];
    series.labels.merge(said.labels);
    // A GPU that pods share is listed once for each.
    double& value = series.values.try_emplace(line->metric, line->value).first->second;
    value = std::max(value, line->value);
  }
  std::vector<ExportedGpu> gpus;
  gpus.reserve(by_gpu.size());
  for (const auto& [key, series] : by_gpu) gpus.push_back(series.gpu());
  return gpus;
}

}  // namespace allot::gpus
