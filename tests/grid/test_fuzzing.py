"""Seeded damage to what each of our parsers reads. APRIORI_FUZZ_ROUNDS makes the run longer."""

import asyncio
import hashlib
import json
import os
import random
import re
import struct
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from apriori_home.grid.dataset import decode_rows
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import element
from apriori_home.grid.workunit import Workunit
from apriori_server.builtin.contact import parse_contact
from apriori_server.builtin.uploads import Uploads
from apriori_validator.checking import check_result, digest
from apriori_validator.recounting import Recounter
from apriori_validator.tallying import tally
from grid.support import made_workunit, mined_locally, result_of
from shared_data import shared_file

ROUNDS = int(os.environ.get("APRIORI_FUZZ_ROUNDS", 2000))
WORDS = [
    *(
        b"",
        b"-1",
        b"0",
        b"1e999",
        b"nan",
        b"9" * 5000,
        b"2147483648",
        b"0.5",
        b"../..",
        b"\0",
        b"\xff",
        b"%s",
    ),
    *(
        b"<",
        b">",
        b"&",
        b"<a>" * 50,
        b"<![CDATA[",
        b"<stderr_out>",
        b"</stderr_out>",
        b"<data>\n",
        b"<?xml?>",
    ),
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2**31,
    2**64,
    10**400,
    0.5,
    float("inf"),
    "",
    "f" * 20_000,
    [],
    [[]],
    [0] * 2000,
    {},
]


def damaged(content, chance):
    """Bytes overwritten, cut, repeated or spliced, and numbers and names swapped for awkward ones."""
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(content) + 1)
        stop = start + chance.choice([0, 1, 1, 4, 40])
        if chance.random() < 0.5 and (word := re.search(rb"(?<=>)[\w.-]+(?=<)", content[start:])):
            start, stop = start + word.start(), start + word.end()
        content[start:stop] = chance.choice(
            [chance.choice(WORDS), chance.randbytes(1), content[start:stop] * 3]
        )
    return bytes(content[: chance.randrange(len(content) + 1)] if chance.random() < 0.05 else content)


def with_an_awkward_value(content, chance):
    """The header stays JSON, so that the damage reaches what reads its fields."""
    start = content.index(b"\n") + 5
    (length,) = struct.unpack_from(">I", content, start - 4)
    node = header = json.loads(content[start : start + length])
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or chance.random() < 0.2:
            break
        node = node[key]
    node[key] = chance.choice(VALUES)
    text = json.dumps(header).encode()
    return content[: start - 4] + struct.pack(">I", len(text)) + text + content[start + length :]


@pytest.mark.parametrize("listing", [True, False])
def test_files(listing):
    workunit, data = made_workunit(listing=listing, min_count=14, target="closed")
    recounter = Recounter(type("Grid", (), {"read_data": lambda _: data}))

    def validate(content):
        result = check_result(content, workunit)
        return recounter.falsehood(result), digest(result), tally(result.mined, 1)

    chance, refused = random.Random(7), 0
    result = result_of(workunit, data).encode()
    for content, read in [(data, decode_rows), (workunit.encode(), Workunit.decode), (result, validate)]:
        for length in range(len(content)):
            with pytest.raises(MalformedError):
                read(content[:length])
        for _ in range(ROUNDS):
            try:
                read(chance.choice([damaged, with_an_awkward_value])(content, chance))
            except MalformedError:
                refused += 1
    assert ROUNDS < refused < 3 * ROUNDS


def test_scheduler_requests(bench):
    bench.submit(workunits=20)
    host, chance, statuses = bench.host(), random.Random(3), set()
    host.fetch(wanted=1)
    bodies = [
        re.sub(
            rb"(?<=<authenticator>)[^<]*",
            host.key.encode(),
            shared_file(f"boinc/captures/{name}").read_bytes(),
        )
        for name in ("sched_request_report_malformed.xml", "sched_request_first_gpu.xml")
    ]
    bodies = [re.sub(rb"(?<=<hostid>)[^<]*", b"%d" % host.id, body) for body in bodies]
    for number in range(ROUNDS):
        body = damaged(chance.choice(bodies), chance)
        with suppress(MalformedError):
            parse_contact(body)
        if number % 4 == 0:
            statuses.add(bench.http.post("scheduler", content=body).status_code)
    assert statuses == {200, 400}


@pytest.mark.parametrize("small_bytes", [0, 8192])
def test_uploads(bench, monkeypatch, small_bytes):
    monkeypatch.setattr("apriori_server.builtin.uploads.SMALL_BYTES", small_bytes)
    uploads = Uploads(bench.database, bench.project.uploads)
    bench.submit()
    host, chance = bench.host(trusted=True), random.Random(5)
    (task,) = host.fetch()
    content, stored = task.result().encode(), bench.project.uploads / task.name
    fields = {"nbytes": len(content), "md5_cksum": hashlib.md5(content).hexdigest(), "offset": 0}
    file = element("file_info", name=task.name, xml_signature=task.upload_key)
    header = element("file_upload", file, **fields) + b"<data>\n"

    async def in_pieces(body):
        size = chance.choice([7, 100, len(body) + 1])
        for start in range(0, len(body), size):
            yield body[start : start + size]

    async def statuses():
        for _ in range(ROUNDS // 2):
            body = damaged(header, chance) + chance.choice([content, damaged(content, chance)])
            reply = await uploads.receive(in_pieces(body))
            assert {path.name.partition(".")[0] for path in stored.parent.iterdir()} <= {task.name}
            assert not stored.exists() or stored.read_bytes() == content
            stored.unlink(missing_ok=True)
            yield ElementTree.fromstring(reply).findtext("status")

    async def all_statuses():
        return {status async for status in statuses()}

    assert asyncio.run(all_statuses()) == {"-1", "0", "1"}
    assert [kept and bytes(kept) for (kept,) in bench.sql("SELECT content FROM tasks")] in ([None], [content])
    host.hand_in(task)
    bench.settle()
    assert sorted(bench.job().itemsets()) == mined_locally(min_count=6)
