// What the commands that talk to a server share: asking, and putting its answers into words.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "cli/framework/command.hpp"
#include "client/client.hpp"
#include "client/log_reader.hpp"

namespace allot::cli {

using client::Client;
using client::job_path;
using client::Json;

Flag json_flag();
Positional job_positional();
Positional jobs_positional();

/// The options that were given, as the keys of a request: "--gpu-model" becomes "gpu_model".
Json body_of(const Arguments& arguments, std::initializer_list<std::string_view> options);

/// For a query: "7d" is a week ago. A time is left for the server to read, in the policy's zone.
std::string parse_since(std::string_view text);
/// The options that were given, as a query. Those in `times` go through `parse_since`.
client::Query query_of(const Arguments& arguments, std::initializer_list<const char*> options,
                       std::initializer_list<const char*> times = {});

/// Throws BadInput for a DURATION, or a TIME from now, that is a bare number: Slurm's users mean minutes by that, and
/// files mean seconds. `kind` is what stands for the value in help.
void require_unit(std::string_view kind, std::string_view text);
/// The options `--from`, `--until` and `--for`, as the keys of a request.
Json schedule_of(const Arguments& arguments);

/// Prints the value if the user asked for JSON, and says whether it did.
bool print_json(const Arguments& arguments, const Json& value);

/// A value as a terminal may show it: "-" for null.
std::string text_of(const Json& value);
/// A list of them, with commas.
std::string list_of(const Json& values);
/// Text of several lines, each made printable and ended.
std::string lines_of(const Json& text);
/// "1 GPU", "8 GPUs".
std::string count_of(const Json& count, std::string_view noun);
/// An amount of bytes, or "-" for null.
std::string memory_in(const Json& bytes);
/// "98.5%", or "unknown" for null.
std::string percent_in(const Json& ratio, int decimals = 1);

Duration duration_of(const Json& seconds);
Time time_of(const Json& seconds);
/// "2027-03-01 09:00:05".
std::string clock_time_of(const Json& seconds, const Zone& zone);
/// "2027-03-01 09:00:05 (in 3h20m)".
std::string moment_of(const Json& seconds, const Zone& zone);

/// The requests that bear on a job or a team, a sentence each. Nothing if there are none.
std::string mentions_in_words(const Json& mentions);

/// "12", or "slurm:4712" for a job whose owner knows it by that number.
std::string name_of_job(const Json& job);

/// Whether the job failed by its command's own exit, and not by the loss of its run.
bool failed_by_itself(const Json& job);

/// What `allot wait` exits with for a job that has ended. Says on standard error why, if that is not the command's
/// doing.
int report_end(const Json& job);

}  // namespace allot::cli
