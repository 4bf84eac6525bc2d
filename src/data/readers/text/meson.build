text_sources = files('cells.c', 'choose.c', 'classes.c', 'commas.c', 'dictionary.c', 'documents.c', 'fasta.c', 'header.c', 'layout.c',
  'market.c', 'number.c', 'numbered.c', 'pairs.c', 'parsers.c', 'table.c', 'text.c')
