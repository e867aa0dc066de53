"""The XML that tells a stock project about our app."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from apriori_home.grid.apps import API_VERSION, AppVersion, PlanClass
from apriori_home.grid.protocol import APP_NAME, DATA_FILE, RESULT_FILE, WORKUNIT_FILE, element

# This server never tells a host to drop a data file, so each goes this long after its last task came.
_STICKY_SECONDS = 7 * 86_400
# The server scales time limits by a host's speed. This keeps a card from counting as more than two cores.
_CPU_SHARE_OF_ARITHMETIC = 0.5


def tree(tag: str, /, *children: bytes, **fields: object) -> Element:
    """For the documents that are edited, as well as written."""
    return ElementTree.fromstring(element(tag, *children, **fields))


def serialized(root: Element) -> bytes:
    ElementTree.indent(root, "    ")
    # BOINC reads templates as text: a flag may have no space, and a macro none around it.
    text = ElementTree.tostring(root, encoding="unicode").replace(" />", "/>")
    return re.sub(r"\s*(<(OUTFILE_0|UPLOAD_URL)/>)\s*", r"\1", text).encode() + b"\n"


def set_field(parent: Element, tag: str, value: object) -> None:
    field = parent.find(tag)
    (SubElement(parent, tag) if field is None else field).text = str(value)


def named(parent: Element, tag: str, name: str) -> Element | None:
    return next((child for child in parent.findall(tag) if child.findtext("name", "").strip() == name), None)


def input_template() -> Element:
    return tree(
        "input_template",
        element("file_info", number=0),
        # Without no_delete, the first workunit to end would take the data file from the others.
        element("file_info", number=1, sticky=True, sticky_lifetime=_STICKY_SECONDS, no_delete=True),
        element(
            "workunit",
            element("file_ref", file_number=0, open_name=WORKUNIT_FILE),
            element("file_ref", file_number=1, open_name=DATA_FILE),
        ),
    )


def output_template(max_bytes: int) -> Element:
    return tree(
        "output_template",
        element(
            "file_info",
            element("name", b"<OUTFILE_0/>"),
            element("url", b"<UPLOAD_URL/>"),
            generated_locally=True,
            upload_when_present=True,
            max_nbytes=max_bytes,
        ),
        element(
            "result",
            element("file_ref", element("file_name", b"<OUTFILE_0/>"), open_name=RESULT_FILE),
            report_immediately=True,
        ),
    )


def plan_class_name(name: str | None) -> str:
    """Prefixed, since the project's other apps may have a class of the plain name."""
    return f"{APP_NAME}_{name}" if name else ""


def plan_class(needs: PlanClass) -> Element:
    major, minor = needs.min_compute_capability
    return tree(
        "plan_class",
        name=plan_class_name(needs.name),
        gpu_type="nvidia",
        cuda=True,
        min_nvidia_compcap=100 * major + minor,
        min_cuda_version=needs.min_cuda_version,
        min_gpu_ram_mb=needs.min_memory_bytes >> 20,
        gpu_ram_used_mb=needs.min_memory_bytes >> 20,
        ngpus=1,
        avg_ncpus=needs.cpus,
        cpu_frac=_CPU_SHARE_OF_ARITHMETIC,
    )


def version_description(version: AppVersion) -> Element:
    files = (
        element(
            "file",
            physical_name=file.path.name,
            logical_name=file.open_name,
            main_program=file == version.main_program,
        )
        for file in version.files
    )
    return tree("version", *files, api_version=API_VERSION, is_wrapper=version.under_boinc_wrapper)
