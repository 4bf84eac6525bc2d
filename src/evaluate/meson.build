sources = files('ais.c', 'counts.c', 'couplings.c', 'each_length.c', 'enumeration.c', 'exact.c', 'flips.c',
  'length_annealing.c', 'lengths.c', 'monitor.c', 'mutants.c', 'quadratic.c', 'scorer.c', 'verdict.c')
