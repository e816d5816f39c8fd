"""Reading Markdown as GitHub does, with its own parser."""

import subprocess
from xml.etree import ElementTree

EXTENSIONS = "table strikethrough autolink tasklist footnotes".split()


def parse(markdown):
    """The tree of cmark-gfm, without its namespace."""
    argv = ["cmark-gfm", "--to", "xml", *(word for name in EXTENSIONS for word in ("-e", name))]
    xml = subprocess.run(argv, input=markdown.encode(), capture_output=True, check=True).stdout
    return ElementTree.fromstring(xml.replace(b' xmlns="http://commonmark.org/xml/1.0"', b"", 1))


def shown(node):
    return "".join(part.text or "" for part in node.iter() if part.tag in ("text", "code"))


def headings(tree):
    return [shown(node) for node in tree.iter("heading")]


def rows(tree):
    return [[shown(cell) for cell in row] for row in tree.iter("table_row")]


def items(tree):
    """The items that read "Label: value"."""
    return dict(shown(item).partition(": ")[::2] for item in tree.iter("item"))


def blocks(tree, language):
    return [node.text for node in tree.iter("code_block") if node.get("info") == language]
