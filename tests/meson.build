check = dependency('check', include_type: 'system', required: get_option('tests'))
if not check.found()
  subdir_done()
endif
testing = declare_dependency(include_directories: '.', dependencies: [internal, check],
  link_with: [static_library('testing', 'support/testing.c', 'support/oracle.c', 'support/family.c',
    dependencies: [internal, check]), core])

foreach name : ['base/memory', 'data/seeker', 'run/migration', 'model/family', 'model/wide', 'learn/penalties',
               
                'base/numbers', 'kernel/kernel', 'kernel/product',
                'store/store', 'data/hdf5', 'data/packed', 'data/shuffle', 'data/steps',
                'data/several', 'data/text', 'data/writers', 'infer/sampling', 'infer/tempering',
                'learn/learning', 'evaluate/log_z']
  test(name, executable('test-' + name.replace('/', '-'), name.replace('/', '/test_') + '.c', dependencies: testing),
    suite: 'unit', timeout: 300, env: {'OMP_WAIT_POLICY': 'passive'})
endforeach

# For more ranks than cores, on one machine, as root or not.
mpi_settings = {
  'OMPI_ALLOW_RUN_AS_ROOT': '1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1', 'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe', 'OMPI_MCA_hwloc_base_binding_policy': 'none',
  'OMPI_MCA_mpi_yield_when_idle': '1', 'OMPI_MCA_pml': 'ob1', 'OMPI_MCA_btl': 'self,vader',
  'OMPI_MCA_oob_tcp_if_include': 'lo', 'OMPI_MCA_plm_rsh_agent': 'false',
}
ranks_test = executable('test-ranks', 'cluster/test_ranks.c', dependencies: testing)
foreach ranks : ['2', '5']
  test('cluster/' + ranks + '-ranks', find_program('mpirun'), args: ['-n', ranks, ranks_test], suite: 'mpi',
    timeout: 300, env: mpi_settings)
endforeach
feeder_test = executable('test-feeder', 'data/test_feeder.c', dependencies: testing)
test('data/feeder', feeder_test, suite: 'unit', timeout: 300)
test('data/feeder-3-ranks', find_program('mpirun'), args: ['-n', '3', feeder_test], suite: 'mpi', timeout: 300,
  env: mpi_settings)
wrong_lapack = shared_module('wrong-lapack', 'data/wrong_lapack.c')
axes_test = executable('test-axes', 'data/test_axes.c', dependencies: testing,
  c_args: '-DWRONG_LAPACK="@0@"'.format(wrong_lapack.full_path()))
test('data/axes', axes_test, depends: wrong_lapack, suite: 'unit', timeout: 300, env: {'OMP_WAIT_POLICY': 'passive'})
foreach ranks : ['2', '3', '4']
  test('data/axes-' + ranks + '-ranks', find_program('mpirun'), args: ['-n', ranks, axes_test], depends: wrong_lapack,
    suite: 'mpi', timeout: 300, env: mpi_settings)
endforeach

subdir('job')
subdir('cli')
subdir('slurm')
subdir('faults')
