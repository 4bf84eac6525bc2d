preprocess_sources = files('binarize.c', 'pipeline.c', 'runner.c', 'scale.c', 'step.c')
