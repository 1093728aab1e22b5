"""Reading a question in English as analyses. Only `question` is used from outside.

Two small networks propose what the words do, and code decides. A sentence goes through these:

legends      takes out what it says of codes, as in "999 means missing"
names        how well its words spell each column and level
sentence     that, and what kind each column is, as numbers
network      which runs of words have which of the roles in `marks`, and which column each names
conditions   the levels, limits and negations in a run. No network reads a value
grounds      whether the words bear out that column, and which of them are left over
marking      the hundred likeliest ways to mark the sentence
clause       a marking's columns by role; computed columns; rows and controls
occasions    one name for a column before and a column after
meaning      the analyses that it asks for, which `terms` puts together
agreement    the meaning that nearly all markings share, or else a refusal
vetoes       what declines it all the same, such as a negation that has no mark
methods      "using a t-test", which the settled analysis must bear out

To teach it a phrasing, add marked examples and run `make reader`: see training/README.md.
"""
