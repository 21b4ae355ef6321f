"""The table and the plot."""

import csv
import math
import statistics
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure


class Row(NamedTuple):
    operation: str
    type: str
    n: int
    batch: int
    times: dict[str, float]  # nanoseconds a matrix
    target: float
    error_ratio: float


def _names(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.times))


def _cells(row: Row, names: list[str]) -> list[str]:
    best = min(
        (time for name, time in row.times.items() if not name.startswith(("Shoal", "copy"))), default=math.nan
    )
    figures = [row.times.get(name, math.nan) for name in names]
    figures += [best / row.times["Shoal"], row.times["Shoal"] / row.target, row.error_ratio]
    return [
        *map(str, row[:4]),
        *("" if math.isnan(figure) else f"{float(f'{figure:.3g}'):g}" for figure in figures),
    ]


def write_tables(rows: list[Row], title: str, stem: Path) -> str:
    """Writes CSV and Markdown, and returns the Markdown."""
    names = _names(rows)
    header = ["operation", "type", "n", "batch", *names, "best peer / Shoal", "Shoal / target", "error ratio"]
    body = [_cells(row, names) for row in rows]
    with stem.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *body])
    lines = [f"{title}. Nanoseconds a matrix.", ""]
    lines += ["| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *body]]
    if ratios := [row.times["Shoal"] / row.target for row in rows if not math.isnan(row.target)]:
        mean = statistics.geometric_mean(ratios)
        lines += ["", f"Shoal / target: geometric mean {mean:.2f}, worst {max(ratios):.2f}."]
    text = "\n".join(lines) + "\n"
    stem.with_suffix(".md").write_text(text)
    return text


def write_plot(rows: list[Row], title: str, stem: Path) -> None:
    operations, types = (list(dict.fromkeys(row[field] for row in rows)) for field in (0, 1))
    figure = Figure(figsize=(max(3.4 * len(types), 7), 2.7 * len(operations) + 1), layout="constrained")
    grid = figure.subplots(len(operations), len(types), squeeze=False)
    lines = {}
    for row_of_axes, operation in zip(grid, operations, strict=True):
        for axes, type_name in zip(row_of_axes, types, strict=True):
            own = sorted((row for row in rows if row[:2] == (operation, type_name)), key=lambda row: row.n)
            for index, name in enumerate(_names(rows)):
                points = [(row.n, row.times[name] / row.times["copy"]) for row in own if name in row.times]
                if points and name != "copy":
                    style = {
                        "color": f"C{index}",
                        "linewidth": 2.5 if name == "Shoal" else 1,
                        "markersize": 3,
                    }
                    (lines[name],) = axes.loglog(*zip(*points, strict=True), "o-", **style)
            axes.axhline(1, color="black", linestyle=":")
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.set(title=f"{operation}, {type_name}", xlabel="n")
    figure.suptitle(title)
    figure.supylabel("time / time to copy the data")
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=4)
    figure.savefig(stem.with_suffix(".png"), dpi=90)
