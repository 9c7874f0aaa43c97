"""Count the injected violations that `audit` finds, and its false positives on clean screens.

python -m benchmarks.accuracy.audit [--count N] [--seed S] [--held-out]

Chromium renders each layout twice: accessible, then with violations. `inject_violations.js`
derives both from the page's styles. The checks were tuned on seeds 0 and 2.
"""

import base64
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random

import typer

from screenlens import Client
from screenlens.common.accessibility_rules import RULES
from screenlens.v1.common_pb2 import Finding
from screenlens_training.synthetic.browser import load_page, open_browser_session
from screenlens_training.synthetic.pages import iter_pages

_SCALES = (1.5, 2, 2.5, 3)
_ENCODINGS = ({"format": "png"}, *({"format": "jpeg", "quality": q} for q in (75, 92)))


@dataclass(frozen=True)
class Violation:
    rule: str
    boxes: list[list[int]]

    def matches_finding(self, finding: Finding) -> bool:
        x, y = (
            (finding.box.left + finding.box.right) / 2,
            (finding.box.top + finding.box.bottom) / 2,
        )
        inside = any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in self.boxes)
        return inside and finding.rule == self.rule


@dataclass(frozen=True)
class Case:
    image: bytes
    dump: bytes
    density: float
    violations: list[Violation]
    is_clean: bool


def generate_cases(count: int, seed: int, held_out: bool) -> Iterator[Case]:
    script, rng = Path(__file__).with_name("inject_violations.js").read_text(), Random(seed)
    phones = (
        page
        for page in iter_pages(seed, held_out)
        if (page.style, page.finish) == ("mobile", "screenshot") and page.width < page.height < 1000
        # Styles do not give the colour behind a map's place names.
        if 'data-kind="map"' not in page.markup
    )
    with (
        tempfile.TemporaryDirectory() as directory,
        open_browser_session(Path(directory)) as session,
    ):
        session.send("Runtime.evaluate", {"expression": script})
        for page in islice(phones, count):
            scale, encoding = rng.choice(_SCALES), rng.choice(_ENCODINGS)
            for faulty in (0, 1):
                load_page(session, replace(page, scale=scale))
                call = f"injectViolations({rng.getrandbits(32)}, {faulty}, {scale})"
                response = session.send("Runtime.evaluate", {"expression": call})
                injection = json.loads(response["result"]["value"])
                screenshot = session.send(
                    "Page.captureScreenshot", {**encoding, "optimizeForSpeed": True}
                )
                yield Case(
                    base64.b64decode(screenshot["data"]),
                    json.dumps(injection["dump"]).encode(),
                    160 * scale,
                    [Violation(**violation) for violation in injection["violations"]],
                    not faulty,
                )


def main(count: int = 100, seed: int = 1, held_out: bool = False) -> None:
    injected, detected, undecided, false_positives = (Counter[str]() for _ in range(4))
    inconclusive_count = unmatched_count = 0
    with Client() as client:
        for case in generate_cases(count, seed, held_out):
            response = client.audit(case.image, hierarchy=case.dump, density=case.density)
            for violation in case.violations:
                is_found = any(map(violation.matches_finding, response.findings))
                injected[violation.rule] += 1
                detected[violation.rule] += is_found
                undecided[violation.rule] += not is_found and any(
                    map(violation.matches_finding, response.cannot_tell)
                )
            if case.is_clean:
                false_positives.update(finding.rule for finding in response.findings)
                inconclusive_count += len(response.cannot_tell)
            else:
                unmatched_count += sum(
                    not any(violation.matches_finding(finding) for violation in case.violations)
                    for finding in response.findings
                )
    print(f"{'':<18}{'planted':>9}{'found':>9}{'cannot tell':>13}{'false, on clean':>17}")
    for rule in RULES:
        print(
            f"{rule:<18}{injected[rule]:>9}{detected[rule]:>9}{undecided[rule]:>13}{false_positives[rule]:>17}"
        )
    print(f"Found {detected.total() / injected.total():.1%} of {injected.total()} faults")
    print(
        f"On {count} clean screens: {false_positives.total()} false findings, "
        f"{inconclusive_count} cannot tell"
    )
    print(f"On {count} faulty screens: {unmatched_count} findings of no planted fault")


if __name__ == "__main__":
    typer.run(main)
