"""Tells a plot as a story."""

from wespoke.extraction.episode import topics
from wespoke.extraction.episode.customer import in_the_past
from wespoke.extraction.episode.lines import WEIGHTY_DEED
from wespoke.extraction.episode.plot import MAX_LISTED, Plot, Turning
from wespoke_schemas.episode import Story

MAX_SUMMARY_WORDS = 60
NOT_ENGLISH = "The customer used a language other than English, so the conversation was not summarised."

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
    if not (plot.english or any(plot.standing.owed) or (plot.answered and plot.deeds)):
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
    """The first matter, the weightiest response and the ending; then what else there is room for."""
    wants = [line.text for line in plot.wants] or _without_a_matter(plot)
    if len(wants) > 1 or plot.standing.outcome == "resolved":
        wants = [in_the_past(text, also=number > 0) for number, text in enumerate(wants)]
    main = max(reversed(plot.deeds), key=lambda deed: deed.weight, default=None)
    deeds = [deed.text for deed in plot.deeds if deed is main or deed.weight >= WEIGHTY_DEED]
    ending = _ending(plot)
    if plot.wants and plot.decisions and not ending and (main is None or main.weight < WEIGHTY_DEED):
        ending = [plot.decisions[-1]]
    sentences = [*wants, *deeds, *ending]
    for spare in (*(text for text in deeds if main and text != main.text), *wants[1:]):
        if sum(text.count(" ") + 1 for text in sentences) > MAX_SUMMARY_WORDS:
            sentences.remove(spare)
    return " ".join(sentences)


def _without_a_matter(plot: Plot) -> list[str]:
    if plot.told:
        *others, last = (key.replace("_", " ") for key in plot.told)
        return [f"The customer gave personal details ({', '.join([*others, last])})."]
    if plot.decisions:
        return [plot.decisions[-1]]
    if "inject" in plot.turnings:
        return [_TURNING_POINTS["inject"]]
    return [] if plot.deeds else ["The customer raised no problem or request."]


def _ending(plot: Plot) -> list[str]:
    standing = plot.standing
    if standing.matter == "failing":
        return ["The problem is not solved."] if standing.advised else []
    if standing.matter == "settled" and plot.turnings[-1:] == ("fixed",):
        return [_TURNING_POINTS["fixed"]]
    return []
