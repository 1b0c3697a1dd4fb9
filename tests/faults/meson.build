failing_writes = shared_module('failing-writes', 'failing-writes.c',
  c_args: '-U_FILE_OFFSET_BITS',
  dependencies: cc.find_library('dl', required: false),
  override_options: ['b_sanitize=none'],
)
foreach name : ['damage', 'limits', 'writes']
  program = executable('test-' + name, 'test-' + name + '.c', '../cli/checks.c', dependencies: [support_dep, analysis_dep])
  test('faults/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + failing_writes, 'timeout': 400})
endforeach
