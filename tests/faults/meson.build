# The library comes before the sanitisers' runtime in the program, so it cannot use that.
inject = shared_module('inject', 'inject.c', name_prefix: '', override_options: ['b_sanitize=none'],
  dependencies: cc.find_library('dl', required: false))

# The lock's tests mostly wait, so they go first and the others run beside them.
foreach name : ['lock', 'write_errors', 'damage', 'kills', 'stops', 'format']
  test('faults-' + name.replace('_', '-'), cli_python, suite: 'faults', depends: [harmonium, inject],
    env: cli_environment + {'HARMONIUM_INJECT': inject.full_path()},
    args: ['-m', 'pytest', '-q', '-rsx', '--tb=short', '-p', 'no:cacheprovider', files('test_' + name + '.py')],
    priority: name == 'lock' ? 1 : 0, timeout: 600)
endforeach
