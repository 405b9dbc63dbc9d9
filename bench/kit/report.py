"""Shows results as tables and as a chart."""

from .calls import Table

STYLES = {
    "cpu_us": ".1f",
    "calls_per_s": ".0f",
    "p99_ms": ".1f",
    "rss_mb": ".1f",
    "start_ms": ".0f",
    "busy": ".0%",
    "spread": ".0%",
    "errors": ".0f",
    "facade_speedup": ".2f",
}
CHARTED = ["rmcp-typed", "rmcp-direct", "floor", "floor-sonic", "facade"]
BAR, LABELS, FULL = 20, 150, 400  # in pixels


def text(title: str, table: Table) -> str:
    rows = [(workload, name, figures) for workload, by_name in table.items() for name, figures in by_name.items()]
    columns = list(rows[0][2])
    cells = [[title, "contender", *columns]]
    cells += [
        [w, name, *(format(figures[key], STYLES.get(key, ".3f")) for key in columns)] for w, name, figures in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "".join("  ".join(cell.rjust(width) for cell, width in zip(row, widths)) + "\n" for row in cells)


def chart(table: Table) -> str:
    """An SVG with a group of bars for each workload, each group on its own scale."""
    shapes = ['<text x="10" y="22" font-weight="bold">CPU per call over HTTP (less is better)</text>']
    y = 40
    for workload, by_name in table.items():
        cpu = {name: by_name[name]["cpu_us"] for name in CHARTED if name in by_name}
        shapes.append(f'<text x="10" y="{y + 14}" font-weight="bold">{workload}</text>')
        for name, micros in cpu.items():
            width, colour = FULL * micros / max(cpu.values()), "#c2410c" if name == "facade" else "#94a3b8"
            shapes += [
                f'<text x="{LABELS - 6}" y="{y + 14}" text-anchor="end">{name}</text>',
                f'<rect x="{LABELS}" y="{y + 2}" width="{width:.0f}" height="{BAR - 4}" fill="{colour}"/>',
                f'<text x="{LABELS + width + 6:.0f}" y="{y + 14}">{micros:,.0f} µs</text>',
            ]
            y += BAR
        y += BAR // 2
    size = f'width="{LABELS + FULL + 80}" height="{y}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
