"""The recipe of the ready models `cg` and `pc`, whose given entity types are OPTIONAL.

    python scripts/build_models.py DATA [NAME...] [-o FOLDER]

DATA holds corpora/{cg,pc}/train. The models name the bundled parser by its checksum, so they must
be built again whenever it changes.
"""

import sys
from dataclasses import replace
from pathlib import Path

from measuring import Data, data_arguments, table

import eventmine_dsl as emdsl
from eventmine_dsl import resources, storage
from eventmine_dsl.files import write_atomically

NAMES = ("cg", "pc")
MOST_BYTES = 12_000_000


def build(name: str, data: Data, folder: Path) -> tuple[object, ...]:
    task = replace(emdsl.load_task(f"{name}-optional"), name=name)
    if {*task.optional} != {*emdsl.load_task(name).gold}:
        sys.exit(f"the OPTIONAL types of `{name}-optional` must be the GOLD types of `{name}`")
    corpus = data.corpus(name, "train")
    packed = storage.dumps(emdsl.train(task, corpus), with_bundled_parser=False)
    if len(packed) > MOST_BYTES:
        sys.exit(f"`{name}` has {len(packed):,} bytes, over the limit of {MOST_BYTES:,}")
    record = storage.loads(packed).record
    write_atomically(folder / f"{name}.emdsl", packed)
    return f"`{name}`", len(corpus), record.events, f"{record.threshold:g}", len(packed) / 1e6


def main() -> None:
    cli = data_arguments(__doc__)
    cli.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    cli.add_argument("-o", "--output", type=Path, help="by default, the package's weights folder")
    arguments = cli.parse_intermixed_args()
    if not {*arguments.names} <= {*NAMES}:
        cli.error(f"the models are {', '.join(NAMES)}")
    if arguments.documents and not arguments.output:
        cli.error("a trial must not replace the bundled models: give -o FOLDER")
    data, folder = Data(arguments.data, arguments.documents), arguments.output or resources.MODELS
    rows = (build(name, data, folder) for name in arguments.names or NAMES)
    table("Ready models", ("Model", "Documents", "Events", "Threshold", "MB"), rows)


if __name__ == "__main__":
    main()
