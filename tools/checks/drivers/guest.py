"""Calls each scenario's `prepare()`, if it has one, on the host, or its `run()` in the VM."""

import importlib
import sys
import traceback

from . import scenarios


def main(stage: str, *names: str) -> int:
    failed = False
    for name in names:
        scenario = importlib.import_module(f"{scenarios.__name__}.{name}")
        if stage == "prepare":
            getattr(scenario, "prepare", lambda: None)()
            continue
        print(f"== {name}")
        try:
            scenario.run()
        except Exception:
            traceback.print_exc()
            print(f"== {name} FAILED")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
