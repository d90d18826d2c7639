"""A setup as JSON values, and back. The keys are part of the file format."""

import numpy as np

from bann_desktop.data.checks import Finding
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.splits import SplitBy, SplitPlan
from bann_desktop.model.split import Split
from bann_desktop.model.target import Target
from bann_desktop.project.setup import Setup
from bann_desktop.project.storage.bulk import INTEGERS, NUMBERS, Fetch, Store, read_integers, read_numbers, store_array
from bann_desktop.support.saved import Json, checked, maybe, require


def encode_setup(setup: Setup, table: int, store: Store) -> Json:
    target, plan, split = setup.target, setup.plan, setup.split
    return {
        "table": table,
        "target": target
        and {"name": target.name, "positive": target.positive, "values": store_array(target.values, NUMBERS, store)},
        "findings": [
            {"column": found.column, "message": found.message, "sets_aside": found.sets_aside, "code": found.code}
            for found in setup.findings
        ],
        "overrides": dict(setup.overrides),
        "plan": plan and {"by": plan.by, "column": plan.column, "seed": plan.seed},
        "split": {
            "fit": store_array(split.fit, INTEGERS, store),
            "validation": store_array(split.validation, INTEGERS, store),
            "test": store_array(split.test, INTEGERS, store),
        },
    }


def decode_setup(saved: Json, loaded: LoadedTable, fetch: Fetch) -> Setup:
    rows = loaded.table.rows
    split = Split(*(read_integers(fetch(saved["split"][part]), 0, rows) for part in ("fit", "validation", "test")))
    target, plan = saved["target"], saved["plan"]
    if target is not None:
        values = read_numbers(fetch(target["values"]), rows)
        require(len(split.fit) > 0 and not np.isnan(values[np.concatenate([split.fit, split.validation])]).any())
        target = Target.of(loaded.table[target["name"]].name, values, maybe(str, target["positive"]))
    return Setup(
        loaded=loaded,
        findings=tuple(
            Finding(maybe(str, found["column"]), str(found["message"]), bool(found["sets_aside"]), str(found["code"]))
            for found in saved["findings"]
        ),
        target=target,
        overrides={name: bool(used) for name, used in saved["overrides"].items()},
        plan=plan and SplitPlan(SplitBy(plan["by"]), maybe(str, plan["column"]), checked(int, plan["seed"])),
        split=split,
    )
