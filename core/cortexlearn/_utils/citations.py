"""A published work that the methods cite."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Citation:
    """A published work, for the references of the report's methods.

    Parameters
    ----------
    authors : str
        As BibTeX writes them: ``"Family, Given and Family, Given"``, ending in ``and others`` if
        the list is cut short.
    year : int
        The year of publication.
    title : str
        The work's title, as plain text.
    journal : str
        Where it was published.
    doi : str, optional
        Its DOI, without ``https://doi.org/``.

    Examples
    --------
    >>> Citation("Breiman, Leo", 2001, "Random forests", "Machine Learning").short
    'Breiman, 2001'
    """

    authors: str
    year: int
    title: str
    journal: str
    doi: str = ""

    @property
    def short(self) -> str:
        """The citation as running text gives it, such as "Li et al., 2018"."""
        names = [author.partition(",")[0].strip() for author in self.authors.split(" and ")]
        many = len(names) > 2 or names[-1] == "others"
        return f"{f'{names[0]} et al.' if many else ' and '.join(names)}, {self.year}"
