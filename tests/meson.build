check = dependency('check', include_type: 'system')
testing = declare_dependency(include_directories: '.', dependencies: [internal, check],
  link_with: [static_library('testing', 'support/testing.c', dependencies: [internal, check]), core])

subdir('store')
subdir('job')
subdir('data')
subdir('cli')
