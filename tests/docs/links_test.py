"""Each relative link in the project's Markdown files leads to a file, and its anchor to a heading there."""

import os
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]
NOT_OURS = {"build", "node_modules", "shared"}


def pages_under(root):
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in NOT_OURS and not name.startswith(".")]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def prose_of(page):
    """Blocks of code become empty lines, so that the others keep their numbers."""
    return re.sub(r"^ *```.*?^ *```", lambda block: "\n" * block[0].count("\n"), page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    """As GitHub makes them of the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.M):
        text = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w -]", "", text).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(page):
    for number, line in enumerate(prose_of(page).splitlines(), 1):
        for link in re.findall(r"(?:\]\(|^\[[^]]+\]: +)([^)\s]+)", re.sub(r"`[^`]*`", "code", line)):
            address = urlsplit(link)
            if address.scheme:
                continue
            target = page.parent / unquote(address.path) if address.path else page
            names_a_heading = address.fragment and target.suffix == ".md"
            if not target.exists() or (names_a_heading and address.fragment not in anchors_of(target)):
                yield number, link


class Links(unittest.TestCase):
    def test_each_one_resolves(self):
        pages = sorted(pages_under(ROOT))
        self.assertIn(ROOT / "docs/tutorial.md", pages)
        broken = [f"{page.relative_to(ROOT)}:{line}: {link}" for page in pages for line, link in broken_links(page)]
        if broken:
            self.fail("these lead nowhere:\n" + "\n".join(broken))

    def test_a_missing_file_or_heading_is_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.md")
            page.write_text("# What `why` says\n```sh\n# comment [x](code.md)\n```\n"
                            "[a](page.md#what-why-says) [b](https://example.org) [c](#comment)\n![d](gone.png)\n")
            self.assertEqual(list(broken_links(page)), [(5, "#comment"), (6, "gone.png")])


if __name__ == "__main__":
    unittest.main()
