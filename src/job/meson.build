sources = files('alphabet.c', 'check.c', 'continues.c', 'description.c', 'fill.c', 'graph_rule.c', 'job.c', 'layerwise.c', 'node.c', 'override.c',
  'paths.c', 'rules.c', 'scalars.c', 'schema.c', 'slurm.c', 'sources.c', 'words.c', 'yaml_read.c', 'yaml_write.c')
