project('harmonium', 'c', version: '0.1.0', meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'])

cc = meson.get_compiler('c')
# Contraction would let the compiler fuse a * b + c on some processors only, and results would differ in their bits.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-Wshadow', '-Wstrict-prototypes',
  '-Wvla', '-DHM_VERSION="@0@"'.format(meson.project_version()), language: 'c')

libraries = [
  dependency('mpi', language: 'c', include_type: 'system'),
  dependency('hdf5', language: 'c', version: '>= 1.10.7', include_type: 'system'),
  dependency('openmp'),
  dependency('threads'),
  cc.find_library('dl', required: false),
  dependency('yaml-0.1', include_type: 'system'),
  dependency('jansson', include_type: 'system'),
  dependency('libpng', include_type: 'system'),
  dependency('libzip', include_type: 'system'),
  dependency('matio', version: '>= 1.5.20', include_type: 'system'),
  # It has no pkg-config file, and its headers look for each other in their own folder.
  declare_dependency(dependencies: cc.find_library('nifti2'), compile_args: '-idirafter/usr/include/nifti'),
  dependency('libxxhash', version: '>= 0.8', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('m'),
]

subdir('src')
subdir('tests')
if get_option('fuzz')
  subdir('tests/fuzz')
else # only compiled, so that the build and the linter notice if it breaks
  static_library('fuzz-target', 'tests/fuzz/fuzz_file.c', 'tests/fuzz/fuzz_paths.c', dependencies: internal)
endif

install_subdir('include/harmonium', install_dir: get_option('includedir'))
install_subdir('jobs', install_dir: get_option('datadir') / 'harmonium')
install_subdir('slurm', install_dir: get_option('datadir') / 'harmonium')
install_data('schemas/job.schema.json', install_dir: get_option('datadir') / 'harmonium')
