"""Times the same CUDA operations through each Python binding and through C."""

import faulthandler
import os
import tempfile

from bindings import catalog


def main() -> None:
    faulthandler.enable()  # A binding that crashes the process still leaves a traceback.
    with tempfile.TemporaryDirectory(prefix="perfbot-triton-") as triton_cache:
        # Set before the driver starts, which reads its variable only once.
        os.environ["CUDA_CACHE_DISABLE"] = "1"
        os.environ["CUPY_CACHE_IN_MEMORY"] = "1"
        os.environ["TRITON_CACHE_DIR"] = triton_cache
        catalog.suite().main()


if __name__ == "__main__":
    main()
