#include "cli/offline/replay/replay_html.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "formats/bills/bill_file.hpp"
#include "server/dashboard/embedded.hpp"
#include "server/history/report_view.hpp"

namespace allot::cli {
namespace {

constexpr const char* replay_shell = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; font-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>allot</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
</head>
<body>
<div id="app"></div>
<noscript>These charts need JavaScript. Save the file, and open it in a browser.</noscript>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
)";

/// Only a '<' can end the element or begin a comment in it, and in JSON that stands only inside strings.
std::string for_a_script_element(const server::Json& data) {
  return absl::StrReplaceAll(data.dump(-1, ' ', false, server::Json::error_handler_t::replace), {{"<", "\\u003c"}});
}

}  // namespace

std::string replay_html(const std::string& title, const ReplayHistory& history, std::span<const Replayed> compared) {
  using server::Json;
  namespace embedded = server::embedded;
  const Policy& policy = history.policies.last();
  const Json data{
      {"title", title},
      {"timezone", policy.zone.name()},
      {"report", history.report({})},
      {"series", server::series_view(history, history.span.from)},
      {"compare", compared.size() > 1 ? Json::parse(replays_as_json(compared)) : Json{}},
      {"bill",
       policy.prices ? Json::parse(format_bill(history.bill(), BillFormat::json, /*with_lines=*/false)) : Json{}}};
  return fmt::format(replay_shell, fmt::arg("icon", absl::Base64Escape(std::string{embedded::favicon_svg()})),
                     fmt::arg("style", embedded::page_css()), fmt::arg("data", for_a_script_element(data)),
                     fmt::arg("script", embedded::replay_js()));
}

}  // namespace allot::cli
