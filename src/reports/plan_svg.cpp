// The part of plan_chart.hpp that draws SVG.
#include <array>

#include <fmt/core.h>

#include "reports/plan_chart.hpp"

namespace allot {
namespace {

using planner::Plan;
using planner::Problem;

constexpr double left = 60;
constexpr double top = 48;
constexpr double width = 960;
constexpr double legend_width = 240;
constexpr double letter_width = 7;

// Jobs are pale and cool, and services strong and warm, so that they also differ in grey.
constexpr std::array job_colours{"#9ecae1", "#a1d99b", "#bcbddc", "#99d8c9", "#c6dbef", "#c7e9c0"};
constexpr std::array service_colours{"#d95f0e", "#a50f15", "#dd3497", "#8c6d31", "#7a0177", "#525252"};

/// `text` is UTF-8. What XML cannot hold even as a reference becomes the replacement character.
std::string escaped(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const bool is_noncharacter = text.starts_with("\uFFFE") || text.starts_with("\uFFFF");
    if (is_noncharacter || static_cast<unsigned char>(text.front()) < ' ') {
      out += "\uFFFD";
    } else if (std::string_view{"<>&\"'"}.find(text.front()) != std::string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(text.front()));
    } else {
      out += text.front();
    }
    text.remove_prefix(is_noncharacter ? 3 : 1);
  }
  return out;
}

/// Cut to about `room` pixels, between characters.
std::string shortened(std::string_view text, double room) {
  auto size = static_cast<std::size_t>(std::max(0.0, room / letter_width));
  if (text.size() <= size) return std::string{text};
  if (size < 5) return "";
  for (size -= 2; size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U;) --size;
  return fmt::format("{}…", text.substr(0, size));
}

/// The least of 1, 2, 4 and so on that gives no more than `most` ticks.
int tick_of(int count, int most) {
  int tick = 1;
  while (count > tick * most) tick *= 2;
  return tick;
}

class Drawing {
 public:
  Drawing(const Problem& problem, const Plan& plan)
      : problem_{problem},
        plan_{plan},
        height_{std::clamp(16.0 * problem.gpus(), 200.0, 1024.0)},
        step_width_{width / problem.steps},
        gpu_height_{height_ / problem.gpus()} {}

  std::string draw(std::string_view title) && {
    label(left, 28, title, R"(font-size="16")");
    box(left, top, width, height_, "#f4f4f4", "idle");
    for (int service = 0; service < std::ssize(plan_.services); ++service) draw_service(service);
    for (int job = 0; job < std::ssize(plan_.jobs); ++job) {
      if (plan_.jobs[job]) draw_job(job, *plan_.jobs[job]);
    }
    draw_axes();
    const double bottom = draw_legend();
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                       R"(font-family="sans-serif" font-size="11">)"
                       "\n"
                       R"(<rect width="100%" height="100%" fill="white"/>)"
                       "\n{2}</svg>\n",
                       left + width + 24, bottom, body_);
  }

 private:
  [[nodiscard]] double x_of(int step) const { return left + step * step_width_; }
  [[nodiscard]] double y_of(int gpu) const { return top + gpu * gpu_height_; }
  static const char* colour_of(int service) { return service_colours.at(service % service_colours.size()); }

  void label(double x, double y, std::string_view text, std::string_view style = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, style, escaped(text));
  }

  void box(double x, double y, double across, double down, const char* colour, std::string_view tip,
           std::string_view style = R"(shape-rendering="crispEdges")") {
    body_ += fmt::format(R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="{}" {}>)", x, y, across,
                         down, colour, style);
    body_ += fmt::format("<title>{}</title></rect>\n", escaped(tip));
  }

  void draw_job(int job, planner::Slot slot) {
    const planner::Job& what = problem_.jobs[job];
    const double across = (problem_.end_of(what, slot.start) - slot.start) * step_width_;
    const double down = what.gpus * gpu_height_;
    box(x_of(slot.start), y_of(slot.first_gpu), across, down, job_colours.at(job % job_colours.size()),
        fmt::format("{}: GPUs {} to {}, steps {} to {}, priority {}", what.name, slot.first_gpu,
                    slot.first_gpu + what.gpus - 1, slot.start, slot.start + what.steps - 1, what.priority),
        R"(stroke="#456" stroke-width="0.4")");
    if (const std::string name = shortened(what.name, across - 4); down >= 12 && !name.empty()) {
      label(x_of(slot.start) + across / 2, y_of(slot.first_gpu) + down / 2 + 4, name, R"(text-anchor="middle")");
    }
  }

  /// One path, with a rectangle for each stretch of GPUs in each step.
  void draw_service(int service) {
    body_ += fmt::format(R"(<path fill="{}" shape-rendering="crispEdges" d=")", colour_of(service));
    for (int step = 0; step < problem_.steps; ++step) {
      const std::vector<int>& gpus = plan_.services[service][step];
      for (std::size_t first = 0, end = 1; first < gpus.size(); first = end++) {
        while (end < gpus.size() && gpus[end] == gpus[end - 1] + 1) ++end;
        body_ += fmt::format("M{0:.2f} {1:.2f}H{2:.2f}V{3:.2f}H{0:.2f}z", x_of(step), y_of(gpus[first]), x_of(step + 1),
                             y_of(gpus[end - 1] + 1));
      }
    }
    body_ += fmt::format("\"><title>{}</title></path>\n", escaped(problem_.services[service].name));
  }

  void draw_axes() {
    for (int gpu = 0; gpu < problem_.gpus(); gpu += tick_of(problem_.gpus(), 16)) {
      label(left - 6, y_of(gpu) + gpu_height_ / 2 + 4, std::to_string(gpu), R"(text-anchor="end")");
    }
    label(left - 6, top - 10, "GPU", R"(text-anchor="end")");
    const bool nodes_show = problem_.gpus_per_node * gpu_height_ >= 24;
    for (int node = 1; nodes_show && node < problem_.nodes; ++node) {
      body_ +=
          fmt::format("<path d=\"M{} {:.2f}h{}\" stroke=\"#222\" stroke-width=\"0.6\" stroke-dasharray=\"2 4\"/>\n",
                      left, y_of(node * problem_.gpus_per_node), width);
    }
    for (int step = 0; step <= problem_.steps; step += tick_of(problem_.steps, 12)) {
      label(x_of(step), top + height_ + 16, std::to_string(step), R"(text-anchor="middle")");
    }
    label(left + width / 2, top + height_ + 32, "steps of " + to_string(problem_.step), R"(text-anchor="middle")");
  }

  /// Returns the picture's height.
  double draw_legend() {
    double x = left;
    double y = top + height_ + 44;
    const auto entry = [&](const char* colour, const std::string& name) {
      if (x >= left + width) {
        x = left;
        y += 18;
      }
      box(x, y, 12, 12, colour, name);
      label(x + 18, y + 10, shortened(name, legend_width - 24));
      x += legend_width;
    };
    entry(job_colours.front(), "jobs, in pale colours");
    for (int service = 0; service < std::ssize(plan_.services); ++service) {
      entry(colour_of(service), "service " + problem_.services[service].name);
    }
    return y + 28;
  }

  const Problem& problem_;
  const Plan& plan_;
  double height_;
  double step_width_;
  double gpu_height_;
  std::string body_;
};

}  // namespace

std::string plan_svg(const Problem& problem, const Plan& plan, std::string_view title) {
  return Drawing{problem, plan}.draw(title);
}

}  // namespace allot
