from wespoke.masking.state import MaskState


def talk(masker, *lines):
    """The masked text of each line. A line that starts with "A: " is the agent's."""
    state, texts = MaskState(), []
    for line in lines:
        role = "agent" if line.startswith("A: ") else "customer"
        masked, state = masker.mask(state, role, line.removeprefix("A: "))
        texts.append(masked.text)
    return texts
