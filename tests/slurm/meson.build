test('slurm/decisions', executable('test-slurm-decisions', 'test_decisions.c', dependencies: testing), suite: 'unit')

pace = shared_module('pace', 'pace.c', override_options: ['b_sanitize=none'],
  dependencies: dependency('mpi', language: 'c', include_type: 'system').partial_dependency(compile_args: true))

test('slurm', find_program('cluster'), suite: 'slurm', depends: [harmonium, pace], timeout: 600, is_parallel: false,
  env: cli_environment + {'HARMONIUM_PACE': pace.full_path(), 'PYTHONPATH': meson.current_source_dir() / '../cli'},
  args: ['run', cli_python.full_path(), '-m', 'pytest', '-q', '-rs', '--tb=short', '-p', 'no:cacheprovider',
         meson.current_source_dir()])

# These take minutes and need root, so they run only with `meson test --suite slurm`.
add_test_setup('quick', exclude_suites: 'slurm', is_default: true)
