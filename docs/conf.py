"""Builds the manual: sphinx-build -W docs build/site."""

from importlib import metadata

import typer
from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective
from typer.testing import CliRunner

from alframe.cli import app as command_line
from alframe.testing.kit import LAWS

project = "alframe"
release = metadata.version("alframe")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["examples"]
myst_heading_anchors = 3
default_role = "literal"  # so that single backticks are code, as in Markdown

autodoc_default_options = {"show-inheritance": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_google_docstring = False
napoleon_use_rtype = False
python_maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"alframe {release}"
html_show_copyright = False


class Commands(SphinxDirective):
    """A section for each command, with what its --help prints."""

    def run(self):
        return list(self.sections([], typer.main.get_command(command_line)))

    def sections(self, words, command):
        title = " ".join(["alframe", *words])
        printed = CliRunner().invoke(
            command_line, [*words, "--help"], prog_name="alframe", terminal_width=88
        )
        if printed.exit_code:
            raise self.error(f"{title} --help failed: {printed.output}")
        text = nodes.literal_block(printed.output, printed.output, language="text")
        yield nodes.section("", nodes.title(text=title), text, ids=[nodes.make_id(title)])
        for name, inner in vars(command).get("commands", {}).items():
            yield from self.sections([*words, name], inner)


class Laws(SphinxDirective):
    """The conformance kit's laws for one kind of component."""

    required_arguments = 1

    def run(self):
        entries = (f"- **{law.name}**: {law.statement}" for law in LAWS[self.arguments[0]])
        return self.parse_text_to_nodes("\n".join(entries))


def keep_colons(app, what, name, obj, options, lines):
    """Napoleon takes all before the first colon for an attribute's type, so give an empty one."""
    if what in ("attribute", "data", "property") and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def offer_examples(app, doctree):
    """An example's Markdown is no page of the site, so link to it as to the other files there."""
    for link in list(doctree.findall(addnodes.pending_xref)):
        if link["refdomain"] == "doc" and link["reftarget"].startswith("examples/"):
            file = f"/{link['reftarget']}.md"
            link.replace_self(addnodes.download_reference("", "", *link.children, reftarget=file))


def setup(app):
    app.connect("doctree-read", offer_examples, priority=400)  # before downloads are collected
    app.connect("autodoc-process-docstring", keep_colons, priority=400)  # before napoleon
    app.add_directive("alframe-commands", Commands)
    app.add_directive("alframe-laws", Laws)
