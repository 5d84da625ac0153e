"""What a team's config says about how its files are written."""

from typing import NamedTuple


class Conventions(NamedTuple):
    date_order: str = ""
    """Settles the likes of 03/04/2025 where a file's other dates do not."""
    date_separator: str = ""
    section_titles: tuple[tuple[str, str], ...] = ()
    """Pairs of a section's kind and the team's own title for it."""

    def title_of(self, kind: str) -> str:
        from memorybank.markdown.sections import TITLES

        return dict(self.section_titles).get(kind, TITLES[kind])

    def kind_of(self, title: str) -> str:
        from memorybank.markdown.sections import section_kind
        from memorybank.words.normal import heading_words

        own = (kind for kind, name in self.section_titles if heading_words(name) == heading_words(title))
        return next(own, "") or section_kind(title)


USUAL = Conventions()
