sources = files('arena.c', 'duration.c', 'error.c', 'files.c', 'memory.c', 'numbers.c', 'process.c', 'random.c', 'registry.c')
