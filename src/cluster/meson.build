sources = files('collectives.c', 'start.c')
