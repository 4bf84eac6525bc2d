# Instrumented copies of the readers, which the linker takes before the library's own.
checks = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
parsers = static_library('parsers', reader_sources, '../../src/base/arena.c',
  c_args: checks + ['-fsanitize=fuzzer-no-link', '-O1'], dependencies: internal)

targets = {'any': ['fuzz_file.c', []], 'paths': ['fuzz_paths.c', []]}
foreach format : ['csv', 'svmlight', 'ldac', 'mtx', 'fasta', 'text']
  targets += {format: ['fuzz_file.c', '-DFORMAT="@0@"'.format(format)]}
endforeach
foreach format : ['npy', 'idx', 'pgm']
  targets += {format: ['fuzz_file.c', '-DBINARY=&hm_reader_' + format]}
endforeach

foreach name, target : targets
  executable('fuzz-' + name, target[0], c_args: target[1], link_args: checks + '-fsanitize=fuzzer',
    link_whole: parsers, link_with: core, dependencies: internal)
endforeach
