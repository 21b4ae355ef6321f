"""Every function, constant and structure that src/device declares by hand agrees with the vendor's header."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.kernel_families import SOURCES
from tests.vendors import toolkits


class Interface(NamedTuple):
    ours: list[str]
    theirs: str
    symbols: str
    names: dict[str, str]  # the vendor's, for constants and structures that Shoal names otherwise


# Each row is Shoal's name, CUDA's and HIP's.
COMMON = [
    ("VENDOR_OUT_OF_MEMORY", "CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory"),
    ("CAPTURE_MODE_RELAXED", "CU_STREAM_CAPTURE_MODE_RELAXED", "hipStreamCaptureModeRelaxed"),
    ("ALLOCATION_TYPE_PINNED", "CU_MEM_ALLOCATION_TYPE_PINNED", "hipMemAllocationTypePinned"),
    ("LOCATION_TYPE_DEVICE", "CU_MEM_LOCATION_TYPE_DEVICE", "hipMemLocationTypeDevice"),
    ("POOL_RELEASE_THRESHOLD", "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD", "hipMemPoolAttrReleaseThreshold"),
    ("pool_properties", "CUmemPoolProps", "hipMemPoolProps"),
]
FIELDS = {
    "pool_properties": {
        "allocation_type": "allocType",
        "handle_types": "handleTypes",
        "location_type": "location.type",
        "location_id": "location.id",
    },
    "device_properties": {"target": "gcnArchName"},
    "memory_properties": {"type": "type", "device": "device", "is_managed": "isManaged"},
}

CUDA = Interface(["vendor_api.h", "cuda_api.h"], "cuda.h", "cuda_symbols", {row[0]: row[1] for row in COMMON})
HIP = Interface(
    ["vendor_api.h", "hip_api.h"],
    "hip/hip_runtime_api.h",
    "hip_symbols",
    {row[0]: row[2] for row in COMMON}
    | {"device_properties": "hipDeviceProp_tR0600", "memory_properties": "hipPointerAttribute_t"},
)
NVRTC = Interface(
    ["compiler_api.h"],
    "nvrtc.h",
    "nvrtc_symbols",
    {
        "COMPILER_OUT_OF_MEMORY": "NVRTC_ERROR_OUT_OF_MEMORY",
        "COMPILER_INVALID_OPTION": "NVRTC_ERROR_INVALID_OPTION",
    },
)
HIPRTC = Interface(
    ["compiler_api.h"],
    "hip/hiprtc.h",
    "hiprtc_symbols",
    {
        "COMPILER_OUT_OF_MEMORY": "HIPRTC_ERROR_OUT_OF_MEMORY",
        "COMPILER_INVALID_OPTION": "HIPRTC_ERROR_INVALID_OPTION",
    },
)
CUSOLVER = Interface(["cusolver_api.h", "cusolver_symbols.h"], "cusolverDn.h", "cusolver_symbols", {})


def declarations(interface):
    text = "".join((SOURCES / "device" / name).read_text() for name in interface.ours)
    return re.sub(r"^#.*", "", text, flags=re.MULTILINE)


def claims_about(text, interface):
    table = re.search(rf"{interface.symbols}\[\] = (.*?);", text, re.DOTALL)[1]
    functions = re.findall(r'\{"(\w+)", &([\w.[\]]+)\}', table)
    assert len(functions) == table.count("&")
    for name, pointer in functions:
        yield f"same_call(std::decay_t<decltype(ours::{pointer})>{{}}, {name})"
        # A header renames a function whose first version, still exported, takes other arguments.
        yield f'std::string_view(SPELLING({name})) == "{name}"'
    for name in re.findall(r"(\w+) = \d", text):
        yield f"int(ours::{name}) == int(::{interface.names.get(name, name)})"
    for name in re.findall(r"\} (\w+_properties);", text):
        ours, theirs = f"ours::{name}", interface.names[name]
        for our_field, their_field in FIELDS[name].items():
            yield f"offsetof({ours}, {our_field}) == offsetof({theirs}, {their_field})"
            yield f"same_abi<decltype({ours}::{our_field}), decltype({theirs}{{}}.{their_field})>()"


def complaints_about(text, interface, headers):
    program = [
        "#define __HIP_PLATFORM_AMD__",
        "#define QUOTED(name) #name",
        "#define SPELLING(name) QUOTED(name)",
        "#include <string_view>",
        (headers / interface.theirs).read_text().replace("__cplusplus", "WITH_OVERLOADS"),  # as C sees it
        '#include "same_abi.hpp"',
        f"namespace ours {{ struct library_symbol {{ const char *name; void *pointer; }};\n{text}}}",
        *(f'static_assert({claim}, R"({claim})");' for claim in claims_about(text, interface)),
    ]
    folder = Path(toolkits.__file__).parent
    command = ["c++", "-std=c++17", "-fsyntax-only", "-w", "-I", folder, "-I", headers, "-xc++", "-"]
    return subprocess.run(command, input="\n".join(program), capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("interface", "headers"),
    [
        pytest.param(CUDA, toolkits.cuda_headers, id="cuda"),
        pytest.param(NVRTC, toolkits.cuda_headers, id="nvrtc"),
        pytest.param(CUSOLVER, toolkits.cuda_headers, id="cusolver"),
        pytest.param(HIP, toolkits.rocm_headers, id="hip"),
        pytest.param(HIP, toolkits.newest_hip_headers, id="newest-hip"),
        pytest.param(HIPRTC, toolkits.rocm_headers, id="hiprtc"),
    ],
)
def test_declarations_agree(interface, headers):
    complaints = complaints_about(declarations(interface), interface, headers())
    assert not complaints, complaints


def test_mistakes_are_noticed():
    mistakes = [
        ("WARP_SIZE = 10", "WARP_SIZE = 11", "WARP_SIZE"),
        ("size_t bytes, void *pool", "int bytes, void *pool", "cuMemAllocFromPoolAsync"),
        ("(*pop_context)(void **context)", "(*pop_context)(void)", "cuCtxPopCurrent_v2"),
        ("cuCtxPushCurrent_v2", "cuCtxPushCurrent", "cuCtxPushCurrent"),
        ("location_type, location_id", "location_id, location_type", "location_id"),
        ("reserved[64]", "reserved[56]", "cuMemPoolCreate"),
    ]
    text = declarations(CUDA)
    for right, wrong, _ in mistakes:
        text = text.replace(right, wrong)
    complaints = complaints_about(text, CUDA, toolkits.cuda_headers())
    for _, _, name in mistakes:
        assert re.search(f"assertion failed.*{name}", complaints)
