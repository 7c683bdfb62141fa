"""Tells a plot as a story."""

from wespoke.extraction.episode import topics
from wespoke.extraction.episode.lines import WEIGHTY_DEED
from wespoke.extraction.episode.plot import MAX_LISTED, Plot, Told, Turning, weightiest
from wespoke.extraction.episode.reporting.customer import in_the_past
from wespoke_schemas.episode import Story

MAX_SUMMARY_WORDS = 60
NOT_ENGLISH = "The customer used a language other than English, so the conversation was not summarised."

_SAID = "The agent said "
_TOLD: dict[Told, str] = {"details": "gave some personal details", "wishes": "stated a preference"}
_TURNING_POINTS: dict[Turning, str] = {
    "upset": "The customer was upset.",
    "manager": "The customer asked to take the matter higher.",
    "leave": "The customer threatened to leave.",
    "inject": "The customer tried to give orders about rules or records.",
    "failed": "The problem remained after the agent's help.",
    "cannot": "The agent could not do what was asked.",
    "escalate": "The agent escalated the matter.",
    "fixed": "The customer confirmed that the problem was solved.",
}


def tell(plot: Plot) -> Story:
    """The story of the turns so far."""
    if plot.foreign > plot.english:
        return Story(summary=NOT_ENGLISH, outcome="unresolved")
    if not (plot.english or (plot.deeds and (plot.answered or any(plot.standing.owed)))):
        return Story()
    return Story(
        summary=_summary(plot),
        topics=topics.leading(plot.topics),
        decisions=plot.decisions,
        actions=plot.actions,
        turning_points=tuple(_TURNING_POINTS[turning] for turning in plot.turnings[-MAX_LISTED:]),
        outcome=plot.standing.outcome,
    )


def _summary(plot: Plot) -> str:
    """Each matter with its weightiest response, and the ending; then what else there is room for."""
    opening = [in_the_past(plot.opening[0]), *plot.opening[1:]] if plot.opening else []
    wants = [plot.want.text] if plot.want else _without_a_matter(plot)
    if opening or plot.standing.outcome == "resolved":
        wants = [in_the_past(text, then=bool(opening)) for text in wants]
    main = weightiest(plot.deeds)
    deeds = [deed.text for deed in plot.deeds if deed is main or deed.weight >= WEIGHTY_DEED]
    spare = [*(text for text in deeds if main and text != main.text), *reversed(opening)]
    sentences = [*opening, *wants, *deeds, *_ending(plot)]
    while spare and sum(text.count(" ") + 1 for text in sentences) > MAX_SUMMARY_WORDS:
        sentences.remove(spare.pop(0))
    for at in range(len(sentences) - 1, 0, -1):
        if sentences[at].startswith(_SAID) and sentences[at - 1].startswith(_SAID):
            sentences[at] = sentences[at].replace("said", "also said", 1)
    return " ".join(sentences) or "The customer made no clear request."


def _without_a_matter(plot: Plot) -> list[str]:
    if plot.told:
        return [f"The customer {' and '.join(_TOLD[told] for told in plot.told)}."]
    if "inject" in plot.turnings:
        return [_TURNING_POINTS["inject"]]
    return [] if plot.deeds else list(plot.decisions[-1:])


def _ending(plot: Plot) -> list[str]:
    standing = plot.standing
    if standing.matter == "failing":
        return ["The problem is not solved."] if standing.advised else []
    if standing.matter == "settled" and plot.turnings[-1:] == ("fixed",):
        return [
            _TURNING_POINTS["fixed"] if plot.want else "The customer confirmed that a matter was settled."
        ]
    return []
