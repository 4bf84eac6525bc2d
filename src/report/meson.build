sources = files('folds.c', 'json.c', 'metrics.c', 'results.c', 'status.c')
