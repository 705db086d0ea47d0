"""`python -m tkdash.demos` writes the simulated files in data/ again."""

from tkdash.demos.catalog import DEMOS, SimulatedFile
from tkdash.resources import DATA

for demo in DEMOS.values():
    for run in (demo.normal, *demo.runs):
        if isinstance(file := run.load, SimulatedFile):
            frame = file.simulate()
            stamped = frame.index.name is not None
            table = frame.reset_index() if stamped else frame
            with (DATA / file.name).open("w", encoding="utf-8", newline="") as output:
                output.write(",".join(table.columns) + "\n")
                if file.units:
                    output.write(",".join(file.units.get(tag, "") for tag in table.columns) + "\n")
                table.to_csv(
                    output, header=False, index=False, float_format="%.6g", lineterminator="\n"
                )
