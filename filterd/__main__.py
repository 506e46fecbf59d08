"""Sets the process up, before anything costly is imported, and runs the command."""

import gc
import os
import sys


def main() -> None:
    # The vectors are small: BLAS threads would only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Or pydantic would read every installed package's metadata, in search of plugins of its own.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Importing makes many objects and no garbage. A short command never reaches this many.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    from filterd.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()  # Or the interpreter would search them all once more on its way out.
    sys.exit(status)


if __name__ == "__main__":
    main()
