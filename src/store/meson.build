sources = files('conventions.c', 'dataset.c', 'file.c', 'input_file.c', 'item.c', 'read.c', 'task.c', 'write.c')
