"""The flash that a whole program needs beyond a model's size, for docs/exports.md.

python benchmarks/flash.py    # it needs arm-none-eabi-gcc and avr-gcc
"""

import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

from tabulate import tabulate
from timings.measure import NSVN, process, table

from nsvn_cli import load_model

ARM = "arm-none-eabi-gcc -mthumb --specs=nano.specs --specs=nosys.specs"
CHIPS = {
    "Cortex-M4F": f"{ARM} -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "Cortex-M0": f"{ARM} -mcpu=cortex-m0",
    "ATmega328P": "avr-gcc -mmcu=atmega328p",
}
CALL = """#include "m.h"
float row[M_INPUTS], out[M_OUTPUTS];
int main(void) { return m_predict(row, out); }
"""


def flash(compiler, source):
    Path("main.c").write_text(source)
    command = f"{compiler} -Os -Wl,--gc-sections main.c -lm -o main.elf"
    subprocess.run(command.split(), check=True, capture_output=True)
    text, data = subprocess.check_output(["size", "main.elf"], text=True).split()[6:8]
    return int(text) + int(data)


def added(frame):
    frame.to_csv("m.csv", index=False)
    process(NSVN, "train", "m.csv", "--size", "4kB", "--target", "label")
    process(NSVN, "export", "m.nsvn", "--out", "m.h")
    size = load_model("m.nsvn").n_bytes_
    for compiler in CHIPS.values():
        yield (
            flash(compiler, CALL) - flash(compiler, "int main(void) { return 0; }") - size
        ) / 1000


if __name__ == "__main__":
    plain = table(2000)
    dated = plain.assign(x0=(1.7e9 + 3e7 * plain.x0).astype("datetime64[s]"))
    dated["label"] = (dated.x0.dt.month > 6) ^ (plain.x1 > 0)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = list(zip(CHIPS, list(added(plain)), list(added(dated))))
    print(tabulate(rows, ["chip", "kB added", "with a date"], "github", floatfmt=".1f"))
