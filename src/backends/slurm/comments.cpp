#include "backends/slurm/comments.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backends/slurm/records.hpp"
#include "backends/slurm/stop_signal.hpp"
#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

constexpr std::string_view hold_mark = "[held]";
constexpr std::string_view notice_mark = "[allot says: ";
constexpr std::string_view save_mark = "[allot saved ";
constexpr std::string_view settings_mark = "allot:";
constexpr std::string_view ticket_mark = "allot-ticket=";
constexpr std::string_view pin_mark = "[allot run ";

/// slurmctld refuses more than 1024 bytes, and the hook may add the stamp of a save.
constexpr std::size_t longest_comment = 1024 - 40;

/// The rest has a flag of Slurm's own.
constexpr auto settable = std::to_array<std::string_view>(
    {"min_runtime", "class", "tier", "priority", "project", "data", "resumable", "preemptible", "checkpoints",
     "checkpoint_every", "max_loss", "within", "within_for", "segment"});

std::string side_by_side(std::string_view left, std::string_view right) {
  return fmt::format("{}{}{}", left, left.empty() || right.empty() ? "" : " ", right);
}

/// Takes " MARK...]" off the end of the text, and returns what stood for the dots.
std::optional<std::string_view> take_suffix(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos || !text.ends_with(']')) return std::nullopt;
  const std::string_view inside = text.substr(at + mark.size(), text.size() - at - mark.size() - 1);
  text = text.substr(0, at);
  if (text.ends_with(' ')) text.remove_suffix(1);
  return inside;
}

std::optional<SaveStamp> take_save(std::string_view& text) {
  const std::size_t at = text.rfind(save_mark);
  if (at == std::string_view::npos || text.find(']', at) != text.size() - 1) return std::nullopt;
  const Words words = list_in(text.substr(at + save_mark.size()), ' ');
  const std::optional<Time> time = words.size() == 2 ? time_in(words.front()) : std::nullopt;
  if (!time) return std::nullopt;
  text = text.substr(0, at);
  if (text.ends_with(' ')) text.remove_suffix(1);
  return SaveStamp{*time, static_cast<int>(leading_number(words.back()).value_or(0))};
}

/// With spaces between them.
std::string settings_in(const std::string& owners) {
  const std::size_t at = owners.find(settings_mark);
  std::string settings = at == std::string::npos ? "" : owners.substr(at + settings_mark.size());
  std::ranges::replace(settings, ',', ' ');
  return settings;
}

void apply(const std::string& setting, JobRequest& request) {
  if (setting == "checkpoints") {
    request.checkpoints = true;
    return;
  }
  const std::size_t sign = setting.find('=');
  if (sign == std::string::npos) {
    throw BadInput{"write a setting as checkpoints or min-runtime=2h, and other text before 'allot:'"};
  }
  std::string key = setting.substr(0, sign);
  if (key == "signal") {
    std::ignore = StopSignal::parse(setting.substr(sign + 1));
    return;
  }
  std::ranges::replace(key, '-', '_');
  if (std::ranges::count(settable, key) == 0) {
    Words flags{"signal"};
    for (const std::string_view name : settable) flags.push_back(find_job_field(name)->flag());
    throw BadInput{fmt::format("there is no such setting; {}", suggest(setting.substr(0, sign), flags))};
  }
  find_job_field(key)->set(request, std::string_view{setting}.substr(sign + 1), {});
}

}  // namespace

Comment Comment::read(std::string_view text) {
  Comment comment;
  if (text == "(null)" || text == " ") return comment;
  comment.save = take_save(text);
  comment.notice = take_suffix(text, notice_mark).value_or("");
  comment.on_hold = text.starts_with(hold_mark);
  if (comment.on_hold) text.remove_prefix(hold_mark.size());
  if (comment.on_hold && text.starts_with(' ')) text.remove_prefix(1);
  comment.owners = text;
  return comment;
}

std::string Comment::text() const {
  std::string kept = side_by_side(on_hold ? hold_mark : "", owners);
  const std::size_t taken = kept.size() + notice_mark.size() + 2;
  if (notice.empty() || taken >= longest_comment) return kept;
  return side_by_side(kept, fmt::format("{}{}]", notice_mark, notice.substr(0, longest_comment - taken)));
}

void Comment::apply_to(JobRequest& request) const {
  for (const std::string& setting : list_in(settings_in(owners), ' ')) {
    try {
      apply(setting, request);
    } catch (const BadInput& mistake) {
      throw BadInput{fmt::format("in its --comment, {}: {}", in_quotes(setting), mistake.what())};
    }
  }
}

std::string Comment::signal() const { return std::string{Record{settings_in(owners)}["signal"]}; }

std::string Comment::of_ticket(std::string_view ticket) { return fmt::format("{}{}", ticket_mark, ticket); }

std::optional<std::string> Comment::ticket() const {
  return owners.starts_with(ticket_mark) ? std::optional{owners.substr(ticket_mark.size())} : std::nullopt;
}

AdminComment AdminComment::read(std::string_view text) {
  AdminComment comment;
  if (text == "(null)") return comment;
  if (const std::optional<std::string_view> inside = take_suffix(text, pin_mark)) {
    Pin& pin = comment.pin.emplace(Pin{.run = RunId{leading_number(*inside).value_or(0)}});
    for (const std::string& word : list_in(*inside, ' ')) {
      const std::string value = word.substr(word.find('=') + 1);
      if (word.starts_with("job=")) pin.job = value;
      if (word.starts_with("nodelist=")) pin.asked_nodes = value;
      if (word.starts_with("most-nodes=")) pin.most_nodes = leading_number(value).value_or(0);
      if (word.starts_with("warned-until=")) pin.warned_until = time_in(value);
      if (word.starts_with("exclude=")) pin.asked_exclusions = value;
      if (word.starts_with("switch-wait=")) pin.switch_wait = std::chrono::seconds{leading_number(value).value_or(0)};
    }
  }
  comment.sites = text;
  return comment;
}

std::string AdminComment::hooks_note(std::string_view name) const {
  return std::string{Record{sites}[fmt::format("allot-{}", name)]};
}

std::string AdminComment::text() const {
  if (!pin) return sites;
  std::string inside = std::to_string(number(pin->run));
  if (!pin->job.empty()) inside += " job=" + pin->job;
  if (!pin->asked_nodes.empty()) inside += " nodelist=" + pin->asked_nodes;
  if (pin->most_nodes > 0) inside += fmt::format(" most-nodes={}", pin->most_nodes);
  if (pin->warned_until) inside += fmt::format(" warned-until={:.0f}", in_seconds(*pin->warned_until));
  if (pin->asked_exclusions) inside += " exclude=" + *pin->asked_exclusions;
  if (pin->switch_wait) inside += fmt::format(" switch-wait={:.0f}", in_seconds(*pin->switch_wait));
  return side_by_side(sites, fmt::format("{}{}]", pin_mark, inside));
}

}  // namespace allot::slurm
