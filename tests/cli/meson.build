# The first python3 on the PATH may be a virtual environment without the distribution's packages.
# If no candidate has the modules, the tests fail and name the one that is missing.
cli_python = import('python').find_installation()
foreach candidate : ['python3', '/usr/bin/python3']
  found = find_program(candidate, required: false)
  if found.found() and run_command(found, '-c', 'import h5py, nibabel, numpy, PIL, pytest, scipy, yaml', check: false).returncode() == 0
    cli_python = found
    break
  endif
endforeach

# A program that links with a sanitised library needs the sanitisers' runtime too.
cli_compiler = cc.cmd_array()
if get_option('b_sanitize') != 'none'
  cli_compiler += '-fsanitize=' + get_option('b_sanitize')
endif

cli_environment = {
  'HARMONIUM_PROGRAM': harmonium.full_path(),
  'HARMONIUM_BUILD': meson.project_build_root(),
  'HARMONIUM_CC': ' '.join(cli_compiler),
  'OPENBLAS_NUM_THREADS': '1',
  'PYTEST_DISABLE_PLUGIN_AUTOLOAD': '1',
  'PYTHONDONTWRITEBYTECODE': '1',
}

foreach name : ['same_bits', 'preprocessing', 'bad_input', 'queries', 'training', 'job_keys', 'run_folder', 'submit', 'command',
                'shipped', 'binary_formats', 'text_formats', 'convert', 'overwriting', 'splits', 'gaussian', 'fusion', 'units', 'data',
                'streaming', 'counts', 'tempering', 'tracking', 'states', 'sequences', 'weights', 'graphs', 'lateral',
                'tasks', 'pairing', 'beliefs', 'pretraining']
  # Finding leaks costs seconds for each start of MPI. The other files do it, on one rank and on several.
  leaks = name == 'same_bits' ? {'ASAN_OPTIONS': 'detect_leaks=0'} : {}
  test('cli-' + name.replace('_', '-'), cli_python, suite: 'cli', env: cli_environment + leaks, depends: harmonium,
    args: ['-m', 'pytest', '-q', '-rs', '--tb=short', '-p', 'no:cacheprovider', files('test_' + name + '.py')],
    timeout: get_option('b_sanitize') == 'none' ? 300 : 1200)
endforeach
