sources = files('algebra.c', 'collectives.c', 'exchange.c', 'node.c', 'start.c', 'symmetric.c')
