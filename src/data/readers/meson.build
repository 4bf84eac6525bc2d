reader_sources = files('convert.c', 'hdf5.c', 'held.c', 'idx.c', 'npy.c', 'packed.c', 'placement.c', 'reader.c', 'stream.c')
reader_sources += files('file_set.c', 'files_behind.c', 'mat.c', 'nifti.c', 'npz.c', 'pgm.c', 'png.c', 'refusals.c', 'several.c', 'sparse_parts.c')
subdir('text')
reader_sources += files('columns.c', 'options.c', 'transpose.c') + text_sources
