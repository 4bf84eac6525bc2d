# Instrumented copies of the parsers, which the linker takes before the library's own.
checks = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
parsers = static_library('parsers', text_sources, '../../src/data/readers/columns.c', '../../src/data/readers/held.c',
  c_args: checks + ['-fsanitize=fuzzer-no-link', '-O1'], dependencies: internal)

foreach format : ['any', 'csv', 'svmlight', 'ldac', 'mtx', 'fasta', 'text']
  executable('fuzz-' + format, 'fuzz_text.c', c_args: format == 'any' ? [] : '-DFORMAT="@0@"'.format(format),
    link_args: checks + '-fsanitize=fuzzer', link_whole: parsers, link_with: core, dependencies: internal)
endforeach
