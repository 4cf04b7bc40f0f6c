"""Charts as inline SVG, and the HTML pages that hold them. A page needs no font or network."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from companion.paths import write_atomically

_COLOURS = ["#5b6470", "#e69f00", "#0072b2", "#cc79a7", "#009e73", "#d55e00"]  # told apart with any colour vision


def chart(across: str, up: str, draw: Callable[[Any], object], height: float = 2.9) -> Markup:
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "chart"}):
        figure = Figure(figsize=(7.5, height), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=_COLOURS)
        axes.set(xlabel=across, ylabel=up)
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside right upper", frameon=False)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = text.getvalue()
    return Markup(svg[svg.index("<svg") :])


def write_page(template: str, path: Path, **values: Any) -> None:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    write_atomically(path, templates.get_template(f"{template}.html").render(values))
