sources = files('ais.c', 'couplings.c', 'enumeration.c', 'exact.c', 'monitor.c', 'mutants.c',
  'quadratic.c', 'scorer.c', 'verdict.c')
