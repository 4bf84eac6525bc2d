print_job = executable('print-job', 'print.c', dependencies: internal, link_with: core)
job_schema = meson.project_source_root() / 'schemas/job.schema.json'

foreach name : ['keys', 'yaml', 'changes', 'sources']
  program = executable('test-' + name, 'test_' + name + '.c', c_args: '-DSCHEMA_FILE="@0@"'.format(job_schema),
    dependencies: testing)
  # No library here leaks, so ASan needs no slow, whole stacks to tell whose a leak is.
  test('job-' + name, program, suite: 'unit', env: {'ASAN_OPTIONS': 'fast_unwind_on_malloc=1'})
endforeach

schema_python = find_program('python3', required: false)
if schema_python.found()
  test('job-schema', schema_python, suite: 'unit',
    args: [files('test_schema.py'), print_job, job_schema, files('every_key.yaml')])
endif
