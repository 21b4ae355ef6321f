import os
import zlib
from collections import Counter, defaultdict

import hypothesis
import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_limits

from shoal import _frameworks
from tests import backends

os.environ.setdefault("SHOAL_CACHE_DIR", str(backends.BUILD / "kernels"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
threadpool_limits(1, "blas")  # NumPy's and SciPy's threads would spin against the other test processes
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

EVERY_BACKEND = [*backends.PLAIN, *backends.SANITIZED]

# These have no sanitized tests, and the preloaded sanitizer cannot pass the exception that JAX starts with.
collect_ignore_glob = ["test_jax_*", "test_torch*"] if backends.is_sanitized() else []


def pytest_addoption(parser):
    parser.addoption("--backends", help=f"some of {','.join(EVERY_BACKEND)}; by default all that can run")
    parser.addoption("--thorough", action="store_true", help="every case of the sampled tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "sanitized: needs the sanitized test library")
    config.addinivalue_line("markers", "only(*prefixes): runs on the back ends whose names start so")
    config.addinivalue_line(
        "markers", "sampled(step): but for cpu, cuda and hip, a back end gets one case in so many"
    )
    config.addinivalue_line("markers", "thorough: and those back ends get none")


def why_not(name):
    if backends.is_sanitized() != (name in backends.SANITIZED):
        return "runs in the other pass of ./test"
    if name == "cpu-avx2" and "avx2" in backends.open_context("cpu").describe().split():
        return "it is this processor's best, and so runs as cpu"
    try:
        backends.open_context(name)
    except RuntimeError as error:
        return str(error)
    return None


def chosen_backends(config):
    named = config.getoption("backends")
    return named.split(",") if named else [name for name in EVERY_BACKEND if not why_not(name)]


def role_of(name):
    """An AMD GPU gets the tests and cases that are chosen for an NVIDIA one."""
    return "cuda" if name == "hip" else name


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only")
        chosen = chosen_backends(metafunc.config)
        names = [name for name in chosen if not only or role_of(name).startswith(only.args)]
        metafunc.parametrize("backend", names, indirect=True)


def belongs_to_this_pass(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "backend" not in parameters:
        return backends.is_sanitized() == bool(item.get_closest_marker("sanitized"))
    name, case = parameters["backend"], parameters.get("case")
    return isinstance(name, str) and (case is None or case.suits(role_of(name)))


def left_for_thorough(items):
    """Each test starts from another case, so that between them they reach every regime."""
    costly = defaultdict(list)
    for item in items:
        backend = item.callspec.params.get("backend", "") if hasattr(item, "callspec") else None
        if backend in (None, "cpu", "cuda", "hip"):
            continue
        if item.get_closest_marker("thorough"):
            yield item
        elif marker := item.get_closest_marker("sampled"):
            costly[item.originalname, marker.args[0], backend.rstrip("0123456789")].append(item)
    for (name, step, _), own in costly.items():
        first = zlib.crc32(name.encode()) % min(step, len(own))
        yield from (item for place, item in enumerate(own) if place % step != first)


def pytest_collection_modifyitems(config, items):
    items[:] = filter(belongs_to_this_pass, items)
    if not config.getoption("thorough"):
        left = set(left_for_thorough(items))
        items[:] = (item for item in items if item not in left)


@pytest.fixture
def backend(request, monkeypatch, record_property):
    """Sends NumPy arrays to each back end in turn."""
    adapter = backends.Backend(request.param)
    monkeypatch.setitem(_frameworks.adapters, "numpy", adapter)
    record_property("backend", request.param)
    return adapter


@pytest.fixture
def many_threads(backend):
    """A CPU shares out one matrix's right-hand sides only among four threads or more."""
    context = backend.context(None)
    if not backend.is_gpu:
        context.call("set_threads", 4)
    yield
    if not backend.is_gpu:
        context.call("set_threads", 0)


def pytest_terminal_summary(terminalreporter):
    passed = terminalreporter.stats.get("passed", [])
    counts = Counter(value for report in passed for key, value in report.user_properties if key == "backend")
    terminalreporter.section("back ends")
    for name in dict.fromkeys([*EVERY_BACKEND, *counts]):
        outcome = (
            f"{counts[name]} tests passed" if counts[name] else f"NOT RUN: {why_not(name) or 'not chosen'}"
        )
        terminalreporter.line(f"{name}: {outcome}")
    reasons = {
        report.longrepr[2].removeprefix("Skipped: ") for report in terminalreporter.stats.get("skipped", [])
    }
    for reason in sorted(reason for reason in reasons if "NOT RUN" in reason):
        terminalreporter.line(reason)
