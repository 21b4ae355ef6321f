"""`python -m shoal` says what Shoal can use here, and why it cannot use the rest."""

from collections.abc import Iterator

import shoal
from shoal._library import PATH, Context, cache_folder


def _about(device: str) -> Iterator[str]:
    try:
        lines = Context(device).describe().splitlines()
        if device != "cpu":  # only the compiler can tell whether it knows the GPU
            shoal.precompile(shoal.det, (2, 2), device=device)
    except RuntimeError as error:
        reason = str(error).split(": ", 1)[-1].removeprefix(f"cannot use {device}: ")
        yield f"{device} is not in use: {reason}"
    else:
        yield from (device, *(f"  {line}" for line in lines))


def report() -> Iterator[str]:
    yield f"Shoal {shoal.__version__}, in {PATH}"
    for device in dict.fromkeys([*shoal.devices(), "cuda:0", "hip:0"]):
        yield from _about(device)
    try:
        yield f"kernel cache: {cache_folder()}"
    except RuntimeError as error:
        yield f"the kernel cache is not in use: {str(error).split(': ', 1)[-1]}"


if __name__ == "__main__":
    print(*report(), sep="\n")
