// The dashboard's files, which are part of the program.
#pragma once

#include <string_view>

namespace allot::server::embedded {

std::string_view index_html();
std::string_view favicon_svg();
std::string_view page_js();
std::string_view page_css();
std::string_view replay_js();

}  // namespace allot::server::embedded
