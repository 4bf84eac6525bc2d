# Each folder lists its `sources`, and becomes a static library that may use only those before it.
internal = declare_dependency(include_directories: include_directories('.', '../include'), dependencies: libraries)
parts = {}
foreach folder : ['base', 'store', 'job', 'data']
  subdir(folder)
  parts += {folder: static_library(folder, sources, dependencies: internal, gnu_symbol_visibility: 'hidden')}
endforeach
