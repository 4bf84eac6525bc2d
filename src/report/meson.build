sources = files('metrics.c', 'results.c')
