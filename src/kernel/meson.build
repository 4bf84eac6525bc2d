sources = files('cpu/buffers.c', 'cpu/elementwise.c', 'cpu/pairs.c', 'cpu/plan.c', 'cpu/product.c',
  'cpu/lateral.c', 'cpu/relaxation.c',
  'cpu/select.c', 'cpu/step.c', 'cpu/update.c', 'cpu/weights.c')

instruction_sets = {'base': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = avx2 + ['-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += {'avx2': avx2, 'avx512': avx512, 'vnni': avx512 + ['-mavx512vnni']}
endif
foreach name, flags : instruction_sets
  objects += static_library(name, 'cpu/isa/routines.c', dependencies: internal, gnu_symbol_visibility: 'hidden',
    c_args: flags + ['-fno-strict-aliasing', '-DHM_ISA="@0@"'.format(name), '-DHM_ISA_ROUTINES=hm_routines_' + name],
  ).extract_all_objects(recursive: false)
endforeach
