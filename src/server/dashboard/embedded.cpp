#include "server/dashboard/embedded.hpp"

// The assembler reads the files, which takes no time, whereas the compiler is slow to parse such a literal.
// NOLINTBEGIN(*-avoid-c-arrays, *-macro-usage, *-no-assembler)
#define ALLOT_EMBED(name, path)                                                                   \
  asm(".pushsection .rodata\n" #name "_begin: .incbin \"" path "\"\n" #name "_end: .popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[];               \
  std::string_view name() { return {name##_begin, name##_end}; }

namespace allot::server::embedded {

ALLOT_EMBED(index_html, ALLOT_PAGE_SOURCES "/index.html")
ALLOT_EMBED(favicon_svg, ALLOT_PAGE_SOURCES "/favicon.svg")
ALLOT_EMBED(page_js, ALLOT_PAGE_BUILT "/page.js")
ALLOT_EMBED(page_css, ALLOT_PAGE_BUILT "/page.css")
ALLOT_EMBED(replay_js, ALLOT_PAGE_BUILT "/replay.js")

}  // namespace allot::server::embedded
// NOLINTEND(*-avoid-c-arrays, *-macro-usage, *-no-assembler)
