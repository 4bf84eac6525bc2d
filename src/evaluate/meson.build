sources = files('agreement.c', 'ais.c', 'counts.c', 'couplings.c', 'each_length.c', 'enumeration.c', 'errors.c', 'exact.c',
  'flips.c', 'floor.c', 'length_annealing.c', 'lengths.c', 'monitor.c', 'mutants.c', 'path.c', 'peaks.c',
  'independent.c', 'pseudo.c', 'quadratic.c', 'retrieval.c', 'scorer.c', 'tracker.c', 'verdict.c', 'layer_rows.c')
