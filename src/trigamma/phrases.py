"""Text that reaches the report, kept in both of its languages side by side."""

from typing import NamedTuple


class Phrase(NamedTuple):
    """The same statement in English and Chinese."""

    en: str
    zh: str

    def fill(self, **values: object) -> "Phrase":
        """Put values into the `{braces}`. A value that is a phrase follows the language."""
        en = {k: v.en if isinstance(v, Phrase) else v for k, v in values.items()}
        zh = {k: v.zh if isinstance(v, Phrase) else v for k, v in values.items()}
        return Phrase(self.en.format(**en), self.zh.format(**zh))


def join(phrases: list[Phrase], en: str = " ", zh: str = "") -> Phrase:
    """Run phrases together, with a separator for each language."""
    return Phrase(en.join(p.en for p in phrases), zh.join(p.zh for p in phrases))
