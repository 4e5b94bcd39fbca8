"""Where the bundled grammar, tasks and weights are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
GRAMMAR = _ROOT / "grammar" / "task.lark"
TASKS = _ROOT / "tasks"
MODELS = _PACKAGE / "weights"
PARSER = MODELS / "parser.zip"
