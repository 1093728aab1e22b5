"""The values that result files store.

numerals          numbers as they are written
readers, sheets   a file, as `stored` values with their names
fragments         the place of one value, as a link spells it
"""
