"""A small bar chart for each measure."""

from matplotlib.figure import Figure


def draw(figures, ours, path):
    figure = Figure((8, 7), dpi=110, layout="constrained")
    rows = figure.subplots(len(figures), height_ratios=[len(values) for values in figures.values()])
    for axes, (measure, values) in zip(rows, figures.items(), strict=True):
        names = sorted(values, key=values.get, reverse=True)
        bars = axes.barh(
            names, [values[name] for name in names], color=["#0f766e" if n == ours else "#a8b3bd" for n in names]
        )
        axes.bar_label(bars, fmt=lambda value: f"{value:,.{1 if value < 50 else 0}f}", padding=4)
        axes.set_title(measure, loc="left", fontsize=11, fontweight="bold")
        axes.set_xticks([])
        axes.margins(x=0.08)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.savefig(path)
