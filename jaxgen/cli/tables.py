"""Scores as Markdown tables, which also read well in a terminal."""

from collections.abc import Mapping


def print_table(
    title: str, labels: Mapping[str, str], columns: Mapping[str, Mapping[str, float | None]]
) -> None:
    """Print a row for each label that some column has a value for."""
    rows = [["measure", *columns]]
    for key, label in labels.items():
        values = [column[key] for column in columns.values()]
        if any(value is not None for value in values):
            rows.append([label, *("" if value is None else f"{value:.3f}" for value in values)])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in rows:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
