"""What `run` says of the user's groups, once the machine has stopped."""

from collections.abc import Iterator
from typing import Any

from . import mail
from .export import PLATFORMS
from .model import Model, query
from .schema import Report
from .wording import cpu_list

GENERAL_COUNTER = "pmc"


def listings(report: Report) -> list[str]:
    """What the console has no room for: the source lines beside the samples, and the branches."""
    chosen = [
        [{name: value for name, value in first.items() if name != "registers"}, *others]
        for first, *others in mail.entries(report)
        if first.keys() & {"samples", "branches", "fault"}
    ]
    lines = mail.entry_lines(report, chosen, set())
    return ["", PLATFORMS[report["platform"]["kind"]], "", *lines, ""] if lines else []


def _zeros(report: Report) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    for result in report["results"]:
        for count in result.get("counts", []):
            if count["counter"].startswith(GENERAL_COUNTER) and not count["count"]:
                yield result, count


def _excuse(counter: str, counters: int, *, is_partial: bool) -> str | None:
    if not counters:
        return "the model lacks this event"
    if not counters >> int(counter.removeprefix(GENERAL_COUNTER)) & 1:
        return "the model gives this event only to other counters"
    return "the model has only some values of this event's extra register" if is_partial else None


def zeros_of_the_model(model: Model, report: Report) -> list[str]:
    """The firmware must not know that it runs on the model, so only the command can tell."""
    zeros = list(_zeros(report))
    selectors = {count["selector"] for _, count in zeros}
    rows = query("knows", model.description, *selectors) if selectors else []
    known = {
        (int(cpu), selector): (int(mask, 0), partly == "1") for cpu, selector, mask, partly in rows
    }
    cpus: dict[tuple[str, str, str], set[int]] = {}
    for result, count in zeros:
        counters, is_partial = known[result["cpu"], count["selector"]]
        if excuse := _excuse(count["counter"], counters, is_partial=is_partial):
            cpus.setdefault((result["id"], count["event"], excuse), set()).add(result["cpu"])
    return [
        f"{case}: {event} read 0 on {cpu_list(sorted(where))}, but {excuse}"
        for (case, event, excuse), where in cpus.items()
    ]
