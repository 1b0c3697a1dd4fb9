# test-unwind compiles workload.c itself, for each processor. Building it here shows its warnings.
executable('unwind-workload', 'workload.c', dependencies: dependency('threads'))
foreach name : ['rules', 'unwind']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('symbols/' + name, program, kwargs: test_options)
endforeach
