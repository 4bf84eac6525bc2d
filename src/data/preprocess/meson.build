preprocess_sources = files('binarize.c', 'pipeline.c', 'principal_axes.c', 'runner.c', 'scale.c', 'step.c')
