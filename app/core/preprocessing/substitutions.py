"""What new rows held that the fit has no number for: gaps, and values that it never saw."""

from dataclasses import dataclass, field

from app.core.errors import Notice, name_some, quote
from app.core.preprocessing.encoder import Encoder, Unseen
from app.core.preprocessing.missing import Filled


@dataclass(frozen=True)
class Substitutions:
    """Those of two sets of rows add up."""

    unseen: Unseen = field(default_factory=dict)
    filled: Filled = field(default_factory=Filled)

    def __add__(self, other: "Substitutions") -> "Substitutions":
        merged = {
            name: list(dict.fromkeys([*self.unseen.get(name, ()), *values]))
            for name, values in other.unseen.items()
        }
        return Substitutions(self.unseen | merged, self.filled + other.filled)

    def notices(self, encoder: Encoder) -> list[Notice]:
        notices = []
        for source in encoder.sources if self.unseen else ():
            if values := self.unseen.get(source.name):
                effect = "gaps" if source.levels else "none of its categories"
                message = (
                    f"The fit did not see these in column {quote(source.name)}, so they count as "
                    f"{effect}: {name_some(values)}. Check their spelling, or fit again."
                )
                notices.append(Notice("unseen_category", message))
        return notices + self.filled.notices(encoder)
