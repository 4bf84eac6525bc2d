sources = files('algebra.c', 'collectives.c', 'exchange.c', 'start.c', 'symmetric.c')
