"""Readers of tagged corpora. Every format becomes a `ColumnFile`, from which two columns are taken.

`readers` tells the formats apart, and sends a file down one of three paths:

    a token a line       layouts -> headers -> token_lines -> numbering; or layouts -> conllu
    lists in records     record_files -> records
    texts with spans     record_files -> records -> span_records -> offsets -> character_spans

`spreadsheets` turns a table into lines or records. At the end `tag_columns` chooses the tags, by
the `clues` in the columns' names and content, and `cells` checks them.
"""
