"""A loss's figures in the units that its users speak of: percent and points for a share, plain numbers otherwise."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lossaudit.words import enough_digits, name_words, number

if TYPE_CHECKING:
    from lossaudit.spec.plan import Loss

_RESOURCES = {"cost", "costs", "price", "usd", "dollars", "latency", "time", "runtime", "duration", "seconds", "ms"}
_RESOURCES |= {"tokens", "memory", "energy", "flops", "throughput"}
_ERRORS = {"loss", "error", "err", "mae", "mse", "rmse", "mape", "accuracy", "acc", "score"}
_MOST_DECIMALS = 10
# So that 82 of 800 is 10.3 points however it was summed, here and in the page's script.
TIES_UP = 1 + 1e-13


def is_share(loss: "Loss") -> bool:
    """Whether its figure is a part of a whole, as accuracy is. AUC and Brier lie in [0, 1] too, and are not."""
    # The terminal imports this module, and --help must not wait for the catalogue and numpy.
    from lossaudit.spec.catalogue.usual_names import usual_name

    if not loss.metric.is_reported_as_is or loss.row_bounds(None) != (0, 1):
        return False
    if loss.kind is None or loss.spec.mean == "win-rate":
        return loss.reported_higher_is_better or usual_name(loss.name) is not None or "rate" in loss.name.lower()
    return loss.kind.zero_one is not None or (loss.kind.higher_is_better and loss.kind.in_percent)


def is_resource(loss: "Loss") -> bool:
    """Whether its name is that of something that a model uses up, which is traded against the quality of its work."""
    words = set(name_words(loss.name))
    return loss.kind is None and bool(words & _RESOURCES) and not words & _ERRORS


@dataclass(frozen=True)
class Units:
    """
    >>> Units(is_share=True).values(0.71, 0.79), Units(is_share=True).size(0.02)
    (['71.0%', '79.0%'], '2 points')
    >>> Units(is_share=True).values(0.99991, 0.99994), Units().values(1.5, 1234.56)
    (['99.991%', '99.994%'], ['1.5', '1235'])
    """

    is_share: bool = False

    @classmethod
    def of(cls, loss: "Loss") -> "Units":
        return cls(is_share(loss))

    def values(self, *figures: float, unlike: tuple[float, ...] = ()) -> list[str]:
        """Figures of the loss, with the digits that tell them from each other and from those in `unlike`."""
        return [text + "%" * (self.is_share and text[-1].isdigit()) for text in self._numbers(figures, unlike)]

    def size(self, difference: float) -> str:
        """An amount that a user gave, such as a margin."""
        text = number(abs(difference) * (100 if self.is_share else 1), 6)
        return f"{text} {'point' if text == '1' else 'points'}" if self.is_share else text

    def change(self, worse_by: float | None, ends: tuple[float, float], unlike: tuple[float, ...] = ()) -> list[str]:
        """How much worse or better one model is, then the range of that unless it is a single number.

        >>> Units(is_share=True).change(0.08, (-0.0038, 0.1646))
        ['8.0 points worse', 'from 16.5 worse to 0.4 better']
        >>> Units().change(-0.25, (-math.inf, -0.125))
        ['0.25 better', 'at least 0.125 better']
        """
        least, most = ends
        sizes = (abs(worse_by or 0), abs(most), abs(least))
        centre, worst, best = self._numbers(sizes, (0, *map(abs, unlike)), apart=False)
        worst, best = (
            f"{text} {_side(end)}" if end else "no difference" for text, end in ((worst, most), (best, least))
        )
        if math.isinf(least) and math.isinf(most):
            reach = "it could be any size"
        elif math.isinf(most):
            reach = f"at least {best}" if least > 0 else f"at best {best}"
        elif math.isinf(least):
            reach = f"at least {worst}" if most < 0 else f"at worst {worst}"
        else:
            reach = f"from {worst} to {best}"
        if worse_by is None:
            return [f"the difference{' in points' * self.is_share} is unknown", reach]
        found = f"{centre}{' points' * self.is_share} {_side(worse_by)}" if worse_by else "no difference"
        return [found] if least == most else [found, reach]

    def _numbers(self, figures: tuple[float, ...], unlike: tuple[float, ...], apart: bool = True) -> list[str]:
        others = (*unlike, *figures) if apart else unlike
        known = [(one, other) for one in figures for other in others if math.isfinite(one - other)]
        pairs = [pair for pair in known if not math.isclose(*pair, rel_tol=1e-9, abs_tol=1e-13 * self.is_share)]
        if not self.is_share:
            digits = enough_digits(pairs, least=4 if apart else 3)
            return [number(figure, digits) for figure in figures]
        decimals = 1
        while decimals < _MOST_DECIMALS and any(f"{a:.{decimals}%}" == f"{b:.{decimals}%}" for a, b in pairs):
            decimals += 1
        return [
            f"{100 * each * TIES_UP + 0.0:.{decimals}f}" if math.isfinite(each) else number(each) for each in figures
        ]


def _side(worse_by: float) -> str:
    return "worse" if worse_by > 0 else "better"
