sources = files('arena.c', 'error.c', 'files.c')
