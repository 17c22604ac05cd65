"""Chart descriptions as Vega-Lite specifications."""

import itertools
import re
from typing import Any

from snellen.contracts.exhibits import Chart
from snellen.report.text import printable

VEGA_LITE = "6.1"

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8a7a00", "#7f7f7f")
_DASHES = {"limit": [7, 4], "chance": [2, 3]}
# Vega looks some texts up in a JavaScript object, and fails on those that every object has.
_INHERITED = re.compile(
    r"constructor|valueOf|to(Locale)?String|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__"
)


def _text(text: str) -> str:
    return printable(text) + (" " if _INHERITED.fullmatch(text) else "")


def legend(chart: Chart) -> list[tuple[str, str]]:
    """Each label with its colour. An unlabelled floor or ceiling is grey."""
    labels = dict.fromkeys(series.label for series in chart.series if series.role not in _DASHES)
    return list(zip(labels, itertools.cycle(COLOURS)))


def _points(chart: Chart) -> list[dict[str, Any]]:
    colours, points = dict(legend(chart)), []
    for index, series in enumerate(chart.series):
        for order, (x, y, low, high) in enumerate(
            itertools.zip_longest(series.x, series.y, series.low, series.high)
        ):
            if x is None or y is None or (chart.x_log and x <= 0) or (chart.y_log and y <= 0):
                continue
            point = {
                "x": x,
                "y": y,
                "label": _text(series.label),
                "role": series.role,
                "series": index,
                "order": order,
            }
            point |= {"colour": colours.get(series.label, COLOURS[-1]), "sparse": len(series.x) <= 12}
            if low is not None and high is not None and not (chart.y_log and low <= 0):
                point |= {"low": low, "high": high}
            points.append(point)
    return points


def specification(chart: Chart) -> dict[str, Any] | None:
    """The chart's specification, or None if it has nothing to draw."""
    points = _points(chart)
    if not points:
        return None

    def axis(name: str, title: str, log: bool, domain: tuple[float, float] | None = None) -> dict[str, Any]:
        scale = (
            {"type": "log", "nice": False, "padding": 10}
            if log
            else {"zero": name == "y", "nice": name == "y"}
        )
        return {
            "field": name,
            "type": "quantitative",
            "scale": scale | ({"domain": list(domain)} if domain else {}),
            "axis": {
                "title": _text(title),
                "tickCount": 5,
                "format": ",.4~g",
                "labelOverlap": "greedy",
                "labelSeparation": 6,
            },
        }

    def layer(test: str, mark: dict[str, Any], **encoding: Any) -> dict[str, Any]:
        return {"transform": [{"filter": test}], "mark": mark, "encoding": encoding}

    y = axis("y", chart.y_title, chart.y_log, chart.y_range)
    tooltip = [{"field": "label"}, *({"field": name, "format": ".3~g"} for name in ("x", "y", "low", "high"))]
    path = {"y": y, "detail": {"field": "series"}, "order": {"field": "order"}}
    band = {"y": y | {"field": "low"}, "y2": {"field": "high"}, "detail": {"field": "series"}}
    return {
        "width": "container",
        "height": 190,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "transparent",
        "config": {
            "view": {"stroke": None},
            "axis": {
                "gridColor": "#eceef1",
                "titleFontWeight": "normal",
                "titleFontSize": 12,
                "labelFontSize": 11,
            },
        },
        "data": {"values": points},
        "encoding": {
            "x": axis("x", chart.x_title, chart.x_log),
            "color": {"field": "colour", "type": "nominal", "scale": None},
        },
        "layer": [
            layer("isValid(datum.low) && datum.role == 'data'", {"type": "area", "opacity": 0.15}, **band),
            layer("isValid(datum.low) && datum.sparse", {"type": "rule", "opacity": 0.5}, **band),
            *(
                layer(
                    f"datum.role == '{role}'",
                    {"type": "line", "strokeDash": dash, "strokeWidth": 1.5},
                    **path,
                )
                for role, dash in _DASHES.items()
            ),
            layer("datum.role == 'data'", {"type": "line", "strokeWidth": 2}, **path),
            layer(
                "datum.role == 'data' || datum.role == 'points'",
                {"type": "circle", "opacity": 1, "size": {"expr": "datum.sparse ? 32 : 10"}},
                y=y,
                tooltip=tooltip,
            ),
        ],
    }


def standalone(chart: Chart) -> dict[str, Any] | None:
    """The specification with the title and the legend that the page would otherwise add."""
    drawn = specification(chart)
    if drawn is None:
        return None
    keys = [(_text(label), colour) for label, colour in legend(chart) if label]
    styles = {
        role: f"{style}: {_text(chart.dashes.get(role, role))}"
        for role, style in (("limit", "dashed"), ("chance", "dotted"))
    }
    subtitle = "; ".join(text for role, text in styles.items() if any(s.role == role for s in chart.series))
    drawn |= {"width": 420, "height": 260, "autosize": "pad", "background": "white"}
    drawn["title"] = {"text": _text(chart.title), "subtitle": subtitle, "anchor": "start"}
    if keys:
        scale = {"domain": [label for label, _ in keys], "range": [colour for _, colour in keys]}
        fill = {
            "field": "label",
            "type": "nominal",
            "scale": scale,
            "legend": {"title": None, "symbolOpacity": 1},
        }
        key = {"mark": {"type": "point", "opacity": 0}, "encoding": {"fill": fill}}
        drawn["layer"].append(key)
    return drawn
