# Each folder lists its `sources`, and may use only the folders before it.
internal = declare_dependency(include_directories: include_directories('.', '../include'), dependencies: libraries)
all_sources = []
objects = []
foreach folder : ['base', 'cluster', 'kernel', 'store', 'job', 'data', 'model', 'infer', 'learn', 'evaluate', 'report',
                  'run', 'slurm']
  subdir(folder)
  all_sources += sources
endforeach

# Tests link with the static library, where nothing is hidden from them.
core = static_library('core', all_sources, objects: objects, dependencies: internal, gnu_symbol_visibility: 'hidden')
libharmonium = shared_library('harmonium', link_whole: core, dependencies: libraries, soversion: 0, install: true)

# The installed command finds its library beside it, and the others where the build found them, under any prefix.
installed_rpath = '$ORIGIN/' + run_command('realpath', '-ms', '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'), check: true).stdout().strip()
harmonium = executable('harmonium', 'cli/arguments.c', 'cli/cluster_commands.c', 'cli/commands.c', 'cli/console.c',
  'cli/main.c', 'base/arena.c', 'base/duration.c', 'base/error.c',
  include_directories: ['.', '../include'], link_with: libharmonium, install: true, install_rpath: installed_rpath)
