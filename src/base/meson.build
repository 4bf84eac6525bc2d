sources = files('arena.c', 'error.c', 'files.c', 'numbers.c', 'random.c', 'registry.c')
