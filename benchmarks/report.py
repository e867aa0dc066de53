"""Tables in Markdown, printed row by row."""


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def megabytes(n_bytes):
    return f"{n_bytes / 1e6:,.0f}"


def require_agreement(case, counts):
    if len(set(counts.values())) > 1:
        raise RuntimeError(f"the miners disagree on {case}: {counts}")
