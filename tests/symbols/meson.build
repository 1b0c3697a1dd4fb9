foreach name : ['symbols', 'lines', 'import']
  program = executable('test-' + name, 'test-' + name + '.c', 'builds.c', dependencies: support_dep)
  test('symbols/' + name, program, kwargs: test_options)
endforeach
subdir('unwind')
