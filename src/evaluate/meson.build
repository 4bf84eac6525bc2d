sources = files('ais.c', 'exact.c', 'monitor.c', 'scorer.c', 'verdict.c')
