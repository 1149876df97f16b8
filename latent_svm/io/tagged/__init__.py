"""Readers of tagged corpora. Every format becomes a `ColumnFile`, from which two columns are taken.

`readers` tells the formats apart, and sends a file down one of two paths:

    a token a line       spreadsheets -> layouts -> headers -> token_lines or conllu -> numbering
    a sentence a record  record_files -> records, and for a text with spans, character_spans

`tag_columns` then chooses the tags, by the `clues` in the columns' names and cells.
"""
