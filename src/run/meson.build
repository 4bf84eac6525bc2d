sources = files('archive_path.c', 'arrays.c',
  'checkpoint.c', 'coding.c', 'context.c', 'deadline.c', 'evaluation.c', 'folder.c', 'graph.c', 'graph_rules.c',
  'inheritance.c', 'initial.c', 'inputs.c', 'keeper.c', 'layer_result.c', 'length_limits.c', 'lineage.c', 'lock.c',
  'migration.c', 'output.c', 'pairs.c', 'plan.c', 'request.c', 'residence.c', 'restart.c', 'reuse.c',
  'saved.c', 'selection.c',
  'snapshot.c', 'splits.c', 'squeue.c', 'stage.c', 'stage_rules.c', 'commands/check.c', 'commands/convert.c', 'commands/evaluate.c',
  'task.c', 'task_result.c', 'commands/couplings.c', 'commands/mutants.c', 'commands/recall.c',
  'commands/infer.c', 'commands/inspect.c', 'commands/sample.c', 'commands/score.c', 'commands/train.c')
