"""Making a report, and working its controls in a browser."""

from pathlib import Path

from helpers import ok


def visit(page, file, view=""):
    """Open a report afresh at a view, such as "is.T=donor", and return the line that counts."""
    page.goto("about:blank")
    page.goto(Path(file).resolve().as_uri() + (f"#cases?{view}" if view else ""))
    return page.locator("#count")


def opened(page, *options, view=""):
    """Write a report with some options, and open it."""
    ok("report", "--output", "report.html", "--draws", "20", *options)
    return visit(page, "report.html", view)


def choose(page, menus):
    for name, value in menus.items():
        page.select_option(f'[name="{name}"]', value)


# Drawing the cards takes most of the time and changes no count, so only every tenth view has them.
_COUNT_LINES = """hashes => {
    const drawCard = cardNode;
    const lines = hashes.map((hash, index) => {
        cardNode = index % 10 ? () => "" : drawCard;
        draw(viewAt(hash));
        return document.getElementById("count").textContent;
    });
    cardNode = drawCard;
    return lines;
}"""


def count_lines(page, hashes):
    """Return the line that counts the cases, at each of some addresses such as "#cases?rule=a"."""
    return page.evaluate(_COUNT_LINES, hashes)
