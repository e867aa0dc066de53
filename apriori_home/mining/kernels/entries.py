"""The kernels that Python calls."""

from apriori_home.mining.kernels.layout import Node, Workspace
from apriori_home.mining.kernels.probing import estimate_family, probe_branches
from apriori_home.mining.kernels.reporting import report
from apriori_home.mining.kernels.search import branches_within_lengths, descend, search_branches
from apriori_home.mining.kernels.tables import build_root
from apriori_home.mining.kernels.text import write_lines
from apriori_home.native.language import kernel


@kernel
def build_child(space: Workspace, parent: Node, branch: int, child: Node) -> int:
    return descend(space, parent, branch, child)


@kernel
def end_of_branches(space: Workspace, node: Node) -> int:
    return branches_within_lengths(space, node)


@kernel
def report_family(space: Workspace, support: int, n_fixed: int, n_perfect: int) -> int:
    report(space, support, n_fixed, n_perfect)
    return 0


ENTRIES = (
    build_child,
    build_root,
    end_of_branches,
    estimate_family,
    probe_branches,
    report_family,
    search_branches,
    write_lines,
)
