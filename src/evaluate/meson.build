sources = files('ais.c', 'enumeration.c', 'exact.c', 'monitor.c', 'quadratic.c', 'scorer.c', 'verdict.c')
