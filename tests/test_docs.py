"""The manual's examples run, and its links lead somewhere. scripts/check-packages runs the C program."""

import re
import subprocess
import sys

import pytest

from tests.test_process import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What the fragments of C take for granted.
DECLARED = """
#include <shoal.h>
#include <stdio.h>
shoal_context *context, *gpu;
shoal_array batch_sizes, widths, feature_offsets, rank_offsets, output_offsets, width_offsets;
shoal_array row_output_offsets, b_t_map, info;
void *centred_points, *axes_there, *spreads_there, *values, *data, *pivots, *handle;
int batch, count, n, sample_bits, cublasSgetrfBatched();
"""


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if examples(page, language)], ids=lambda p: p.name
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    code = "\n".join(examples(page, "python"))
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pages_with("c")
def test_c_examples_compile(page):
    for code in examples(page, "c"):
        program = code if "int main" in code else f"{DECLARED}void example(void) {{\n{code}}}"
        command = ["cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
        result = subprocess.run(command, input=program, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)
