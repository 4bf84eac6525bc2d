sources = files('algebra.c', 'collectives.c', 'start.c', 'symmetric.c')
