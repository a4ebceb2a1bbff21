"""Reads prose into claims. It starts from numbers, names and comparing words, and skips the words between.

A sentence may leave open which loss, slice or model it means. It fails only if it is wrong on every reasonable
reading, and passes only on a reading that its words or its numbers point to. A number fits where the figure prints so,
rounded or cut off.

- Where it names the model and the loss in known words, any number or comparison is checked.
- With other words too, or only part of a name, a number must fit or be within 10% of the figure, and all readings of a
  comparison must agree.
- Narrowed by ordinary words, as in "on long inputs", a comparison must hold on every slice.
- Where it may be about something else ("on SQuAD", "distilled A"), a number must fit, or differ in one inner digit or
  by two swapped digits. A comparison needs a number in it that fits. Once a number of three digits fits "on SQuAD",
  that name stands for the audited data in the rest of the document.
- Where it names no model, a number or a gap must fit, with few other figures near it.

"It" is the subject of the clause or sentence before. "Our model" is the one that the document calls "our A" or marks
"(ours)", or the model of the section. Hopes, closeness with no margin, a comparison of one slice or loss with another,
a confidence interval, the order after "followed by", and a sentence that the next one takes back are unchecked.
"""

from lossaudit.documents.sentences.given_claim import read_claim
from lossaudit.documents.sentences.prose import Prose

__all__ = ["Prose", "read_claim"]
