sources = files('json.c', 'metrics.c', 'results.c', 'status.c')
