import pytest
from markdown_it import MarkdownIt

from adanb.reporting.markdown import table


@pytest.mark.parametrize(
    "text",
    [
        "a|b",
        "<b>x</b>",
        "*a* _b_ __c__",
        "[a](b)",
        "`a`",
        "a\\",
        "&amp;",
        "~~a~~",
        "$1 $2",
        "a_b_c",
    ],
)
def test_a_cell_renders_as_it_was_typed(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table(["x", "y"], [[text, 1]]))
    cells = [[(part.type, part.content) for part in t.children] for t in tokens if t.children]
    assert cells == [[("text", cell)] for cell in ("x", "y", text, "1")]
