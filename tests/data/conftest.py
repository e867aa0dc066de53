from itertools import pairwise

import pytest

from apriori_home.data.reading import read


@pytest.fixture(scope="session")
def baskets():
    """Reads a source, checks what the engine relies on, and gives each basket's labels joined by '|'."""

    def read_baskets(source, **options):
        data = read(source, **options)
        rows, labels = data.rows, data.labels.to_pylist()
        assert (rows.offsets.dtype, rows.items.dtype, rows.weights.dtype) == ("int64", "int32", "int32")
        assert rows.offsets[0] == 0 and rows.offsets[-1] == len(rows.items)
        items = rows.items.tolist()
        assert set(items) == set(range(rows.n_items)) and len(set(labels)) == len(labels) == rows.n_items
        found = [items[start:stop] for start, stop in pairwise(rows.offsets.tolist())]
        assert all(basket == sorted(set(basket)) for basket in found) and len(found) == len(data)
        return ["|".join(labels[item] for item in basket) for basket in found]

    return read_baskets


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")

    def save(content, name="data.csv"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
