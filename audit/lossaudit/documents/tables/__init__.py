"""Ties the numbers of tables and model cards to the data, and reads them into claims.

A heading, a caption or a line that introduces a table can supply the loss, the slice or the model. These are left
unchecked, since they may be about other data:

- a model that has several numbers for one loss, in settings that the data does not know;
- a table under a title such as "On the training set", "Related work", "Improvement over A" or "p-values";
- a number whose mark, footnote or "Source" column says that it is from other work or data;
- a table that agrees with no slice, under a title of its own, where the other tables are each of a slice;
- a table that disagrees with another in most cells, under a title that names nothing in the data.

`91.2` is a percentage or a fraction, as most of its column agrees with the data, unless a `%` in the cell or its
header decides. `190/200 (95.0%)` is 95.0%, and `$0.56` is 0.56. `~91.2` is right if the mean prints so, wrong if it is
off by over 10 in the last digit, and else unchecked. `86.0 / 0.50` under `Accuracy / Log loss` is a value for each.

`Avg` is unchecked if a slice beside it is not in the data. `Avg (MMLU)` is that slice, if over three quarters of its
numbers agree. A whole number under `Total` may be a sum, and is unchecked.
"""
