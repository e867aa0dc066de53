"""The picture in the docs."""

import matplotlib.pyplot as plt

from benchmarks.suite import TARGETS


def plot_ratios(ratios, path):
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(TARGETS), figsize=(9, 3), sharex=True, sharey=True, layout="constrained"
    )
    for panel, target in zip(panels, TARGETS, strict=True):
        shown = {case.data: ratio for case, ratio in ratios.items() if case.target == target}
        bars = panel.barh(list(shown), list(shown.values()), color="#2b6cb0", height=0.65)
        panel.bar_label(bars, fmt="{:.1f}x", padding=3)
        panel.set(title=target, xscale="log", xlim=(1, 3 * max(ratios.values())))
        panel.xaxis.set_major_formatter("{x:g}x")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("Times as fast as the fastest peer: counting on one thread", fontsize=9)
    figure.savefig(path, metadata={"Date": None})
