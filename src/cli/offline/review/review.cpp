#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/offline/review/comparison.hpp"
#include "cli/offline/review/findings.hpp"
#include "formats/files.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "review/growth.hpp"

namespace allot::cli {
namespace {

constexpr const char* usual_proposal_file = "proposed-policy.yaml";
constexpr std::size_t most_sizes = 10;

std::vector<Gpus> parse_sizes(std::string_view text) {
  std::vector<Gpus> sizes;
  for (const std::string_view size : split(text, ",")) sizes.emplace_back(parse_integer(size, 0, 100'000));
  if (sizes.size() > most_sizes) refuse_value(text, fmt::format("has too many sizes; give up to {}", most_sizes));
  std::erase(sizes, Gpus{});
  return sizes;
}

/// Up to where the review may look.
std::optional<Time> end_of_learning(const Arguments& arguments, const Subject& subject) {
  const std::optional<Duration> held_out = arguments.duration("hold-out");
  if (!held_out) return subject.until;
  const std::vector<TraceJob>& trace = subject.inputs.trace;
  const Time first = trace.empty() ? subject.end() : std::ranges::min_element(trace, {}, &TraceJob::submit)->submit;
  const Duration whole = std::max(subject.end() - std::max(subject.from, first), Duration{});
  if (*held_out == Duration{} || *held_out >= whole) {
    Arguments::refuse("hold-out", fmt::format("it must leave something on both sides, and the period's jobs span {}",
                                              roughly(whole)));
  }
  return subject.end() - *held_out;
}

review::Bounds bounds_of(const Arguments& arguments, const Subject& subject) {
  review::Bounds bounds{.margin = subject.margin};
  bounds.most_replays = static_cast<int>(arguments.integer("replays", 0, 1000).value_or(bounds.most_replays));
  if (isatty(STDERR_FILENO) != 0) {
    bounds.on_replay = [most = bounds.most_replays](int done) {
      fmt::print(stderr, "\rchange {} of at most {}", done + 1, most);
    };
  }
  return bounds;
}

ReviewFindings examine(const Arguments& arguments, const Subject& subject) {
  const std::vector<Gpus> sizes = arguments.parsed("more-gpus", parse_sizes).value_or(std::vector{8_gpus, 64_gpus});
  const review::Bounds bounds = bounds_of(arguments, subject);
  const review::Setting present = subject.setting();
  const review::Workload workload = subject.workload(subject.from, end_of_learning(arguments, subject));

  ReviewFindings found{.baseline = review::try_out(workload, present)};
  found.fidelity = subject.fidelity(workload, found.baseline);
  found.evidence = review::gather_evidence(found.baseline, workload.trace, present);
  found.proposal = review::propose(workload, present, subject.policy.text, found.baseline, found.evidence, bounds);
  if (bounds.on_replay) fmt::print(stderr, "\r\x1b[K");
  if (arguments.has("hold-out")) {
    const review::Workload unseen = subject.workload(*workload.options.until, subject.until);
    found.held_out = {review::try_out(unseen, present), review::try_out(unseen, found.proposal.setting)};
  }
  const Node& like = review::typical_node(present.cluster, review::tightest_pool(found.evidence, present.cluster));
  if (has_nothing(found.baseline) || like.capacity.gpus == Gpus{}) return found;
  for (const Gpus gpus : sizes) {
    const review::Setting larger{present.policy, review::with_more(present.cluster, gpus, like)};
    found.purchases.emplace_back(gpus, like, review::try_out(workload, larger));
  }
  return found;
}

/// Says when the next is due, or why this one does not count.
std::string record_review(Json& json) {
  try {
    Client client;
    const Json reminder = client.post("/review");
    json["recorded"] = true;
    if (reminder.at("due").is_null()) return "";
    return fmt::format("The next review is due at {}.\n", moment_of(reminder.at("due"), client.zone()));
  } catch (const BadInput& refusal) {
    return fmt::format("This is not recorded as a review: {}\n", printable(refusal.what()));
  }
}

int review_quotas(const Arguments& arguments) {
  const bool is_dry = arguments.has("dry-run");
  const std::string path = arguments.find("out").value_or(usual_proposal_file);
  if (path == "-") Arguments::refuse("out", "standard output is taken by the report; name a file");
  if (std::error_code error; !is_dry && !arguments.has("force") && std::filesystem::is_regular_file(path, error)) {
    throw BadInput{fmt::format("{} exists; name another file with --out, or replace it with --force", printable(path))};
  }
  const Subject subject = read_subject(arguments);
  const ReviewFindings findings = examine(arguments, subject);

  Json json = findings_as_json(findings, subject);
  json.update({{"file", nullptr}, {"recorded", false}});
  std::string ending;
  if (findings.proposal.changes_anything() && !is_dry) {
    write_file(path, findings.proposal.text);
    json["file"] = path;
    ending = fmt::format("The proposed policy is in {}. 'allot policy apply' puts it in force.\n", printable(path));
  }
  if (subject.is_live && !is_dry && !has_nothing(findings.baseline)) ending += record_review(json);
  if (!print_json(arguments, json)) {
    fmt::print("{}{}{}", findings_as_text(findings, subject), ending.empty() ? "" : "\n", ending);
  }
  return 0;
}

}  // namespace

Command review_command() {
  std::vector<Option> options{
      {"out", "FILE", fmt::format("Where to write the proposed policy ({})", usual_proposal_file)},
      {"hold-out", "DURATION", "Keep this much of the period's end unseen, and judge the proposal on it"},
      {"replays", "N", fmt::format("The most changes to try ({})", review::Bounds{}.most_replays)},
      {"more-gpus", "N,N", "The purchases to try (8,64); 0 for none"}};
  std::ranges::move(subject_options(), std::back_inserter(options));
  return {.name = "review",
          .summary = "Propose guarantees and shares from the history, each change checked by a replay",
          .options = std::move(options),
          .flags = {{"force", "Replace that file if it exists"},
                    {"dry-run", "Write no file, and leave the reminder as it is"},
                    json_flag()},
          .details =
              "It reviews the server's history, or the files of --cluster, --policy and --jobs. It applies nothing.\n"
              "A change is kept if its team gains, the mean delay of all jobs falls, and no team loses.\n"
              "An administrator's review of the server's history resets the reminder.",
          .run = review_quotas};
}

}  // namespace allot::cli
