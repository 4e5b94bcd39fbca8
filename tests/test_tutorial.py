import os
import re
import subprocess
import sys
from pathlib import Path

from eventmine_dsl.formats.corpus import read_corpus

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL))


def test_the_tutorial_leads_from_annotations_to_events_in_plain_text(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["sh", "-exc", blocks("sh")],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr

    quoted = blocks("text").splitlines()
    assert quoted and set(quoted) <= set((tmp_path / "my.task").read_text().splitlines())
    _, second = read_corpus(tmp_path / "predicted")
    assert {
        (event.type, role, second.text_of(second.mention_of(target)))
        for event in second.events
        for role, target in event.arguments
    } >= {("Negative_regulation", "Cause", "Imatinib"), ("Negative_regulation", "Theme", "binding")}
    assert "Imatinib" in (tmp_path / "events.html").read_text(encoding="utf-8")
    assert (tmp_path / "predicted" / "annotation.conf").is_file()
